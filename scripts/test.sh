#!/usr/bin/env bash
# Installs what is needed, then runs ruff, mypy and pytest. Arguments go to pytest.
# With --quick, it leaves out the tests that train or start a command.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/install.sh dev
PATH=$PWD/.venv/bin:$PATH
ruff check .
ruff format --check .
mypy
# Each command that a test starts would compile the package again where Python keeps no bytecode.
python -m compileall -q ctrlsum_plugin
pytest --numprocesses auto --maxprocesses 8 --dist worksteal "$@"
