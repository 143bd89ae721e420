#!/usr/bin/env bash
# Pack what the GPU tests and the GPU benchmark need on an offline x86-64 Linux machine that has
# Python 3.12, torch, transformers and peft, but no fairseq and no model. See docs/developing.md.
# Usage: gpu_kit.sh [ARCHIVE]    (default: dist/gpu-kit.tar.gz)
set -euo pipefail
archive=$(realpath -m "${1:-$(dirname "$0")/../dist/gpu-kit.tar.gz}")
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
kit=$work/gpu-kit
mkdir -p "$kit/bin" "$(dirname "$archive")"

# Named one by one, since pip would also bring torch, and much that neither job imports.
packages=(
  fairseq-fixed hydra-core==1.3.2 omegaconf==2.3.0 bitarray
  sacrebleu portalocker tabulate colorama lxml
  chardet nltk defusedxml joblib cloudpickle platformdirs pycld2 pystemmer sentencex text2num
  threadpoolctl xopen backports.zstd
  pytest iniconfig pluggy pytest-xdist execnet hypothesis sortedcontainers
)
pip=("${PYTHON:-python3}" -m pip --quiet --disable-pip-version-check)
grep -oP "^ {8}[\"']\K[\w-]+[>=]=[^\"';]+" setup.py > "$work/versions.txt"
# omegaconf's parser is pure Python, but has no wheel.
"${pip[@]}" wheel --no-deps --wheel-dir "$work" antlr4-python3-runtime==4.9.3
"${pip[@]}" install --target "$kit/site" --no-deps --no-compile --constraint "$work/versions.txt" \
  --only-binary :all: --python-version 3.12 --implementation cp \
  --platform manylinux_2_28_x86_64 --platform manylinux_2_17_x86_64 --platform manylinux2014_x86_64 \
  "${packages[@]}" "$work"/antlr4*.whl
# Most of fairseq's size is extensions for other tasks, built against another torch.
rm -r "$kit"/site/{bin,alignment_train*.so,fairseq/lib{base,nat}*.so}
# It imports every task and criterion, and these would need scikit-learn and SciPy: 45 MB more.
rm "$kit"/site/fairseq/{tasks/audio_classification,criterions/sentence_prediction*}.py

git ls-files -z --cached --others --exclude-standard -- \
  LICENSE pyproject.toml ctrlsum_plugin examples scripts tests ':!*.safetensors' ':!tests/stored' |
  xargs -0 cp --parents --target-directory "$kit"
cp scripts/gpu_kit_run.sh "$kit/run.sh"
printf '#!/bin/sh\nexec python3 -m ctrlsum_plugin "$@"\n' > "$kit/bin/ctrlsum"
chmod +x "$kit/bin/ctrlsum"

tar -czf "$archive" -C "$work" gpu-kit
size=$(stat -c %s "$archive")
if ((size >= 64 << 20)); then
  echo "gpu_kit.sh: $archive has $((size >> 20)) MiB, and must stay under 64" >&2
  exit 1
fi
echo "$archive: $((size >> 20)) MiB. There: tar -xzf $(basename "$archive") && gpu-kit/run.sh"
