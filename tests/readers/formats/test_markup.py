"""reStructuredText, and the opening of Markdown."""

import pytest

from ctrlsum_plugin.core.document import prose_of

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
        "Author: Nobody",
        "Call sail or Boat, as the guide and PEP 8 say. The Gull sails:",
        "sail()",
        "sail(port, speed)",
        "Leave the port.",
        "It may now be night.",
        "Mind the gap.",
        "The quay.",
        "a: Two",
        "A note.",
    ]
    assert found.title == "Ferry" and len(found.captions) == 2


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
    [
        "---\ntitle: >-\n  Rain\nlang: de\n---",
        '---\n\ntitle: "Rain"\ntags:\n- sea\nlang: de\n---',
        '+++\ntitle = "Rain"\nlang = "de"\n+++',
    ],
)
def test_front_matter_gives_the_title_and_language(document, matter):
    found = document("a.md", f"{matter}\nBoats stayed in.")
    assert (found.title, found.language, found.text) == ("Rain", "de", "Boats stayed in.")


def test_a_field_may_hold_prose_and_a_malformed_block_is_kept_as_code(document):
    found = document("a.rst", ":Date: May\n:Abstract: The ferry is late.\n\n+---+\n| Oars.\n+--+\n")
    assert found.text == "Date: May\n\nAbstract\n\nThe ferry is late.\n\n+---+ | Oars. +--+"
    assert [mark.value for mark in found.kinds] == ["table", "heading", "code"]


@pytest.mark.parametrize(
    "markdown",
    [
        "!!! note\n\n    The ferry is late.",
        "> [!NOTE]\n> The ferry is late.",
        ":::tip Boats\nThe ferry is late.\n:::",
    ],
)
def test_a_sentence_in_a_markdown_box_is_read(document, markdown):
    assert prose_of(document("a.md", markdown)).strip() == "The ferry is late."


def test_a_transcript_in_markdown_has_speakers(document):
    found = document("a.md", "**Ann:** Ready\n**Bo:** No\n**Ann:** Now?\n**Bo:** Yes")
    turns = [(turn.value, found.text[turn.start : turn.end]) for turn in found.speakers]
    assert turns == [("Ann", "Ready"), ("Bo", "No"), ("Ann", "Now?"), ("Bo", "Yes")]


@pytest.mark.parametrize(
    ("written", "paragraphs"),
    [
        ('{{< figure src="a.png" >}}\n\nIt left. {% include a.html %}', ["It left."]),
        (
            "The [[Boats|ferry]] left [[Quay]] ![[a.png]] at `[[1]]`.",
            ["The ferry left Quay at [[1]]."],
        ),
        ("import Tabs from '@theme/Tabs';\n\nIt left.", ["It left."]),
        ("$$\nx = 2\n$$\n\nIt cost $5, not $6.", ["$$ x = 2 $$", "It cost $5, not $6."]),
        ("- $$ A cafe.\n- Dinner is $$", ["$$ A cafe.", "Dinner is $$"]),
        (
            'Shops\nimport grain from "here", at x[[1]].',
            ['Shops import grain from "here", at x[[1]].'],
        ),
        ('=== "By sea"\n\n    Take the ferry.', ["By sea", "Take the ferry."]),
        ("Date: Monday  \nPresent: Ann  \nand Bo", ["Date: Monday", "Present: Ann and Bo"]),
    ],
)
def test_the_markdown_of_site_builders_gives_its_words(document, written, paragraphs):
    assert document("a.md", written).text.split("\n\n") == paragraphs


def test_a_mails_quoted_lines_and_a_word_broken_at_its_hyphen_are_joined(document):
    found = document("a.txt", "> It made its long-\n> awaited trip with pre-\n> and post-war maps.")
    assert found.text == "It made its long-awaited trip with pre- and post-war maps."


def test_a_sign_of_more_than_stays(document):
    text = "> 50 kg: take two.\n> 90 kg: take three.\n\n> half of them float."
    assert document("a.txt", text).text == text


def test_copyright_licence_and_references_are_set_aside_but_talk_of_them_is_not(document):
    parts = [
        ("# Boats\n\nCopyright © 2020 The Quay", True),
        ("Permission is granted to copy this.", True),
        ("Your warranty ends in 1961.", False),
        ("You need a licence to sail it. " * 9, False),
        ("## References\n\nA reference points to a boat.", False),
        ("Lee A. Boats. 1999.", True),
        ("## GNU Free Documentation License\n\nAnyone may copy it.", True),
        ("### Revisions\n\nThere may be others.", True),
        ("## Afterword\n\nIt came back in 1962.", False),
    ]
    found = document("a.md", "\n\n".join(text for text, _ in parts))
    asides = [found.text[mark.start : mark.end] for mark in found.captions]
    assert asides == [text.rpartition("\n")[2] for text, is_aside in parts if is_aside]
