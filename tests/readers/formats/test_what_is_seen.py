"""HTML, Markdown, reStructuredText and plain text give what a person sees, and no more."""

import json
from pathlib import Path

import pytest

import ctrlsum_plugin
from ctrlsum_plugin.text.sentences import split_document

SAMPLES = Path(__file__).parents[1] / "samples/markup"
RULES = json.loads((SAMPLES / "expected.json").read_bytes())
STRUCK = "".join(letter + "\u0336" for letter in "not")


@pytest.fixture(scope="module")
def selector():
    return ctrlsum_plugin.load()


@pytest.mark.parametrize("name", RULES)
def test_a_long_summary_holds_what_the_file_shows(selector, name):
    [summary] = selector.summarize(ctrlsum_plugin.read(SAMPLES / name), sentences=100)
    assert all(words in summary.text for words in RULES[name]["has"])
    assert not any(words in summary.text for words in RULES[name].get("lacks", ()))


@pytest.mark.parametrize(
    ("css", "attributes", "is_seen"),
    [
        *(("", "hidden", False), ("", "style='DISPLAY : None'", False)),
        *(
            ("p > .a {display: none}", "class=a", False),
            ("div .a {display: none}", "class=a", True),
        ),
        *(("#a {visibility: hidden}", "id=a", False), ("[x^=a] {opacity: 0}", "x=ab", False)),
        (".a {display: none} p .a {display: inline}", "class=a", True),
        (".a {display: none !important}", "class=a style='display: inline'", False),
        ("/* .a {display: none} */ .a::after, .a:hover {display: none}", "class=a", True),
        ("@media print {.a {display: none}}", "class=a", True),
        ("@media (max-width: 600px) {.a {display: none}}", "class=a", True),
        ("@media screen and (min-width: 40em) {.a {display: none}}", "class=a", False),
        (".a {text-decoration: underline line-through red}", "class=a", False),
        *(("", "style='font-size: 0'", False), ("", "style='font-size: 0.8em'", True)),
        *(("", "style='color: #fff'", False), ("", "style='color: transparent'", False)),
        ("p {background-color: navy}", "style='color: white'", True),
        ("", "style='position: absolute; left: -9999px'", False),
        ("", "style='height: 0; overflow: hidden'", False),
        ("", "style='opacity: 0; animation: fade 1s'", True),
        *(("body {display: none}", "", True), ("}{ .a:odd( {", "class=a", True)),
        *(("", "style='color: #fefefe'", False), ("", "style='color: rgb(255 255 255)'", False)),
        *(("", "style='opacity: .01'", False), ("", "style='font-size: 0.1px'", False)),
        ("", "style='color: white; background: transparent'", False),
        (".a {font-size: 0} b {font-size: 100%}", "class=a", False),
        (":lang() {color: red}", "style='color: color()'", True),
        pytest.param("", f"style='color: {'rgb(' * 500}'", True, id="endless brackets"),
        (".a, p:unknown {display: none}", "class=a", False),
        ("p {margin: 0; i, .a {display: none}}", "class=a", False),
        ("div {.a {display: none}} p {&.a {display: none}}", "class=a", True),
        (".a {@media screen {display: none}}", "class=a", False),
        (".a {@media print {display: none}}", "class=a", True),
        (":root {--a: #fff; --b: var(--a)} .a {color: var(--b)}", "class=a", False),
        (":root {--a: #fff} p {--a: #000} .a {color: var(--a, #fff)}", "class=a", True),
        (".a {display: var(--unset, none)}", "class=a", False),
        (".a {--a: var(--a) var(--a); display: var(--a)}", "class=a", True),
        ("@media (width >= 600px) {.a {display: none}}", "class=a", False),
        ("@media (max-height: 300px) {.a {display: none}}", "class=a", True),
        ("p {background-image: url(a); background-color: #fff}", "style='color: white'", True),
        ("p::before {content: ''; background: navy}", "style='color: white'", True),
        ("</style><link rel=stylesheet href=fonts.css><style>", "style='color: white'", False),
        ("</style><link rel=stylesheet href=a.css><style>", "class=sr-only", False),
    ],
)
@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_css_decides_what_is_seen(document, name, css, attributes, is_seen):
    page = f"<style>{css}</style>\n\n<p>It is <span {attributes}><b>not</b> </span>safe.</p>"
    assert document(name, page).text == ("It is not safe." if is_seen else "It is safe.")


