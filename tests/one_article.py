"""One model-written article, and programs that save it in each format."""

import io
import textwrap

TITLE = "The last ferry"
SECTIONS = {
    "The crossing": [
        "The old ferry made its last crossing on Monday, and half the town came down to the quay "
        "to see it go. A bridge will carry the traffic from now on. Dr. Alder, who chairs the "
        "harbour board, called it a well-earned rest for a boat that was built in 1961.",
        "The captain, who has worked the route for thirty years, said that he would miss the gulls "
        "more than the passengers. He plans to keep bees on the hill above the village, where his "
        "sister has an orchard and a shed that nobody uses.",
    ],
    "What comes next": [
        "The council will sell the boat in the spring. Two museums have asked about it, and so has "
        "a man who wants to moor it in a canal and serve dinners on the car deck. The price is not "
        "expected to pass 40,000 pounds.",
        "Traders on the quay fear that drivers will no longer stop. The baker has already cut her "
        "hours, but the owner of the chandlery thinks that walkers will come in their place, since "
        "the bridge has a footpath on its seaward side.",
    ],
}
PARAGRAPHS = [paragraph for paragraphs in SECTIONS.values() for paragraph in paragraphs]


def parts(title, heading, paragraph):
    yield title(TITLE)
    for name, paragraphs in SECTIONS.items():
        yield heading(name)
        yield from map(paragraph, paragraphs)


def as_text():
    return "\n\n".join(
        parts(str, str, lambda text: textwrap.fill(text, 70, break_on_hyphens=False))
    )


def as_markdown():
    return "\n\n".join(parts("# {}".format, "## {}".format, str))


def as_rst():
    return "\n\n".join(parts(f"{{}}\n{'=' * 20}".format, f"{{}}\n{'-' * 20}".format, str))


def as_page():
    body = "".join(parts("<h1>{}</h1>".format, "<h2>{}</h2>".format, "<p>{}</p>".format))
    return f"<html><body><nav><a href='/'>Home</a></nav><article>{body}</article></body></html>"


def as_word():
    import docx

    file = docx.Document()
    list(parts(lambda text: file.add_heading(text, 0), file.add_heading, file.add_paragraph))
    return saved(file)


def saved(word_file):
    content = io.BytesIO()
    word_file.save(content)
    return content.getvalue()


def as_pdf(columns=1):
    """On pages so small that paragraphs run over their ends, with a running head and numbers."""
    from reportlab.lib.styles import getSampleStyleSheet
    from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph

    def margins(canvas, template):
        canvas.setFont("Helvetica", 8)
        canvas.drawString(36, 205, "Harbour News, spring issue")
        canvas.drawString(190, 10, str(template.page))

    width, content, styles = 340 / columns, io.BytesIO(), getSampleStyleSheet()
    frames = [Frame(30 + n * width, 35, width, 150) for n in range(columns)]
    template = BaseDocTemplate(
        content, pagesize=(400, 220), pageTemplates=[PageTemplate(frames=frames, onPage=margins)]
    )
    named = ("Title", "Heading2", "BodyText")
    template.build(list(parts(*(lambda text, n=n: Paragraph(text, styles[n]) for n in named))))
    return content.getvalue()


def drawn(*pages, **options):
    """A PDF of pages that are each a list of (x, y from the top, text[, size[, font]])."""
    from reportlab.pdfgen.canvas import Canvas

    content = io.BytesIO()
    canvas = Canvas(content, pagesize=(600, 800), **options)
    for page in pages:
        for x, y, text, *style in page:
            size, font = [*style, *(10, "Times-Roman")[len(style) :]]
            canvas.setFont(font, size)
            canvas.drawString(x, 800 - y, text)
        canvas.showPage()
    canvas.save()
    return content.getvalue()
