"""Find the hedges, conditions and attributions of a source sentence that a claim drops.

An entailment model passes "Ann won" beside "Ann is poised to win", since nearly every word fits.
So each cue of the source is given a scope, as in NegEx (Chapman et al. 2001), and a claim that
takes words from that scope must have a cue of the same kind.
"""

import re
from collections.abc import Iterator

from ctrlsum_plugin.checking.facts.terms import Sentence

HEDGE, CONDITION, ATTRIBUTION = "a hedge", "a condition", "an attribution"


def _any_of(cues: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{cues})(?![\w-])", re.IGNORECASE)


_HEDGES = (
    r"(?-i:may)|might|could(?! not| you)|allegedly|alleged|reportedly|apparently|supposedly"
    r"|possibly|probably|perhaps|(?:un)?likely|suspected|accused of"
    r"|(?:hopes|fears|rumou?rs)(?! of| for)"
    r"|(?:poised|set|due|expected|thought|believed|said|understood|rumou?red|tipped|about|plans?"
    r"|planning|hop(?:e|ing)|aim(?:s|ing)?|intends?|wants?|threaten(?:s|ed|ing)?|seem(?:s|ed)?"
    r"|appear(?:s|ed)?) to(?! the| an?\b)|(?:is|are) considering"
)
_REPORTS = (
    r"said|says?|told|claim(?:s|ed)?|allege[sd]|argue[sd]?|insist(?:s|ed)?|warn(?:s|ed)?"
    r"|believe[sd]?|suggest(?:s|ed)?|predict(?:s|ed)?|blame[sd]|reported"
)
_CONDITIONS = (
    r"if|unless|provided that|providing that|provided(?=,| (?:the|you|it|they)\b)|[as][so] long as"
    r"|subject to|on condition|only when|except|pending|in the event"
    r"|(?:conditional|contingent) (?:up)?on"
    r"|upon (?:payment|receipt|approval)|(?:^|(?<=, ))should (?=the|an?\b|you|any|either)\w+"
    r"|(?:with|without) (?:\S+ ){0,4}(?:consent|permission|approval)"
)
_HEDGE, _REPORT, _CONDITION = map(_any_of, (_HEDGES, _REPORTS, _CONDITIONS))
# The words with which a claim keeps each kind of cue.
_ATTRIBUTIONS = (
    rf"{_REPORTS}|according to|saying|tells?|reports?|reveal\w*|admit\w*|den(?:y|ies|ied)|accus\w+"
    r"|urge[sd]?|vow(?:s|ed)|calls?|called|announce[sd]|thinks?|thought|stud(?:y|ies)|slam\w*"
    r"|criticis\w+|criticiz\w+|hint\w*|add(?:s|ed)|wr(?:ote|ites)|ask\w*|confirm\w*|describe[sd]"
)
_KEEPS = {
    HEDGE: _any_of(
        rf"{_HEDGES}|would|possible|potential\w*|suspects?|charged|plan\w*|propos\w+"
        r"|hop\w+|fear\w*|expect\w*|consider\w*|whether|if|maybe|faces?|threat\w*|vows?|predict\w*"
    ),
    CONDITION: _any_of(rf"{_CONDITIONS}|provided|when|conditions?|depend\w+"),
    ATTRIBUTION: _any_of(rf"{_ATTRIBUTIONS}|allegedly|reportedly"),
}
_HEARSAY = re.compile(r"(?i)alleg|report|suppos|suspect|accus|rumo|thought|believ|said|understood")
_PLAN = re.compile(r"(?i)(?:set|due|about|plan\w*|aim\w*|intends?) to")
_NO_CONDITION = re.compile(
    r"(?i)\b(?:even|as|ask\w*(?: \w+)?|kn[eo]wn?|see|wonder\w*|(?:un)?clear|(?:un)?sure|check\w*"
    r"|determine|out|decide\w*|test\w*) $"
)
_NEW_STATEMENT = re.compile(r";|: | [-–—] |\b(?:but|after|while|although|despite|amid)\b")
_NEW_CLAUSE = re.compile(rf"{_NEW_STATEMENT.pattern}|,|\b(?:and|before|because|when|which|who)\b")
_NO_REPORT = re.compile(r"(?i)\b(?:I|we|is|are|was|were|been|be|to|the|an?|that is) $")
_SOURCE_LAST = re.compile(
    rf",['\"’”]? ((?:according to [^,]{{3,70}})|(?:[^,]{{2,50}} )(?:{_REPORTS})(?: [^,]{{0,30}})?"
    rf"|said [^,]{{2,50}}?) ?\.?$"
)
_SOURCE_FIRST = re.compile(rf"([A-Z](?:[^\s,]* ){{1,6}}?(?:{_REPORTS}))(?<!told)\b")
_SHORT_SOURCE = re.compile(
    r"according to .+?(?= (?:due|that|which|who|published|released|seen|obtained|in|on|at)\b)"
    rf"|.+? (?:{_REPORTS})(?<!told)\b"
)
_DETERMINER = re.compile(r"^(?!according)(?:.+?(?:['’]s|s['’]) |the |an? )(?=\S+ )")
_PRONOUN = re.compile(r"(?i)(?:he|she|they|it|but|and|which|who)\b")
_QUOTATION_MARK = re.compile(r"(?<!\w)['\"‘“]\w")
_HEDGED_TERMS = 4


