"""A PDF is read as a person sees it: no more, no less, and with no number changed."""

import io

import pypdfium2
import pytest
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Frame, Paragraph, SimpleDocTemplate, Table

from ctrlsum_plugin import InputError
from ctrlsum_plugin.readers.formats.pdf.extract import read_pages

SHOWN = "The ferry will run all winter."
SECRET = b"BT /F 12 Tf 60 600 Td (The lowest price is 900.) Tj ET "


def parsed(content):
    return read_pages(content, "a.pdf").document()


def written(stream, page=b"", catalog=b"", objects=b"", shown=SHOWN):
    """One page in PDF's own language. Helvetica is /F, Symbol /S, and /Off is a hidden layer."""
    stream = b"BT /F 12 Tf 60 700 Td (%b) Tj ET %b" % (shown.encode(), stream)
    return (
        b"%%PDF-1.5\n1 0 obj<</Type/Catalog/Pages 2 0 R"
        b"/OCProperties<</OCGs[5 0 R]/D<</OFF[5 0 R]>>>>%b>>endobj\n"
        b"2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]/MediaBox[0 0 600 900]>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Properties<</Off 5 0 R>>"
        b"/ExtGState<</Clear<</ca 0>>/Pale<</ca 0.4/CA 0.4>>>>"
        b"/Font<</F 6 0 R/S<</Type/Font/Subtype/Type1/BaseFont/Symbol>>>>>>%b>>endobj\n"
        b"4 0 obj<</Length %d>>stream\n%b\nendstream endobj\n"
        b"5 0 obj<</Type/OCG/Name(Draft)>>endobj\n"
        b"6 0 obj<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>endobj\n%b\n"
        b"trailer<</Root 1 0 R>>"
    ) % (catalog, page, len(stream), stream, objects)


def at(x, y, text, size=12, font=b"F"):
    return b"BT /%b %g Tf %g %g Td (%b) Tj ET " % (font, size, x, y, text)


def painted(*pages):
    canvas = Canvas(content := io.BytesIO(), pagesize=(600, 800))
    for paint in pages:
        paint(canvas)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


def flowed(*parts):
    SimpleDocTemplate(content := io.BytesIO()).build(list(parts))
    return content.getvalue()


UNSEEN = {
    "white": b"1 g " + SECRET,
    "invisible": b"3 Tr " + SECRET,
    "transparent": b"/Clear gs " + SECRET,
    "under a black box": SECRET + b"55 595 200 17 re f",
    "under a white box": SECRET + b"1 g 55 595 200 17 re f",
    "black on black": b"55 595 200 17 re f " + SECRET,
    "under a picture": SECRET + b"200 0 0 30 50 590 cm BI /W 2/H 1/BPC 8/CS/G ID az EI",
    "clipped": b"0 0 9 9 re W n " + SECRET,
    "off the page": b"1 0 0 1 700 0 cm " + SECRET,
    "too small": at(60, 600, b"The lowest price is 900.", 0.5),
    "in a hidden layer": b"/OC /Off BDC " + SECRET + b"EMC",
    "hidden behind other text": b"/OC /Off BDC 1 0 0 1 0 100 cm " + SECRET + b"EMC",
    "white behind other text": b"1 g 1 0 0 1 0 100 cm " + SECRET,
    "struck out": SECRET + b"60 604 m 190 604 l S",
    "invisible on a picture": b"q 300 0 0 80 50 590 cm BI /W 2/H 1/BPC 8/CS/G ID zz EI Q 3 Tr "
    + SECRET,
}


@pytest.mark.parametrize("how", UNSEEN)
def test_what_a_person_would_not_see_is_not_read(how):
    assert parsed(written(UNSEEN[how])).text == SHOWN