@pytest.mark.parametrize(
    ("name", "written"),
    [
        *(("a.html", f"<{tag}>not</{tag}>") for tag in ("s", "strike", "del", "template")),
        *(("a.html", "{# not #}"), ("a.html", "<%-- not --%>"), ("a.html", "{{!-- not --}}")),
        *(("a.md", "~~not~~"), ("a.md", "~not~"), ("a.md", "<s>*not*</s>"), ("a.md", "{--not--}")),
        *(("a.md", "{/* not */}"), ("a.md", "{{/* not */}}"), ("a.md", "%% not %%")),
        *(("a.md", "{%- comment -%}\n\nnot\n\n{% endcomment %}"), ("a.md", "<!-- not -->")),
        *(("a.md", "<!--\n\nnot\n\n-->"), ("a.md", "\n[//]: # (not)\n")),
        *(("a.md", "\n:::{todo}\nnot\n:::\n"), ("a.html", "<noscript>not</noscript>")),
        *(("a.rst", ":strike:`not`"), ("a.rst", ":del:`not`")),
        *((name, STRUCK) for name in ("a.txt", "a.md", "a.rst", "a.html")),
    ],
)
def test_struck_words_and_comments_are_not_read(document, name, written):
    assert document(name, f"It is {written} safe.").text.split() == ["It", "is", "safe."]


@pytest.mark.parametrize(
    "hidden",
    [
        ".. todo::\n\n   It is not.",
        "- .. todo:: It is not.",
        ".. only:: draft\n\n   It is not.",
        ".. only:: draft and html\n\n   It is not.",
        ".. only:: not html\n\n   It is not.",
        ".. raw:: html\n\n   <div hidden>\n\nIt is not.\n\n.. raw:: html\n\n   </div>",
        ".. raw:: html\n\n   <style>.x {display: none}</style>\n\n.. role:: x\n\n:x:`It is not.`",
        ".. It is not.",
        ".. |a| raw:: html\n\n   <s>\n\n|a| It is not.",
        ".. container:: hidden\n\n   It is not.",
        ".. rst-class:: strike\n\nIt is not.",
        ".. class:: hidden\n\nIt is not.",
        ".. role:: gone\n   :class: strike\n\n:gone:`It is not.`",
        ".. raw:: html\n\n   <p hidden>It is not.</p>",
    ],
)
def test_hidden_blocks_of_restructuredtext_are_not_read(document, hidden):
    assert document("a.rst", f"{hidden}\n\nIt is safe.").text == "It is safe."


@pytest.mark.parametrize(
    "name", ["testimonial", "code-of-conduct", "pull-quote", "contest", "only:: html\n\n   .. tab"]
)
def test_a_directive_is_not_judged_by_a_part_of_its_name(document, name):
    found = document("a.rst", f".. {name}::\n\n      It is safe.")
    assert found.text == "It is safe." and not found.kinds


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("a.rst", ".. admonition:: Strike action\n\n   It is safe."),
        ("a.rst", ".. container:: hidden-costs\n\n   It is safe."),
        ("a.html", "<title>Pier</title><article><p>It is safe.</p></article>"),
        ("a.html", "<p>Take {#1, #2}.</p><p>It is safe.</p><p>Leave {a#}.</p>"),
        ("a.md", "Pier {#a}\n\nIt is safe.\n\nLeave {a#}."),
        ("a.md", "The <script> tag.\n\nIt is safe.\n\nEnd it with `</script>`."),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000 It is safe."),
    ],
)
def test_what_only_resembles_hidden_text_is_read(document, name, written):
    assert "It is safe." in document(name, written).text


@pytest.mark.parametrize("opening", ["A. Lee", "1984. It"])
def test_an_initial_or_a_year_is_no_lists_number(document, opening):
    assert document("a.rst", f"{opening} sank.").text == f"{opening} sank."


@pytest.mark.parametrize(
    ("written", "read"),
    [
        *(("2000<sup>2</sup>", "2000²"), ("radius<sup>2</sup>", "radius²")),
        *(("mass/stature<sup>2</sup>", "mass/stature²"), ("patients<sup>4</sup>", "patients")),
        *(("the width<sup>2</sup>", "the width²"), ("Lee et al<sup>2</sup>", "Lee et al")),
        *(("10<sup>6–7</sup>", "10^(6–7)"), ("(1 + rate)<sup>10</sup>", "(1 + rate)^10")),
        *(("log<sub>2</sub>8", "log2 8"), ("10<b style='vertical-align: super'>6</b>", "10^6")),
        *(("10<sup>6</sup>", "10^6"), ("10<sup>−3</sup>", "10^−3"), ("2<sup>n+1</sup>", "2^(n+1)")),
        *(("x<sup>a</sup>", "x^a"), ("2<sup>2<sup>3</sup></sup>", "2^(2^3)")),
        *(("1<sup>st</sup>", "1st"), ("$19<sup>99</sup>", "$19.99"), ("H<sub>2</sub>O", "H2O")),
        *(("101<sub>2</sub>", "101_2"), ("2<sup>3</sup>&frasl;<sub>4</sub>", "2 3⁄4")),
        *(("in 2019<sup>3</sup>", "in 2019"), ("45<sup>1,2</sup>", "45"), ("9%<sup>2</sup>", "9%")),
        *(("45<sup><a href='#n'>2</a></sup>", "45"), ("45<sup>[2]</sup>", "45")),
        ("10<span style='vertical-align: super'>6</span>", "10^6"),
        ("10<span style='position: relative; top: -0.33em; font-size: 58%'>6</span>", "10^6"),
        ("<math><mn>4</mn><mi>cos</mi><mi>n</mi></math>", "4 cos n"),
        *(("(1.05)<sup>10</sup>", "(1.05)^10"), ("COVID-19<sup>3</sup>", "COVID-19")),
        *(("(Lee 2019)<sup>4</sup>", "(Lee 2019)"), ("<sup>14</sup>C", "14C")),
        ("<span style='display: flex'><b>10</b><b>20</b></span>", "10 20"),
        ("5 <font face=Symbol>m</font>m", "5 μm"),
        ("<math><mn>2</mn><mfrac><mn>3</mn><mn>4</mn></mfrac></math>", "2 3/4"),
        ("<math><msqrt><mi>x</mi><mo>+</mo><mn>1</mn></msqrt></math>", "√(x+1)"),
        ("<math><mroot><mn>27</mn><mn>3</mn></mroot></math>", "∛27"),
        (
            "<span class=katex-mathml><math><msup><mn>10</mn><mn>6</mn></msup>"
            "<annotation>10^6</annotation></math></span><span class=katex-html>106</span>",
            "10^6",
        ),
        ("<input value=40 placeholder=Age><input type=hidden value=9>", "40"),
    ],
)
@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_numbers_keep_their_value(document, name, written, read):
    assert document(name, f"It was {written} then.").text == f"It was {read} then."