def dropped_qualifier(claim: str, evidence: str) -> str:
    """The kind of qualifier that the sentence `evidence` puts on the claim's words, if the claim
    has none of that kind. Otherwise it is empty."""
    terms, evidence = set(_content(claim)), " ".join(evidence.split())
    for kind, is_taken in (
        (HEDGE, _takes_hedged_words(claim, terms, evidence)),
        (CONDITION, _takes_most(terms, _conditional(evidence))),
        (
            ATTRIBUTION,
            _takes_most(terms, _reported(evidence)) and not _QUOTATION_MARK.search(claim),
        ),
    ):
        if is_taken and not _KEEPS[kind].search(claim):
            return kind
    return ""


def has_condition(sentence: str) -> bool:
    return any(_conditional(sentence))


def with_attribution(claim: str, evidence: str, is_short: bool = False) -> str:
    """The claim, followed by the source that `evidence` names, or nothing if it names none.

    With `is_short`, as for a headline, "the town's mayor said on Monday" becomes "mayor said".
    """
    evidence = " ".join(evidence.split())
    found = _SOURCE_LAST.search(evidence) or _SOURCE_FIRST.match(evidence)
    if not found or _PRONOUN.match(found[1]):
        return ""
    source = re.sub(r"^(?:The|An?)\b", lambda article: article[0].lower(), found[1].rstrip(". "))
    if is_short and (short := _SHORT_SOURCE.match(source)):
        source = _DETERMINER.sub("", short[0])
    return f"{claim.removesuffix('.')}, {source}{'.' * claim.endswith('.')}"


def _takes_hedged_words(claim: str, terms: set[str], evidence: str) -> bool:
    for cue in _HEDGE.finditer(evidence):
        before = set(_content(evidence[: cue.start()]))
        scope = _content(_NEW_CLAUSE.split(evidence[cue.end() :])[0])[:_HEDGED_TERMS]
        taken = [term for term in scope if term in terms - before]
        # "Ann to open a shop" and "Ann will open a shop" both keep "plans to".
        is_future = _PLAN.fullmatch(cue[0]) and re.search(r"\b(?:to|will)\b", claim)
        # "Police say" keeps "allegedly", but "unions warn" does not keep "may".
        is_attributed = _HEARSAY.match(cue[0]) and _KEEPS[ATTRIBUTION].search(claim)
        if taken and (len(taken) > 1 or taken[0] == scope[0]) and not (is_future or is_attributed):
            return True
    return False


def _conditional(evidence: str) -> Iterator[str]:
    """The statements that hold only under a condition."""
    for statement in _NEW_STATEMENT.split(evidence):
        cues = _CONDITION.finditer(statement)
        if any(not _NO_CONDITION.search(statement, 0, cue.start()) for cue in cues):
            yield statement


def _reported(evidence: str) -> Iterator[str]:
    """The statements that the sentence attributes to somebody."""
    if _QUOTATION_MARK.match(evidence):
        yield re.split(r"['\"’”](?!\w)", evidence)[0]
    if last := _SOURCE_LAST.search(evidence):
        yield evidence[: last.start()]
    if re.match(r"(?i)according to\b", evidence):
        yield evidence
    for cue in _REPORT.finditer(evidence):
        if not _NO_REPORT.search(evidence, 0, cue.start()):
            yield _NEW_STATEMENT.split(evidence[cue.end() :].lstrip(": "))[0]


def _takes_most(terms: set[str], scopes: Iterator[str]) -> bool:
    return any(len(terms.intersection(_content(one))) > max(len(terms) / 2, 1) for one in scopes)


def _content(text: str) -> list[str]:
    return Sentence(text, "en").content
