import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from office_files import lines

HEAD = (
    r"{\rtf1\ansi\ansicpg1250\deff0{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}"
    r"{\f2\fcharset204{\*\panose 0202}Arial Cyr;}{\f3\fcharset128 Gothic;}}"
    r"{\colortbl;\red0\green0\blue0;\red255\green255\blue255;}{\info{\author Not}}"
    r"{\stylesheet{\s1 heading 1;}{\*\cs2\v Secret;}{\s3 Code of Conduct;}}"
)


def rtf(body):
    return HEAD + body + "}"


@pytest.mark.parametrize(
    "unseen",
    [
        *(rf"{{\{word} not }}" for word in ("v", "strike", "striked1", "deleted", "cs2", "cf2")),
        r"{\highlight1 not }{\cf1\chcbpat1 not }{\fs2 not }",
        r"\v not \v0 ",
        "Click or tap here to enter text.",
        r"\strike not \plain ",
        r"{\v {\b not} {\footnote Not this.}}",
        r"{\*\atnid A}\chatn{\*\annotation Not so.}",
        r"{\field{\*\fldinst HYPERLINK not}{\fldrslt}}",
        r"{\shp{\*\shpinst{\sp{\sn fHidden}{\sv 1}}{\shptxt Not.}}}",
        r"{\*\blob\bin4 }not}",
    ],
)
def test_what_a_person_does_not_see_is_not_read(document, unseen):
    assert document("a.rtf", rtf(f"It has {unseen}sailed.")).text == "It has sailed."


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"10\super 6\nosupersub  of CO{\sub 2}", "10^6 of CO2"),
        (r"10{\up6 3} men", "10^3 men"),
        (r"as reported.{\super 12}", "as reported."),
        (r"5 {\f1 m}m {\f1\'b1}2", "5 μm ±2"),
        (r'5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt}}m', "5 μm"),
        (r"a {\cf2\highlight1 white} word", "a white word"),
        (r"\'bf\'f3\'b3\'e6 {\f2\'e4\'e0} {\f3\'93" + "\r\n" + r"\'fa\'96\{}", "żółć да 日本"),
        (r"\u1076?\uc2\u1072\'3f\'3f \uc0\u-10179\u-8704 !", "да 😀!"),
        (r"a\~b\_c\-d \{e\} \ldblquote f\rdblquote", "a b-cd {e} “f”"),
        (
            r"{\mmath{\*\moMath{\mf{\mfPr}{\mnum{\i{\mr 3}}{\strike{\mr 0}}}{\mden{\mrad{\mdeg}"
            r"{\me{\mr 4}}}}}}{\mmathPict{\pict 00}}}",
            "3/(√4)",
        ),
        (
            r"port {\field{\*\fldinst FORMDROPDOWN{\*\formfield{\fftype2\ffres1{\*\ffl Hull}"
            r"{\*\ffl Leith}}}}{\fldrslt}} {\field{\*\fldinst{\*\formfield{\fftype1\ffres25"
            r"\ffdefres1}}}}",
            "port Leith ☒",
        ),
    ],
)
def test_no_number_sign_or_letter_changes(document, body, expected):
    assert document("a.rtf", rtf(body)).text == expected


def test_white_text_in_a_table_is_read_only_where_the_cell_is_dark(document):
    row = r"\trowd\cellx9\clcbpat1\cellx18\intbl Fare{\cf2  900}\cell{\cf2 12}\cell\row"
    assert document("a.rtf", rtf(row)).text == "Fare: 12"


def test_a_long_run_keeps_characters_of_two_bytes_whole(document):
    assert document("a.rtf", rtf(r"\f3 " + r"\'93\'fa" * 60_000)).text == "日" * 60_000


def test_fonts_as_macos_lists_them(document):
    fonts = r"{\fonttbl\f0\fswiss\fcharset0 Helvetica;\f1\fnil\fcharset204 Lucida;}"
    content = r"{\rtf1\ansi" + fonts + "\\f0 Caf\\'e9.\\\n\\f1 \\'c4\\'e0.}"
    assert lines(document("a.rtf", content)) == ["Café.", "Да."]


def test_structure(document):
    cells = r"\trowd\cellx10\cellx20\cellx30\intbl "
    body = (
        r"{\header News\par}{\headerf Unused\par}It began.\par\pard\s1 Boats\par"
        r"\pard\dropcapli3 T\par\pard\s3 he ferry{\super\chftn}{\footnote\chftn At 10{\super 3}.} "
        r"{\shp{\*\shpinst{\shptxt Boxed.\par}}{\shprslt Boxed.}}sank.\par"
        r"\pard{\listtext 2.\tab}Row.\par{\listtext o\tab}Swim.\par"
        rf"{cells}Boat\cell Adult\cell Child\cell\row{cells}Tern\cell 9\cell 4\cell\row"
        r"\trowd\clvmrg\cellx10\cellx20\cellx30\cell 8\cell 3\cell\row"
        r"\trowd\cellx20\cellx30\cell 7\cell\row\pard It ended."
    )
    found = document("a.rtf", rtf(body))
    assert [each.heading for each in found.sections] == ["Boats"]
    assert lines(found) == [
        "It began.",
        "The ferry sank.",
        "sidebar| Boxed.",
        "2. Row.",
        "Swim.",
        "table| Boat: Tern; Adult: 9; Child: 4",
        "table| Boat: Tern; Adult: 8; Child: 3",
        "table| Child: 7",
        "It ended.",
        "footnote| At 10^3.",
        "boilerplate| News",
    ]


WORDS = r"\par \cell \row \trowd \cellx5 \clmrg \clvmrg \trhdr \intbl \u-1 \uc-1 \'81 \f3 \super"
GROUPS = r"\footnote \*\moMath \mf \mr \md \fldinst \fftype2\ffres-9 \fonttbl \header \shpinst"
BODIES = st.recursive(
    st.sampled_from([*WORDS.split(), "x", "1"]),
    lambda inner: st.builds(
        lambda name, items: f"{{{name} {' '.join(items)}}}",
        st.sampled_from(["", *GROUPS.split()]),
        st.lists(inner, max_size=8),
    ),
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(BODIES)
def test_odd_markup_costs_no_text_before_it(document, body):
    assert document("a.rtf", rtf(rf"It sailed.\par {body}")).text.startswith("It sailed.")
