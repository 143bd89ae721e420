"""A list item is printed with what introduces it, from every format that has lists."""

import pytest
from office_files import word

import ctrlsum_plugin
from ctrlsum_plugin.extraction.selection import WITH_LEAD_IN
from ctrlsum_plugin.inference.output import plain_text

OPENING = "This folding ladder is made of aluminium and carries one adult."
ITEMS = [
    "Stand on the top rung of the ladder while you paint a wall.",
    "Use the ladder near power lines or in a thunderstorm.",
    "Lean the ladder against a window or a gutter.",
]
CLOSING = "Store it in a dry shed."


def word_file(paragraphs, items):
    bullet = '<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>'
    body = (f"<w:p>{bullet * (p in items)}<w:r><w:t>{p}</w:t></w:r></w:p>" for p in paragraphs)
    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl>'
        '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    return word("".join(body), numbering=numbering)


def manual(suffix, lead_in):
    bullets = "\n".join(f"- {item}" for item in ITEMS)
    text = f"{OPENING}\n\n{lead_in}\n\n{bullets}\n\n{CLOSING}\n"
    items = "".join(f"<li>{item}</li>" for item in ITEMS)
    html = f"<p>{OPENING}</p><p>{lead_in}</p><ul>{items}</ul><p>{CLOSING}</p>"
    mail = "From: Ann <ann@example.org>\nSubject: Ladder\nContent-Type: text/html\n\n"
    if suffix == "docx":
        return word_file([OPENING, lead_in, *ITEMS, CLOSING], ITEMS)
    return {"html": html, "eml": mail + html}.get(suffix, text).encode()


@pytest.fixture(scope="module")
def model():
    return ctrlsum_plugin.load()


def printed(model, path, content, **options):
    path.write_bytes(content)
    return "".join(plain_text(model.stream(ctrlsum_plugin.read(path), **options)))


@pytest.mark.parametrize("suffix", ["md", "html", "docx", "txt", "eml"])
@pytest.mark.parametrize("lead_in", ["Never do any of the following:", "All this is forbidden."])
def test_no_length_parts_an_item_from_its_lead_in(model, tmp_path, suffix, lead_in):
    lengths = [{"sentences": n} for n in (1, 2, 3, 4)] + [{"words": n} for n in (5, 12, 25, 40)]
    path, content = tmp_path / f"manual.{suffix}", manual(suffix, lead_in)
    texts = [printed(model, path, content, **length) for length in lengths]
    with_items = [text for text in texts if any(item in text for item in ITEMS)]
    assert with_items and all(lead_in in text for text in with_items)
    if lead_in.endswith(":"):
        assert [text for text in texts if lead_in in text] == with_items


def test_an_answer_brings_its_lead_in_even_past_the_length(model, tmp_path):
    (path := tmp_path / "manual.md").write_bytes(manual("md", "Never do any of the following:"))
    (summary,) = model.summarize(list(ctrlsum_plugin.read(path)), about="power lines", sentences=1)
    assert summary.sentences == ["Never do any of the following:", ITEMS[1]]
    assert WITH_LEAD_IN in summary.notes


@pytest.mark.parametrize("start", ["# Never do this", f"# Ladder\n\n{OPENING}\n\n## Never do this"])
def test_an_item_right_under_a_heading_is_printed_with_it(model, tmp_path, start):
    content = (start + "\n\n" + "\n".join(f"- {item}" for item in ITEMS)).encode()
    lines = printed(model, tmp_path / "manual.md", content, sentences=2).splitlines()
    first = min(lines.index(item) for item in ITEMS if item in lines)
    assert lines[first - 1] == "# Never do this"


def test_a_digest_does_not_take_an_order_and_a_ban_for_one_statement(model):
    sources = [f"{word} do this:\n\n- {ITEMS[1]}" for word in ("Never", "Always")]
    summary = model.summarize(sources, together=True, sentences=2)
    assert len(summary.sentences) == 2 and summary.also_in == [[], []]


def test_a_clause_answers_without_its_heading(model, tmp_path):
    rent = "The Tenant pays 900 pounds on the first day of each month."
    others = ["Repairs. The Landlord mends the roof.", "Notice. Either side may end this lease."]
    content = "\n\n".join(f"{n}. {text}" for n, text in enumerate([f"Rent. {rent}", *others], 1))
    options = {"about": "How much is the rent?", "words": 60}
    assert printed(model, tmp_path / "lease.txt", content.encode(), **options) == f"{rent}\n"
