"""Print the training corpus of the conversation adapters: short briefs with their summaries."""

import argparse
import json
import random
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from string import Template
from typing import Any

from names import FIRST, LAST, PRODUCTS, drawn, replaced

from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.inference.conversation.briefing import conversation_briefs
from ctrlsum_plugin.inference.conversation.condensing import as_text, most_salient, topic_terms
from ctrlsum_plugin.inference.conversation.utterances import Utterance, name_of, utterances_of
from ctrlsum_plugin.readers.corpus import document_from
from ctrlsum_plugin.text.sentences import split_sentences

Record = dict[str, Any]

WRITTEN = Path(__file__).parent / "written"
# How the summaries of the acted meetings spell their four roles.
ROLES = {
    "Project Manager": r"(?i:(?:the )?project manage(?:r|ment))|PM",
    "Industrial Designer": r"(?i:(?:the )?industr(?:ial|y) (?:designer|manager))|Industrial Design",
    "User Interface": r"(?i:(?:the )?user interface designer)|(?:[Tt]he )?User Interface",
    "Marketing": r"(?i:(?:the )?marketing (?:expert|manager))|(?:[Tt]he )?Marketing",
}
LAB_LABEL = re.compile(r"(?:PhD|Grad|Professor|Postdoc|Undergrad) [A-K]")
GENERAL = re.compile(
    r"(?:Summari[sz]e (?:the |their )?(?:group |team's |group's )?(?:discussions?|presentation)"
    r"|What did (?:the group|the team|they) (?:discuss|talk|say)|What was (?:said|discussed))"
    r" (?:about|on|of|regarding) (?:the )?(.*?)(?: when .*)?[.?]?"
)
LEAST_GROUNDED = 0.4
"""A reference sentence with a smaller share of its terms in the brief would teach invention."""
CONNECTIVE = re.compile(
    r"^(?:However|Then|Also|Besides|Moreover|Therefore|Thus|Finally|Lastly|Meanwhile|Additionally"
    r"|In addition|Furthermore|Next|But|And|So),? (\w)"
)
IRREGULAR = {"is": "are", "was": "were", "has": "have", "does": "do", "doesn’t": "don’t"}


def read(data: Path, corpus: str) -> list[Record]:
    return list(map(json.loads, (data / corpus / "train.jsonl").read_text("utf-8").splitlines()))


def renamed(record: Record, speakers: list[str], draw: random.Random) -> Record:
    """Replace the speakers' names, and the remote control that many meetings design, at random."""
    names, product = {}, draw.choice(PRODUCTS)
    professors = [speaker for speaker in speakers if speaker.startswith("Professor")]
    for old, new in zip(speakers, drawn(min(len(speakers), 30), draw), strict=False):
        if old in ROLES:
            names[ROLES[old]] = new
            names[r"(?i:remote(?: controller| control)?s)"] = f"{product}s"
            names[r"(?i:remote(?: controller| control)?)"] = product
        elif LAB_LABEL.fullmatch(old):
            names[f"(?i:{old}{'|the professor' * (professors == [old])})"] = new
        elif re.fullmatch(r"[A-Z][a-z]+ [A-Z][a-z]+", old) and not old.startswith("The "):
            first, last = old.split()
            names |= {first: draw.choice(FIRST), last: draw.choice(LAST)}
    return {field: replaced(text, names) for field, text in record.items()}


def grounded(summary: str, briefs: list[str], speakers: list[str]) -> list[str]:
    """Give each sentence of the summary to the brief that supports it best, or drop it. Names and
    "they" replace "he" and "she", so that the model guesses no one's sex."""
    known, subject = list(map(topic_terms, briefs)), ""
    sources = list(map(Checker(entailment=False).source, briefs))
    names = sorted({*speakers, *(name.split()[0] for name in speakers)}, key=len, reverse=True)
    kept: list[list[str]] = [[] for _ in briefs]
    for sentence in split_sentences(summary):
        terms = topic_terms(sentence)
        best = max(range(len(briefs)), key=lambda number: len(terms & known[number]))
        if not kept[best]:
            sentence = CONNECTIVE.sub(lambda found: found[1].upper(), sentence)
        if subject:
            sentence = re.sub(r"^(?:He|She)\b(?!['’])", subject, sentence)
        named = re.search("|".join(map(re.escape, names)), sentence) if names else None
        subject = named[0] if named else subject
        is_absent = sources[best].missing(sentence) or any(
            name not in briefs[best] for name in names if name in sentence
        )
        if len(terms & known[best]) >= LEAST_GROUNDED * len(terms) and not is_absent:
            kept[best].append(with_they(sentence))
    return list(map(" ".join, kept))


