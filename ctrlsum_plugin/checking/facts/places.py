"""The other names of a country and of its people, from the `countryinfo` package's data."""

import json
from collections import defaultdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ctrlsum_plugin.checking.facts.tokens import tokenize


@cache
def countries() -> dict[str, list[list[str]]]:
    """Map each word to the names of every country that has that word in one of its names."""
    # Its files are the same in every release, but its functions are not.
    spec = find_spec("countryinfo")
    assert spec and spec.origin
    found = defaultdict(list)
    for path in sorted(Path(spec.origin).parent.glob("data*/*.json")):
        facts = json.loads(path.read_bytes())
        others = [*facts.get("altSpellings", ()), *(facts.get("demonym") or "").split(",")]
        names = list(filter(None, [facts.get("name"), *others]))
        words = (token for name in names for token in tokenize(name) if token.text[0].isupper())
        for key in {word.key for word in words}:
            found[key].append(names)
    return dict(found)
