"""The linear models of questions and digests. `examples/bundled/query.py fit` writes them."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

WEIGHTS = Path(__file__).parents[2] / "bundled/query/weights.json"

Features = Mapping[str, ArrayLike]
"""Features by name, whose values broadcast to one shape."""


@cache
def tables() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS.read_bytes()))


def linear_score(features: Features, table: str) -> NDArray:
    products = (weight * np.asarray(features[name]) for name, weight in tables()[table].items())
    return sum(products, np.zeros(()))