SEEN = {
    "white on black": b"55 595 200 17 re f 1 g " + SECRET,
    "green on a red as dark": b"1 0 0 rg 55 595 200 17 re f 0 0.5 0 rg " + SECRET,
    "on a striped picture": b"q 140 0 0 8 55 600 cm BI /W 1/H 4/BPC 8/CS/G ID zz!z EI Q " + SECRET,
    "marked with a pen": SECRET + b"/Pale gs 0 1 1 RG 11 w 60 604 m 190 604 l S",
    "in a box": SECRET + b"59 597 132 14 re S",
    "pale": b"0.8 g " + SECRET,
    "highlighted": SECRET + b"/Pale gs 1 1 0 rg 55 595 200 17 re f",
    "underlined": SECRET + b"60 598 m 190 598 l S",
    "crossed by a chart's line": SECRET + b"20 604 m 580 604 l S",
    "with a shadow": b"q 0.6 g 1 0 0 1 1 -1 cm " + SECRET + b"Q " + SECRET,
    "over a correction": at(60, 600, b"The old figure was 750.")
    + b"1 g 55 595 200 17 re f 0 g "
    + SECRET,
}


@pytest.mark.parametrize("how", SEEN)
def test_what_a_person_sees_is_read(how):
    assert parsed(written(SEEN[how])).text.split("\n\n") == [SHOWN, "The lowest price is 900."]


@pytest.mark.parametrize(
    ("stream", "mark"),
    [
        (b"96 704 m 113 704 l S", b""),
        (b"4 w 96 703.5 m 113 703.5 l S", b""),
        (b"96 702.5 m 113 702.5 l 96 704.5 m 113 704.5 l S", b""),
        (b"96 700 m 113 708 l S", b""),
        (b"96 700 m 113 708 l 96 708 m 113 700 l S", b""),
        (b"", b"/Subtype/Ink/C[1 0 0]/InkList[[96 701 102 706 107 702 113 707]]"),
        (b"95.5 696 18.5 16 re f", b""),
        (b"", b"/Subtype/StrikeOut/C[1 0 0]/QuadPoints[96 711 113 711 96 697 113 697]"),
        (b"", b"/Subtype/Square/IC[0 0 0]/C[0 0 0]"),
    ],
)
def test_one_word_is_struck_or_blacked_out(stream, mark):
    page = b"/Annots[<</Type/Annot/Rect[95 695 114 713]%b>>]" % mark if mark else b""
    found = parsed(written(stream, page, shown="It was not approved."))
    assert found.text == "It was approved."


@pytest.mark.parametrize(("value", "read"), [(b"/V(Ann Lee)", "Name: Ann Lee"), (b"", "Name:")])
def test_a_forms_answer_is_read_and_its_placeholder_is_not(value, read):
    face = at(2, 4, b"Ann Lee" if value else b"Type your name")
    objects = (
        b"7 0 obj<</Type/Annot/Subtype/Widget/FT/Tx/T(n)/Rect[98 696 300 714]/AP<</N 8 0 R>>%b>>"
        b"endobj\n8 0 obj<</Subtype/Form/BBox[0 0 202 18]/Resources<</Font<</F 6 0 R>>>>"
        b"/Length %d>>stream\n%b\nendstream endobj"
    ) % (value, len(face), face)
    form = b"/AcroForm<</Fields[7 0 R]>>"
    assert parsed(written(b"", b"/Annots[7 0 R]", form, objects, "Name:")).text == read


def test_an_answer_with_no_appearance_is_read():
    field = b"7 0 obj<</Subtype/Widget/FT/Tx/T(n)/Rect[60 600 300 620]/V(It has a crew of four.)>>"
    form = b"/AcroForm<</Fields[7 0 R]/DA(/F 12 Tf 0 g)/DR<</Font<</F 6 0 R>>>>>>"
    found = parsed(written(b"", b"/Annots[7 0 R]", form, field + b"endobj"))
    assert found.text.endswith("It has a crew of four.")


