"""reStructuredText, and the opening of Markdown."""

import pytest

RST = """\
Ferry
=====

:Author: Nobody

Call :func:`~boats.sail` or :py:class:`Boat`, as :ref:`the guide <guide>` and :pep:`8`
say [1]_. |name| sails::

    sail()

.. |name| replace:: The *Gull*

.. toctree::

   other page.

.. function:: sail(port,
                   speed)
   :noindex:

   Leave the port.

   .. versionadded:: 2.0
      It may now be night.

.. note:: Mind the gap.

.. figure:: quay.png
   :width: 10

   The quay.

=========  =====
:mod:`a`   Two
=========  =====

.. [1] A note.
"""


def test_sphinx_markup_gives_its_words(document):
    found = document("a.rst", RST)
    assert found.text.split("\n\n") == [
        "Call sail or Boat, as the guide and PEP 8 say. The Gull sails:",
        "Leave the port.",
        "It may now be night.",
        "Mind the gap.",
        "The quay.",
        "A note.",
    ]
    assert found.title == "Ferry" and len(found.captions) == 1


@pytest.mark.parametrize(
    "directive",
    [
        ".. include:: other.txt",
        ".. raw:: html\n   :file: other.txt",
        ".. csv-table::\n   :file: other.txt",
        "- .. include:: other.txt",
    ],
)
def test_no_other_file_is_read(document, save, directive):
    save("other.txt", "This sentence is in another file, and it is long enough for any cell. " * 2)
    assert document("a.rst", f"It rained.\n\n{directive}\n").text == "It rained."


def test_substitutions_do_not_multiply(document):
    nested = "".join(f".. |a{n}| replace:: {f'|a{n + 1}| ' * 9}\n" for n in range(12))
    assert len(document("a.rst", f"It is |a0|.\n\n{nested}").text) < 100


@pytest.mark.parametrize("levels", [110, 600])
def test_deep_nesting_is_refused(refusal, levels):
    assert "nested deeper" in refusal("a.rst", "- " * levels + "Deep.")


@pytest.mark.parametrize(
    "opening",
    [
        "---\n\nnote: It rained.\n\n---",
        "---\nIt rained.\n\n---",
        "---\nIt rained.\n---",
        "---\nNote: It rained.\n\nMuch.\n\n...",
    ],
)
def test_prose_between_rules_is_no_front_matter(document, opening):
    assert "It rained." in document("a.md", f"{opening}\n\nBoats stayed in.").text


@pytest.mark.parametrize(
    "matter",
    ['---\n\ntitle: "Rain"\ntags:\n- sea\nlang: de\n---', '+++\ntitle = "Rain"\nlang = "de"\n+++'],
)
def test_front_matter_gives_the_title_and_language(document, matter):
    found = document("a.md", f"{matter}\nBoats stayed in.")
    assert (found.title, found.language, found.text) == ("Rain", "de", "Boats stayed in.")


def test_a_field_may_hold_prose_and_a_malformed_block_draws_a_note(document):
    found = document("a.rst", ":Date: May\n:Abstract: The ferry is late.\n\n+---+\n| Oars.\n+--+\n")
    assert found.text == "The ferry is late."
    assert found.notes == ("1 malformed block(s) were not read, first '+---+ | Oars. +--+'",)


@pytest.mark.parametrize(
    "markdown",
    [
        "| Day | What happened on that day? |\n|-|-|\n| Monday | The ferry is late. |",
        "!!! note\n\n    The ferry is late.",
        "> [!NOTE]\n> The ferry is late.",
        ":::tip Boats\nThe ferry is late.\n:::",
    ],
)
def test_a_sentence_in_a_markdown_table_or_box_is_read(document, markdown):
    assert document("a.md", markdown).text == "The ferry is late."


def test_a_transcript_in_markdown_has_speakers(document):
    found = document("a.md", "**Ann:** Ready\n**Bo:** No\n**Ann:** Now?\n**Bo:** Yes")
    turns = [(turn.value, found.text[turn.start : turn.end]) for turn in found.speakers]
    assert turns == [("Ann", "Ready"), ("Bo", "No"), ("Ann", "Now?"), ("Bo", "Yes")]
