"""The registry of the sub-aspects that plugins add to the paper's three.

An added sub-aspect is computed from a document's sentences and vectors whenever it is needed. It
is never stored, so any prepared folder serves it, and `ctrlsum prepare` needs no plugin.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ctrlsum_plugin.core.errors import InputError

ASPECTS = ("importance", "diversity", "position")
# Each one doubles the number of codes, and every document has soft labels for each code.
MAX_ADDED = 3

MembershipRule = Callable[[Sequence[str], Any], Any]
"""From N sentences and their vectors [N, D] to N booleans."""
Rule = TypeVar("Rule", bound=MembershipRule)

_RULES: dict[str, MembershipRule] = {}


def register_sub_aspect(name: str) -> Callable[[Rule], Rule]:
    """Decorate a function that says which sentences belong to a new sub-aspect.

    It gets a document's N sentences and their vectors [N, D], and returns N booleans.
    `--sub-aspects NAME` then gives a selector a bit for it.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError(f"a sub-aspect needs a lower-case name such as 'numbers', not {name!r}")

    def register(rule: Rule) -> Rule:
        if name in (*ASPECTS, "any", "none", *_RULES):
            raise InputError(f"the name '{name}' is taken; give the sub-aspect another")
        _RULES[name] = rule
        return rule

    return register


def registered_names() -> tuple[str, ...]:
    return tuple(_RULES)


def rules_of(names: Sequence[str]) -> dict[str, MembershipRule]:
    """The rules of a model's added sub-aspects, in the order of its bits."""
    for name in names:
        if name in ASPECTS:
            raise InputError(f"every selector has '{name}'; leave it out of --sub-aspects")
        if name not in _RULES:
            raise InputError(
                f"no plugin has registered the sub-aspect '{name}'; pass the plugin that does "
                "as --user-dir, or import it in Python"
            )
    if len(set(names)) > MAX_ADDED:
        raise InputError(f"--sub-aspects takes at most {MAX_ADDED} names, not {len(names)}")
    return {name: _RULES[name] for name in names}
