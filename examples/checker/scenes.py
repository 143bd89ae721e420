"""Pairs from model-written frames, for what the corpora have too little of: chats, in which it
matters who speaks, and quantities, tables and agreements, in which it matters what goes where."""

import re
from pathlib import Path
from random import Random

from edits import Pair

_FILLERS = {
    "A": "Ann|Tom|Priya|Luis|Mei|Omar|Kate|Jonas|Zoe|Ravi|Nina|Sam|Ella|Marek|Amy|Ben|Leah|Hugo",
    "item": "the cake|the tickets|a charger|the keys|some wine|the tent|the slides|milk|the car",
    "place": "the station|the gym|the office|the library|the airport|the pub|the park|school",
    "day": "Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday",
    "task": "book the room|call the plumber|walk the dog|send the invoice|cook dinner|fix the bug|"
    "pick up the kids|order pizza|write the draft|pay the rent|water the plants",
    "state": "ill|late|tired|stuck in traffic|on holiday|at home|busy|nervous|broke",
    "event": "party|concert|meeting|wedding|match|lecture|dinner|workshop",
    "firm": "Norvell|Acme Ltd|Brightway|Okoro & Sons|Halden Bank|Vexa|the council|the university",
    "role": "the tenant|the supplier|the licensee|the buyer|the contractor|the employee|the author",
    "party": "the landlord|the client|the licensor|the seller|the owner|the company|the publisher",
    "goods": "basic plan|family ticket|large model|annual pass|blue sofa|small van|day ticket",
    "measure": "Revenue|Output|The price|Attendance|Unemployment|The rent|Rainfall|Turnout",
    "town": "Harwick|Stanmoor|Dunmore|Leeds|Lyon|Osaka|Denver|Perth",
}
_SMALL_TALK = "hi!|hey, how are you?|ok|haha|great, thanks|see you|no worries|cool :)|sure thing"

# A frame is a source's lines, then its true claims after +, and its false ones after -.
_CHATS, _FACTS = (Path(__file__).with_name(name) for name in ("chats.txt", "facts.txt"))


def chat(random: Random) -> Pair:
    lines, true, false = _filled(_CHATS, random)
    speakers = [line.partition(":")[0] for line in lines]
    for at in (0, 0, len(lines) + 2):
        lines.insert(at, f"{random.choice(speakers)}: {random.choice(_SMALL_TALK.split('|'))}")
    text = "\n".join(lines)
    return Pair("chat", (text, true), (text, false))


def fact(random: Random) -> Pair:
    lines, true, false = _filled(_FACTS, random)
    text = _capitalized("\n\n".join(lines))
    return Pair("fact", (text, true), (text, false))


def _filled(frames: Path, random: Random) -> tuple[list[str], str, str]:
    frame = random.choice(frames.read_text(encoding="utf-8").split("\n\n"))
    values: dict[str, str] = {}
    for name, fillers in _FILLERS.items():
        names = ("A", "B", "C", "C2") if name == "A" else (name, f"{name}2", f"{name}3")
        values |= dict(zip(names, random.sample(fillers.split("|"), len(names)), strict=True))
    most = 12 if frames is _CHATS else random.choice((12, 90, 900))
    numbers = random.sample(range(2, most), 4)
    values |= dict(zip("nmkj", map(str, [*sorted(numbers[:2]), *numbers[2:]]), strict=True))
    lines = re.sub(r"(?m)^([ABC]):", r"{\1}:", frame).format(**values).splitlines()
    true, false = (
        _capitalized(random.choice([line[2:] for line in lines if line[0] == sign]))
        for sign in "+-"
    )
    return [line for line in lines if line[0] not in "+-"], true, false


def _capitalized(text: str) -> str:
    return re.sub(r"(?:^|(?<=\. ))[a-z]", lambda letter: letter[0].upper(), text)