def test_tick_boxes_show_which_is_ticked():
    def paint(canvas):
        for y, text in ((600, "I agree"), (580, "I object")):
            canvas.acroForm.checkbox(name=text, x=60, y=y - 2, size=12, checked=y == 580)
            canvas.drawString(80, y, text)

    assert parsed(painted(paint)).text == "☐ I agree\n\n☒ I object"


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", [b"", b"0 1 -1 0 800 0 cm ", b"-1 0 0 -1 600 900 cm "])
def test_a_turned_page_reads_from_its_first_line(rotate, turn):
    stream = turn + at(60, 500, b"The boat will run in the") + at(60, 486, b"winter too.")
    found = parsed(written(stream, b"/Rotate %d" % rotate, shown=""))
    assert found.text == "The boat will run in the winter too."


def test_a_watermark_stays_out_of_the_sentence():
    found = parsed(written(b"0.8 g .7 .7 -.7 .7 90 650 cm " + at(0, 0, b"DRAFT", 50)))
    assert found.text == SHOWN + "\n\nDRAFT" and found.kinds[0].value == "boilerplate"


def test_text_is_read_where_this_computer_has_no_font_for_it():
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))

    def paint(canvas):
        canvas.setFont("HeiseiMin-W3", 12)
        canvas.drawString(60, 600, "船は冬も走ります。")

    assert parsed(painted(paint)).text == "船は冬も走ります。"


def test_vertical_writing_reads_from_the_right():
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiKakuGo-W5", isVertical=True))

    def paint(canvas):
        canvas.setFont("HeiseiKakuGo-W5", 12)
        canvas.drawString(300, 600, "島の船は、今年からは")
        canvas.drawString(284, 600, "冬も走ります。")

    assert parsed(painted(paint)).text == "島の船は、今年からは冬も走ります。"


def test_narrow_justified_columns_are_no_table():
    text = "Islanders unquestionably asked for the service after storms closed the causeway. " * 3
    style = ParagraphStyle("justified", alignment=TA_JUSTIFY)

    def paint(canvas):
        parts = [Paragraph(text, style)]
        for left in (60, 200, 340):
            frame = Frame(left, 500, 128, 62)
            head, *rest = frame.split(parts[0], canvas)
            frame.add(head, canvas)
            parts = rest

    assert parsed(painted(paint)).text == text.strip()


def scan(stamp="", layer="", shown=None, blot=None):
    """A picture of the words `shown`, under an invisible `layer` that spells them out."""
    page = painted(lambda canvas: canvas.drawString(60, 400, layer if shown is None else shown))
    picture = pypdfium2.PdfDocument(page)[0].render(grayscale=True).to_pil()

    def paint(canvas):
        canvas.drawImage(ImageReader(picture), 0, 0, 600, 800)
        canvas.drawString(60, 780, stamp)
        canvas.drawString(60, 400, layer, mode=3)
        if blot is not None:
            canvas.setFillGray(blot)
            canvas.rect(96, 395, 17, 17, stroke=0, fill=1)

    return paint


def test_a_scans_ocr_layer_is_read_and_pages_without_one_are_named():
    found = parsed(painted(scan(), scan(layer=SHOWN), scan("Filed in May"), scan()))
    assert found.text.startswith(SHOWN) and found.notes[0].startswith("pages 1, 3-4: scanned")


@pytest.mark.parametrize("how", [{"blot": 0}, {"blot": 1}, {"shown": "It was       approved."}])
def test_a_word_that_a_scan_does_not_show_is_not_read_from_its_ocr_layer(how):
    assert parsed(painted(scan(layer="It was not approved.", **how))).text == "It was approved."


def test_an_ocr_layer_that_misses_all_of_its_words_is_still_read():
    assert parsed(painted(scan(layer=SHOWN, shown=""))).text == SHOWN


@pytest.mark.parametrize(("side", "notes"), [(40, 0), (200, 1)])
def test_a_picture_among_text_is_named_unless_it_is_as_small_as_a_logo(side, notes):
    found = parsed(written(b"%d 0 0 %d 60 300 cm BI /W 2/H 1/BPC 8/CS/G ID az EI" % (side, side)))
    assert found.notes == ("page 1: pictures are not read, nor are any words in them",) * notes


