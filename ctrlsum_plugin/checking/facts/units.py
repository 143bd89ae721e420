"""What a word or a symbol beside a number means. Pint knows the units, and CLDR the currencies."""

import math
from collections import defaultdict
from functools import cache, lru_cache
from typing import Any

# In prose these are everyday units, where Pint would read a coulomb, a farad or an angle.
_IN_PROSE = {
    "c": ("degC",),
    "f": ("degF",),
    "celsius": ("degC",),
    "centigrade": ("degC",),
    "degree": ("degree", "degC", "degF"),
    "degrees": ("degree", "degC", "degF"),
    "°": ("degree", "degC", "degF"),
    "ton": ("ton", "metric_ton"),
    "tons": ("ton", "metric_ton"),
    "st": ("stone",),
    "kilo": ("kilogram",),
    "kilos": ("kilogram",),
    "pc": ("percent",),
    "pp": ("percentage_point",),
    "pct": ("percent",),
}
_DEFINITIONS = ("flop = [operation] = FLOP = FLOPS", "percentage_point = [share]")
_LONGEST = 24


@lru_cache(maxsize=1 << 12)
def meanings(text: str) -> frozenset[str]:
    """Return the Pint units and currency codes that it may mean. "Pounds" is money or weight."""
    if len(text) > _LONGEST:
        return frozenset()
    lower = text.lower()
    money = _currencies().get(text) or _currencies().get(lower.removesuffix("s"), set())
    if money and not text.isalpha():
        return frozenset(money)
    units = _IN_PROSE.get(lower) or _units(text) or _units(lower)
    return frozenset([*money, *(map(_registry().get_name, units))])


def converted(value: float, unit: str, other: str) -> float:
    """Convert a value to another unit. The result is NaN if their dimensions differ."""
    from pint import PintError

    try:
        return float(_registry().Quantity(value, unit).to(other).magnitude)
    except (PintError, ArithmeticError):
        return math.nan


def _units(text: str) -> tuple[str, ...]:
    return tuple(prefix + unit for prefix, unit, _ in _registry().parse_unit_name(text))


@cache
def _registry() -> Any:
    # It takes half a second to load, so it is asked only where two spellings differ.
    from pint import UnitRegistry

    registry: Any = UnitRegistry()
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


@cache
def _currencies() -> dict[str, set[str]]:
    """The codes that each symbol, code and noun may stand for: "$" is any dollar or peso."""
    from babel import Locale

    english, found = Locale("en"), defaultdict[str, set[str]](set)
    for code, name in english.currencies.items():
        symbol = english.currency_symbols.get(code, code)
        noun = name.partition(" (")[0].split()[-1].lower()
        for form in (code, symbol, noun, "" if symbol[-1].isalpha() else symbol[-1]):
            found[form].add(code)
    found["sterling"] = found["£"]
    del found[""]
    return dict(found)
