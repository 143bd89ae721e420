"""A generator that says what a test tells it to, and model-written texts for it to read."""

from dataclasses import dataclass, field

import ctrlsum_plugin
from commands import ROOT
from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.generation.search import Candidate, SearchConfig
from ctrlsum_plugin.inference.writer import Writer
from ctrlsum_plugin.inference.writing.options import InferenceDefaults

ARTICLE = (ROOT / "examples/sample/article.txt").read_text(encoding="utf-8")
COST = "The marsh cost 4 million pounds, a third of the price of a new sea wall."
VOTE = "The county will vote in June on whether to flood two more sites."
HEADLINE = "The marsh cost a third of the price of a sea wall"
DEFAULTS = InferenceDefaults(brief_words=260, headline_words=10, consistent=True, language="en")


@dataclass
class Scripted:
    """Each output is a list of texts, best first, or a function from the source to that."""

    outputs: dict
    limit: int = 512
    calls: list = field(default_factory=list)
    regenerated: dict = field(default_factory=dict)
    """What an output is when it is written again; by default, the same."""

    def count_tokens(self, text):
        return len(text.split())

    def generate(self, texts, searches, wholes=()):
        self.calls.append((texts, searches))
        return {
            name: [self._candidates(self.outputs[name], text)[: search.nbest] for text in texts]
            for name, search in searches.items()
        }

    def with_cache(self):
        return self

    def generate_constrained(self, text, output, search):
        return self._candidates((self.outputs | self.regenerated)[output], text)

    def _candidates(self, texts, source):
        return [
            text if isinstance(text, Candidate) else Candidate(text, -0.01 * (rank + 1), [])
            for rank, text in enumerate(texts(source) if callable(texts) else texts)
        ]


def writer_of(defaults=DEFAULTS, batch_size=32, **outputs):
    outputs = {"category": ["news"], "headline": [HEADLINE], "summary": [[COST, VOTE]]} | outputs
    searches = dict.fromkeys(outputs, SearchConfig(beam=4, max_len_b=100))
    selector = ctrlsum_plugin.load() if defaults.brief_words else None
    checker = Checker(entailment=False)
    return Writer(Scripted(outputs), searches, defaults, selector, batch_size, checker)
