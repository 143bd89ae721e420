#!/usr/bin/env bash
# Installs ctrlsum, summarizes an article, then trains both models on the sample corpus.
# It works in runs/quickstart, which it makes anew each time.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/install.sh
PATH=$PWD/.venv/bin:$PATH
sample=examples/sample
work=runs/quickstart
rm -rf "$work"
mkdir -p "$work"
trap 'echo "A step failed. The end of $work/log:" >&2; tail -n 5 "$work/log" >&2' ERR
set -o errtrace

heading() { printf '\n== %s\n' "$1"; }
logged() { "$@" >>"$work/log" 2>&1; }
# Prints what a checkpoint gives for the first test document.
generate() {
  fairseq-generate "$work/$1" --user-dir ctrlsum_plugin --task "$2" --num-workers 0 \
    --path "$work/$1-model/checkpoint_last.pt" "${@:3}" 2>>"$work/log" |
    awk -F '\t' '$1 == "D-0" { print $3 }' | fold -s -w 100
}

for control in importance diversity position; do
  heading "ctrlsum summarize $sample/article.txt --control $control"
  ctrlsum summarize $sample/article.txt --control $control 2>>"$work/log"
done
ctrlsum summarize $sample/article.txt --format html >"$work/summary.html" 2>>"$work/log"
heading "The same as a page with switches: $work/summary.html"

corpora=(--train "$sample/train.jsonl" --valid "$sample/valid.jsonl" --test "$sample/test.jsonl")
heading "Training a selector on the sample's 48 articles"
logged ctrlsum prepare extractive "${corpora[@]}" --destdir "$work/extractive" \
  --encoder sentence-transformers/all-MiniLM-L6-v2
logged examples/extraction/feature_selector.sh "$work/extractive" --save-dir "$work/extractive-model" \
  --batch-size 8 --max-epoch 12 --warmup-updates 0 --force-anneal 10 --num-workers 0
for control in importance diversity position; do
  heading "fairseq-generate --control $control"
  generate extractive conditional_extraction --control $control
done

heading "Training a generator on them, to see each step run. It takes thousands to learn to write"
logged ctrlsum prepare multitask "${corpora[@]}" --destdir "$work/multitask" --max-text-tokens 80
logged examples/multitask/cpu.sh "$work/multitask" --save-dir "$work/multitask-model" \
  --batch-size 8 --max-epoch 5 --validate-interval 5 --save-interval 5
logged ctrlsum export "$work/multitask-model/checkpoint_last.pt" "$work/multitask-folder"
echo "Prepared, trained and exported to $work/multitask-folder. The log is $work/log."

heading "Done. The trained writer gives a category, a headline and a summary, and downloads 2 GB once:"
echo "source .venv/bin/activate"
echo "ctrlsum summarize $sample/article.txt --model writer"
