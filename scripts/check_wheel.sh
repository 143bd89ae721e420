#!/usr/bin/env bash
# Builds the wheel, installs it outside the checkout, and there summarizes, checks and trains.
# To be quick, the new environment borrows the dependencies of .venv, so run install.sh first.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
lender=$root/.venv/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "The wheel check failed. The end of its log:" >&2; tail -n 20 "$work/log" >&2' ERR
set -o errtrace
cd "$work"
unset PYTHONPATH

logged() { "$@" >>log 2>&1; }
packages_of() { "$1/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }
# fairseq's scripts name the lender's Python, so hand them to the new one.
fairseq() {
  env/bin/python "$lender/fairseq-$1" data --user-dir "$(env/bin/ctrlsum user-dir)" \
    --task conditional_extraction --num-workers 0 "${@:2}"
}

# From a copy, since a build leaves files behind, and would pack those of an earlier one.
mkdir source
cp -R "$root"/{ctrlsum_plugin,setup.py,pyproject.toml,README.md,LICENSE} source
logged "$lender/python" -m pip wheel --no-deps --no-build-isolation --wheel-dir dist ./source
rm -rf source
logged "$lender/python" -m venv --without-pip env
logged "$lender/python" -m pip --python env/bin/python install --no-deps dist/*.whl

# Python reads no .pth file in a folder that is added like this, so the checkout stays out.
installed=$(packages_of env/bin)
packages_of "$lender" >"$installed/borrowed.pth"
logged diff <(realpath "$installed/ctrlsum_plugin") <(env/bin/ctrlsum user-dir)
logged diff -r -x __pycache__ "$root/ctrlsum_plugin" "$installed/ctrlsum_plugin"
version=$(env/bin/ctrlsum --version)
logged ls "dist/${version/ /-}-py3-none-any.whl"

cp "$root"/examples/sample/{article.txt,train.jsonl,test.jsonl} .
env/bin/ctrlsum summarize article.txt --control importance >summary 2>>log
logged diff <(echo 3) <(grep -c . summary)
echo "The marsh cost 9 million pounds." | env/bin/ctrlsum check --sources article.txt - >checked 2>>log
logged grep -q 'not in the source: 9 million' checked
logged env/bin/ctrlsum prepare extractive --train train.jsonl --test test.jsonl --destdir data \
  --encoder sentence-transformers/all-MiniLM-L6-v2
logged fairseq train --arch feature_selector --criterion selection_soft_bce --optimizer adam \
  --lr 1e-3 --batch-size 8 --max-epoch 1 --disable-validation --save-dir model
fairseq generate --path model/checkpoint_last.pt --scoring rouge >generated 2>>log
logged diff <(grep -c . test.jsonl) <(grep -c '^D-' generated)
echo "$version: the wheel holds every file, and summarizes, checks, trains and generates."
