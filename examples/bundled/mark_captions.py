"""Mark the captions of raw news articles, as weak labels for the selector to learn from.

A paragraph that ends with no stop is a caption, a byline or the like. Reads a corpus on standard
input. Summaries are left out, so the articles teach nothing else.
"""

import json
import sys

from ctrlsum_plugin.extraction.terms.asides import has_stop

for record in map(json.loads, sys.stdin):
    paragraphs = record["text"].split("\n\n")
    if captions := [number for number, text in enumerate(paragraphs) if not has_stop(text)]:
        print(json.dumps({"id": record["id"], "text": record["text"], "captions": captions}))