def test_an_answer_typed_over_a_blank_takes_its_place():
    page = at(60, 600, b"I will pay .......... pounds.") + at(116, 601, b"450")
    assert parsed(written(page, shown="")).text == "I will pay 450 pounds."


def test_a_scan_with_nothing_but_stamps_is_refused():
    with pytest.raises(InputError, match=r"^a.pdf: scanned.*OCR"):
        parsed(painted(*[scan("Case 26-412, document 14, filed on the second of March")] * 2))


@pytest.mark.parametrize(
    ("markup", "read"),
    [
        ("It left.<sup>1,2</sup> It had 10<sup>6</sup> bolts.", "It left. It had 10^6 bolts."),
        ("It is 10<sup>-3</sup> of 5 m<sup>2</sup> in all.", "It is 10^-3 of 5 m^2 in all."),
        ("It sank in 1961<sup>4</sup> on the 2<sup>nd</sup>.", "It sank in 1961 on the 2nd."),
        ("It gives CO<sub>2</sub> and 101<sub>2</sub> too.", "It gives CO2 and 101_2 too."),
        ("It is 1<sup>1</sup>/<sub>2</sub> miles off.", "It is 1 1/2 miles off."),
        ("It has <strike>not</strike> sailed <u>today</u>.", "It has sailed today."),
    ],
)
def test_raised_and_lowered_text(markup, read):
    assert parsed(flowed(Paragraph(markup))).text == read


def test_struck_words_in_line_after_line_leave_no_table():
    line = 'The fare is <strike><font color="red">nine hundred</font></strike> %d pounds.'
    found = parsed(flowed(*(Paragraph(line % n) for n in (4, 5, 6))))
    assert found.text.split() == " ".join(f"The fare is {n} pounds." for n in (4, 5, 6)).split()


def test_a_footnotes_mark_on_a_figure_is_no_power():
    page = (
        at(60, 500, b"It carried 450") + at(130.1, 505, b"2", 7) + at(137, 500, b"people in all.")
    )
    note = at(60, 203, b"2", 6) + at(64, 200, b"Counted at the gate.", 9)
    assert "carried 450 people" in parsed(written(page + note)).text


def test_a_stacked_fraction_a_root_and_the_symbol_font():
    fraction = at(60, 600, b"Add 2") + at(94, 606, b"3", 8) + at(94, 595, b"4", 8)
    fraction += b"0.5 w 93 603.5 m 99.5 603.5 l S " + at(104, 600, b"cups.")
    root = at(60, 500, b"It is") + at(85, 500, b"\\326", font=b"S") + at(92, 500, b"x+1 or more.")
    root += b"91.6 511 m 112 511 l S "
    micro = at(60, 400, b"It is 5") + at(94, 400, b"m", font=b"S") + at(101, 400, b"m wide.")
    found = parsed(written(fraction + root + micro, shown="")).text.replace("µ", "μ")
    assert found.split("\n\n") == ["Add 2 3/4 cups.", "It is √(x+1) or more.", "It is 5 μm wide."]


def test_texs_slash_negates_the_sign_after_it():
    font = b"7 0 obj<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 8 0 R>>endobj\n"
    letters = b"1 beginbfchar <2F> <0338> endbfchar"
    font += b"8 0 obj<</Length %d>>stream\n%b\nendstream endobj" % (len(letters), letters)
    content = written(b"", objects=font, shown="So a /= 5 holds.").replace(b"/F 6 0", b"/F 7 0")
    assert parsed(content).text == "So a ≠ 5 holds."


def test_a_ruled_tables_cells_may_have_several_lines():
    risk = Paragraph("A gale may close the pier for days on end")
    rows = [("Risk", "Owner", "Cost"), (risk, "Ann Lee", "900"), ("Fog", "Bo Ng", "40")]
    found = parsed(flowed(Table(rows, 100, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])))
    assert found.text.split("\n\n") == [
        "Risk: A gale may close the pier for days on end; Owner: Ann Lee; Cost: 900",
        "Risk: Fog; Owner: Bo Ng; Cost: 40",
    ]
