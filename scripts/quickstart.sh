#!/usr/bin/env bash
# Installs ctrlsum into .venv, then summarizes the sample article.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/install.sh
.venv/bin/ctrlsum summarize examples/sample/article.txt
