"""Write superscripts, subscripts, fractions and roots on one line, so that no number changes.

`before` and `after` are the text on either side. A few characters of each are enough.
"""

import re

_SIMPLE = re.compile(r"[-−–+]?(\d+([.,]\d+)?|[^\W\d]+)|\d*[-−+]|\([^()]*\)")
_CITATION = re.compile(r"\d{1,3}([,–-] ?\d{1,3})*,?|\(\d{1,3}\)|\[[^][]{1,24}\]|,")
# The raised ending of an ordinal or an abbreviation, or a raised sign. A bar precedes it.
_ENDING = re.compile(
    r"(?i).*((?-i:[\dIVX.])\|(st|nd|rd|th|[eè]re?|[eè]me|es?|[oa]s?)|\|(m?me|lle|th|tm|sm|[^\w+−,-]+))"
    r"|.*\b(n\|os?|m\|c|[ds]\|r|s\|te?)"
)
# What a power can follow: a number that is no year, a symbol, a unit or a bracketed formula.
_BASE = re.compile(
    r"((?<!\d)(?<![A-Z]-)(?!(1[5-9]|20)\d\d$)\d+|\d[.,]\d+|[)\]]\)|\(\w\)|\w\||\[\w{1,4}[-+−]?\]"
    r"|\([^()]* [+*/×] [^()]*\)"
    r"|\([^()]*[-+−*/×=^.\d][^()]*(?<![a-z]{3})(?<!(1[5-9]|20)\d\d)\)"
    r"|(?<![^\W\d])(?!(i[fnst]|o[fnr]|a[lnst]|[bhmw]e|[dgnst]o|u[ps]|by|U[KSN]|EU)$)[^\W\d]{1,2}"
    r"|\b(sin|cos|tan|log|sec|mol|\w*met(re|er)s?|miles?|inch(es)?|f(oo|ee)t|yards?)|\d ?in)$"
)
# What may be either a power or a citation: a square or a cube of any word, and any digit after a
# number that may be a year or after a word in a formula. A bar precedes the raised digit.
_AMBIGUOUS = re.compile(
    r"[^\W\d]{3}\|[23]"
    r"|(?<![\d–-])(?<!\b[Ii]n )(?<!\b[Bb]y )(?<![Ss]ince )(?<!ntil )(?<!rom )(1[5-9]|20)\d\d\|"
    r"|(\bten|([/×·*=] ?|\bper )[^\W\d]+|\d [a-z]{3})\|"
    r"|\w\|\d( ?[=×/*+]| times)"
)
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def superscript(text: str, before: str, after: str = "") -> str:
    """Give a power a caret, keep an ending such as `th`, and drop a citation's number.

    A number that could be a power or a citation stays raised, as it is shown.
    """
    mark, before, space = text.strip(), before[-40:], text[len(text.rstrip()) :]
    if after.startswith(("/", "⁄")) and mark.isdigit() and not before[-1:].isalpha():
        return " " * before[-1:].isdigit() + text
    # A space may precede a citation. A superscript that opens a word belongs to an isotope or a
    # list.
    before = before if after[:1].isalnum() or text[-1:].isspace() else before.removesuffix(" ")
    if not mark or not before[-1:].strip() or _ENDING.fullmatch(f"{before[-2:]}|{mark}"):
        return text
    if re.search(r"[$£€]\d[\d,]*$", before) and re.fullmatch(r"\d\d", mark):
        return "." + text
    is_note = re.fullmatch(r"[a-z]|:[\d\s,–-]+", mark) and re.search(
        r"[a-zA-Z]{3}$|[.,;%”\"]$", before
    )
    is_power = _BASE.search(before) if mark.isdigit() else re.search(r"(?<![\d.,])10$", before)
    if (is_note or _CITATION.fullmatch(mark)) and not (is_power and mark[0].isdigit()):
        if re.fullmatch("[2-9]", mark) and _AMBIGUOUS.search(f"{before[-12:]}|{mark}{after[:6]}"):
            return text.translate(_RAISED)
        # Without its mark, a full stop between two numbers would become a decimal point.
        return space or " " * after[:1].isalnum()
    return f"^{enclose(mark)}{space or ' ' * after[:1].isalnum()}"


def subscript(text: str, before: str, after: str = "") -> str:
    """`H2O` is written as chemists type it. Other subscripts get an underscore, as in `x_i`."""
    mark, last = text.strip(), before[-1:]
    # The 2 and the 8 of a logarithm must not become 28.
    text += " " * (text[-1:].isdigit() and after[:1].isdigit())
    if not mark or not (last.isalnum() or last == ")") or (mark.isdigit() and not last.isdigit()):
        return text
    return f"_{enclose(mark)}{text[len(text.rstrip()) :]}"


def fraction(numerator: str, denominator: str, before: str = "") -> str:
    """`3/4` or `(a+b)/2`. A space parts it from a whole number before it."""
    return f"{' ' * before[-1:].isalnum()}{enclose(numerator)}/{enclose(denominator)}"


def root(radicand: str, degree: str = "") -> str:
    """`√2`, `∛(x+1)` or `x^(1/5)`."""
    sign = {"": "√", "2": "√", "3": "∛", "4": "∜"}.get(degree.strip())
    return sign + enclose(radicand) if sign else f" {enclose(radicand)}^(1/{enclose(degree)})"


def enclose(text: str) -> str:
    """Put the text in brackets, unless it is one number or one word."""
    text = text.strip()
    return text if _SIMPLE.fullmatch(text) else f"({text})"
