"""Numbered clauses of plain text are sections, and lists are not."""

import pytest

from ctrlsum_plugin.core.document import marks_over

BODY = (
    "The tenant shall keep the rooms clean, " + "and pay each bill when it is due, " * 3 + "always."
)


def headings(document, *paragraphs):
    return [section.heading for section in document("a.txt", "\n\n".join(paragraphs)).sections]


@pytest.mark.parametrize(
    ("form", "heading"),
    [
        ("{}. Care of the Rooms.\n\n", "{}. Care of the Rooms"),
        ("{}. Care of the Rooms. ", "{}. Care of the Rooms"),
        ("{}. ", "{}."),
        ("§ {} Pflege der Räume\n\n", "§ {} Pflege der Räume"),
        ("Article {} - Entretien\n\n", "Article {} - Entretien"),
    ],
)
def test_clauses_are_sections_and_offsets_count_the_files_characters(document, form, heading):
    text = "\n\n".join(["LEASE", *(form.format(n) + BODY for n in (1, 2, 3))])
    found = document("a.txt", text)
    assert (found.title, found.text) == ("LEASE", text)
    assert [each.heading for each in found.sections] == [heading.format(n) for n in (1, 2, 3)]
    assert not marks_over(found.kinds, len(text) - len(BODY), len(text))


def test_contents_and_a_list_within_a_clause_do_not_upset_the_count(document):
    titles = ["1. Rent", "2. Repairs", "3. Notice"]
    inner = ["1. Mend each tap that drips.", "2. Paint the walls once a year."]
    found = headings(document, *titles, titles[0], BODY, titles[1], BODY, *inner, titles[2], BODY)
    assert found == titles


def test_roman_numerals_count_and_titled_parts_are_sections_too(document):
    titles = ["III. Pets", "IV. Keys", "4.1 Lost Keys", "V. Notice"]
    paragraphs = [part for title in ("I. Rent", "II. Use", *titles) for part in (title, BODY)]
    assert headings(document, *paragraphs)[2:] == titles


def test_an_appendix_after_the_clauses_is_a_section(document):
    clauses = [f"{n}. {BODY}" for n in (1, 2, 3)]
    assert headings(document, *clauses, "ANNEX B: The keys.", BODY)[-1] == "ANNEX B: The keys."


def test_short_steps_and_a_list_in_a_long_text_are_no_clauses(document):
    assert not headings(document, "Do this.", *(f"{n}. Stir well. Then wait." for n in (1, 2, 3)))
    assert not headings(document, *[BODY] * 9, *(f"{n}. {BODY}" for n in (1, 2, 3)))


@pytest.mark.parametrize("form", ["{}. Rent. ", "§ {} Miete\n\n"])
def test_a_short_clause_with_a_title_and_a_body_is_a_section(document, form):
    clauses = [form.format(n) + "The tenant pays on the first day." for n in (1, 2, 3)]
    assert len(headings(document, *clauses)) == 3
    assert not headings(document, *(form.format(n).strip() for n in (1, 2, 3)), BODY)


def test_long_items_after_a_colon_are_a_list(document):
    assert not headings(document, "It is false that:", *(f"{n}. {BODY}" for n in (1, 2, 3)))