@pytest.mark.parametrize(
    ("name", "written", "read"),
    [
        *(("a.md", "10^6^", "10^6"), ("a.md", "x^2+y^2", "x^2+y^2"), ("a.md", "CO~2~", "CO2")),
        *(("a.md", "5*3 or 5*4", "5*3 or 5*4"), ("a.md", "~5 or ~6", "~5 or ~6")),
        *(("a.md", "List<String>", "List<String>"), ("a.md", "`{# a #}`", "{# a #}")),
        *(("a.md", "5~10 or 6~9", "5~10 or 6~9"), ("a.md", "<5 and >20", "<5 and >20")),
        ("a.md", "x<y and z>w", "x<y and z>w"),
        *(("a.rst", r"10\ :sup:`6`", "10^6"), ("a.rst", r"101\ :sub:`2`", "101_2")),
        *(("a.rst", ":math:`10^6`", "10^6"), ("a.rst", r"seen\ :sup:`12`", "seen")),
    ],
)
def test_marks_that_are_part_of_a_number_or_a_name_stay(document, name, written, read):
    assert document(name, f"It was {written} then.").text == f"It was {read} then."


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.md", "| Boat | State | Crew |\n|-|-|-|\n| Tern | Sank. Raised. | 4 |\n| Gull | | 4 |"),
        (
            "a.rst",
            ".. csv-table::\n   :header: Boat,State,Crew\n\n   Tern,Sank. Raised.,4\n   Gull,,4",
        ),
        (
            "a.html",
            "<table><tr><th>Boat<th>State<th>Crew<tr><th>Tern<td>Sank. Raised.<td rowspan=2>4"
            "<tr><th>Gull<td><s>Sank</s></table>",
        ),
    ],
)
def test_a_row_is_one_sentence_with_its_headers(document, name, table):
    found = document(name, table)
    rows = ["Boat: Tern; State: Sank. Raised.; Crew: 4", "Boat: Gull; Crew: 4"]
    assert split_document(found).sentences == rows
    assert [mark.value for mark in found.kinds] == ["table"] * 2


def test_rows_are_no_speakers_and_equal_numbers_are_no_merged_cell(document):
    tables = "".join(
        f"<table><tr><th>{name}<td>5<td>5<tr><th>{name}<td>6<td>6</table>" for name in ("A:", "B:")
    )
    found = document(
        "a.md", f"{tables}\n\n|Ann|x|\n|-|-|\n|1|2|\n|3|4|\n\n|Bo|x|\n|-|-|\n|1|2|\n|3|4|"
    )
    assert found.text.startswith("A:; 5; 5") and not found.speakers


def test_a_table_before_the_prose_changes_no_summary(selector, document):
    prose = (SAMPLES / "aside.html").read_text()
    rows = "".join(f"<tr><td>Gate {n}<td>{n} pounds" for n in range(40))
    with_table = prose.replace("</h1>", f"</h1><table><tr><th>Gate<th>Cost{rows}</table>")
    plain, found = (selector.summarize(document("a.html", page)) for page in (prose, with_table))
    assert found.sentences == plain.sentences
    assert found.indices == [index + 40 for index in plain.indices]


@pytest.mark.parametrize(
    ("line", "is_notice"),
    [
        ("Copyright 2024 The Quay Ltd. All rights reserved.", True),
        ("Copyright (c) 2020-2024 the authors", True),
        ("Copyright 2024 reforms were struck down.", False),
        ("Copyright 2024 Act was struck down by the court.", False),
        ("© is the sign that the court ruled on.", False),
        ("Copyright 2024 Smith sued Jones.", False),
        ("Copyright holders lost.", False),
    ],
)
def test_a_sentence_about_copyright_is_no_notice(document, line, is_notice):
    assert bool(document("a.txt", f"It rained.\n\n{line}").kinds) == is_notice
