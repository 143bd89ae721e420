#!/usr/bin/env bash
# Makes .venv in the checkout and installs ctrlsum in it. Safe to run again.
# Usage: install.sh [EXTRAS]. Set PYTHON to choose the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."
extras=${1:-}
torch_version=2.13.0

is_supported() {
  "$1" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 12))' 2>/dev/null
}

make_environment() {
  for python in ${PYTHON:-python3 python3.12 python3.11}; do
    is_supported "$python" || continue
    "$python" -m venv .venv
    return
  done
  echo "found no Python 3.11 or 3.12; install one, or set PYTHON to its path." \
    "For 3.10, see docs/installing.md#fairseq" >&2
  exit 1
}

pip() { .venv/bin/python -m pip install --quiet "$@"; }

install_torch() {
  if [ "$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then
    # The default Linux build brings gigabytes of CUDA. Ask pip's own sources first, then PyTorch.
    local cpu="torch==$torch_version+cpu"
    pip "$cpu" 2>/dev/null && return
    pip "$cpu" --extra-index-url https://download.pytorch.org/whl/cpu 2>/dev/null && return
    echo "Could not get a CPU-only torch, so taking the one with CUDA: about 5 GB." >&2
  fi
  pip "torch==$torch_version"
}

[ -x .venv/bin/python ] || make_environment
stamp=.venv/ctrlsum-installed-$extras
if ! cmp -s setup.py "$stamp"; then
  echo "Installing into .venv. Where fairseq has to be compiled, this takes a few minutes." >&2
  .venv/bin/python -c 'import torch' 2>/dev/null || install_torch
  # An isolated build of fairseq would download a second torch, with CUDA.
  pip --upgrade cython numpy 'setuptools>=77' wheel
  pip --no-build-isolation --editable ".${extras:+[$extras]}"
  cp setup.py "$stamp"
fi
