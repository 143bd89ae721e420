#!/usr/bin/env bash
# The kit's run.sh: the GPU tests, then the GPU benchmark, both cut off within 10 minutes.
# Usage: run.sh [--rehearse] [FOLDER]    The logs go to FOLDER (default: results).
# --rehearse tries the kit itself on a CPU, with tiny models and no time limit.
set -uo pipefail
rehearse=() limit=590
if [ "${1:-}" = --rehearse ]; then
  rehearse=(--rehearse) limit=86400
  shift
fi
results=$(realpath -m "${1:-results}")
cd "$(dirname "$0")" && mkdir -p "$results" || exit
export PATH=$PWD/bin:$PATH PYTHONPATH=$PWD:$PWD/site PYTHONUNBUFFERED=1 HF_HUB_OFFLINE=1

if [ ${#rehearse[@]} = 0 ] && ! python3 -c 'import torch; exit(not torch.cuda.is_available())'; then
  echo "run.sh: torch sees no GPU; check the driver, or try the kit with --rehearse" >&2
  exit 1
fi
status=0
cores=$(env -u OMP_NUM_THREADS nproc)
# Other test files import packages that the kit leaves out.
mapfile -t files < <(grep -rl --include 'test_*.py' 'mark\.gpu' tests)
timeout $((limit / 3)) python3 -m pytest -m gpu "${rehearse[@]}" "${files[@]}" -v --tb short \
  --numprocesses $((cores > 8 ? 8 : cores - 1)) 2>&1 | tee "$results/tests.log" || status=1
timeout $((limit - SECONDS)) python3 scripts/benchmark.py --only gpu "${rehearse[@]}" \
  --workdir benchmark 2>&1 | tee "$results/benchmark.md" || status=1
cp benchmark/last.log "$results/last-command.log"
echo "run.sh: ended after $SECONDS s with status $status"
exit $status