def with_they(sentence: str) -> str:
    def plural(found: re.Match[str]) -> str:
        verb = IRREGULAR.get(found[2]) or re.sub(r"(?<=[sc]h)es$|(?<![su])s$", "", found[2])
        return f"they {found[1]}{re.sub('ie$', 'y', verb) if len(verb) > 3 else verb}"

    sentence = re.sub(r"\bs?he ((?:also |then |still |\w+ly )?)([\w’]+)", plural, sentence)
    sentence = re.sub(r"\bs?he['’]s\b", "they're", sentence)
    sentence = re.sub(r"\b(?:him|her(?=[,.]| (?:to|that|a|the|for)\b))\b", "them", sentence)
    return re.sub(r"\b(?:his|her)\b", "their", sentence)


def examples(record: Record, words: int, draw: random.Random) -> Iterator[Record]:
    """Make examples from a record's `text`, and its `about`, `headline` and `summary` if any."""
    document, about = document_from({"text": record["text"]}, "", 0), record.get("about", "")
    if "summary" not in record:
        briefs = [as_text(most_salient(utterances_of(document), words, about), about)]
    else:
        briefs = conversation_briefs(document, None, about, words)
    speakers = sorted({name_of(turn.value) for turn in document.speakers})
    heading = record.get("headline", "")
    terms, summaries = topic_terms(heading), grounded(record.get("summary", ""), briefs, speakers)
    for brief, summary in zip(briefs, summaries, strict=True):
        fits = 2 * len(terms & topic_terms(brief)) > len(terms)
        outputs = {"headline": heading * fits, "summary": summary}
        yield renamed({"text": brief, **outputs}, speakers, draw)


def passages(data: Path) -> Iterator[Record]:
    """A general question is often left out, and its subject is then the heading."""
    for number, record in enumerate(read(data, "meeting-passages")):
        if (general := GENERAL.fullmatch(record["about"])) and number % 4:
            record |= {"about": "", "headline": as_heading(general[1])}
        yield record


def topics(data: Path) -> list[Record]:
    meetings = {record["id"]: record["text"].split("\n\n") for record in read(data, "meetings")}
    found = []
    for record in read(data, "meeting-topics"):
        for topic in record["topics"]:
            turns = [t for a, b in topic["turns"] for t in meetings[record["id"]][a : b + 1]]
            found.append({"text": "\n\n".join(turns), "headline": as_heading(topic["heading"])})
    random.Random(0).shuffle(found)
    return [record for record in found if record["headline"] and record["text"]]


def threads(data: Path) -> Iterator[Record]:
    """A subject line serves as a heading if it is made of the thread's words."""
    for record in read(data, "email-threads"):
        subject = re.sub(r"(?i)^(?:\[.*?\] ?|(?:re|fwd?): ?)*", "", record.get("headline", ""))
        is_plain = re.fullmatch(r"[\w' -]+", subject) and len(subject.split()) > 1
        is_heading = is_plain and topic_terms(subject) <= topic_terms(record["text"])
        yield record | {"headline": as_heading(subject) if is_heading else ""}


def as_heading(text: str) -> str:
    text = re.sub(r"(?i)^(?:the )?discussions? (?:about|on|of) (?:the )?", "", text).strip(" .")
    return text[:1].upper() + text[1:] if len(text.split()) <= 9 else ""


def written(draw: random.Random) -> Iterator[Record]:
    """The model-written conversations, in the format that `written/README.md` gives."""
    for path in sorted(WRITTEN.glob("*.txt")):
        for block in path.read_text("utf-8").strip().split("\n\n"):
            title, *lines, summary = block.splitlines()
            heading, _, roles = title.removeprefix("# ").partition(" | ")
            is_addressed = bool(re.search(r"\$[a-g]", " ".join(lines)))
            labels = drawn(7, draw, personal=is_addressed or draw.random() < 0.8)
            if roles and draw.random() < 0.6:
                labels[: roles.count(",") + 1] = roles.split(", ")
            names = dict(zip("abcdefg", labels, strict=True))
            others = [name for name in FIRST if name not in " ".join(labels)]
            names |= dict(zip("xy", draw.sample(others, 2), strict=True))
            first_names = {key: name.split()[0] for key, name in names.items()}
            said = [
                Utterance(names[line[0]], Template(line[3:]).substitute(first_names), (0, 0))
                for line in lines
            ]
            summary = Template(summary.removeprefix("= ")).substitute(names)
            yield {"text": as_text(said), "headline": heading, "summary": summary}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the corpora")
    parser.add_argument("--words", type=int, required=True, help="the length of a brief")
    parser.add_argument("--written", type=int, default=1, help="copies of the model-written set")
    for name in ("passages", "topics", "threads"):
        parser.add_argument(f"--{name}", type=int, help="how many to read (default: all)")
    args = parser.parse_args()
    draw = random.Random(0)
    records = [record for _ in range(args.written) for record in written(draw)]
    for source in (passages, topics, threads):
        for record in islice(source(args.data), getattr(args, source.__name__)):
            records += examples(record, args.words, draw)
    useful = (one for one in records if one["text"] and (one["headline"] or one["summary"]))
    sys.stdout.writelines(map(json_line, useful))


if __name__ == "__main__":
    main()
