"""Time and memory of each document reader, on one text and on ten times as much."""

import html
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.bench import PROGRAMS, Bench, Rows
from ctrlsum_plugin.core.document import joined

_PAGES = 300
_PARAGRAPHS_A_PAGE = 6
_PARAGRAPH_CHARACTERS = 500

Pages = list[list[str]]


def reading(bench: Bench) -> Rows:
    """Each page has a heading and 3,000 characters of prose."""
    pieces = (
        piece.capitalize().replace("`", "'").strip(" .") + "."
        for record in bench.records("train")
        for piece in textwrap.wrap(joined(record["text"]), _PARAGRAPH_CHARACTERS)[:-1]
    )
    pages = [[next(pieces) for _ in range(_PARAGRAPHS_A_PAGE)] for _ in range(_PAGES)]
    for suffix, write in _WRITERS.items():
        runs = []
        for count in (1, _PAGES // 10, _PAGES):
            write(pages[:count], bench.workdir / f"pages-{count}{suffix}")
        for count in (_PAGES // 10, _PAGES):
            files = f"pages-1{suffix} pages-{count}{suffix}"
            runs.append(bench.run(f"python {PROGRAMS}/timed_read.py {files}"))
        small, large = runs
        yield {
            "format": suffix,
            f"CPU seconds for {_PAGES // 10} pages": small.number(r"seconds (\S+)"),
            f"for {_PAGES}": large.number(r"seconds (\S+)"),
            "peak MB": int(small.number(r"megabytes (\d+)")),
            "MB at ten times": int(large.number(r"megabytes (\d+)")),
            "characters read": int(large.number(r"characters (\d+)")),
        }


def _marked_up(
    heading: str, paragraph: Callable[[str], str] = str, opening: str = ""
) -> Callable[[Pages, Path], object]:
    def parts(pages: Pages) -> Iterator[str]:
        for number, page in enumerate(pages):
            yield heading.format(f"Part {number}")
            yield from map(paragraph, page)

    return lambda pages, path: path.write_text(opening + "\n\n".join(parts(pages)), "utf-8")


def _subtitles(pages: Pages, path: Path) -> None:
    lines = (line for page in pages for text in page for line in textwrap.wrap(text, 70))
    times = "{0:02}:{1:02}:{2:02},000 --> {0:02}:{1:02}:{2:02},900".format
    cues = (
        f"{n}\n{times(n // 3600, n // 60 % 60, n % 60)}\n{line}" for n, line in enumerate(lines)
    )
    path.write_text("\n\n".join(cues), "utf-8")


def _word(pages: Pages, path: Path) -> None:
    import docx

    file = docx.Document()
    for number, page in enumerate(pages):
        file.add_heading(f"Part {number}")
        for text in page:
            file.add_paragraph(text)
    file.save(str(path))


def _pdf(pages: Pages, path: Path) -> None:
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(str(path))
    for number, page in enumerate(pages):
        canvas.setFont("Times-Bold", 14)
        canvas.drawString(70, 740, f"Part {number}")
        lines = canvas.beginText(70, 710)
        lines.setFont("Times-Roman", 11)
        lines.textLines([line for text in page for line in (*textwrap.wrap(text, 90), "")])
        canvas.drawText(lines)
        canvas.drawString(300, 40, str(number + 1))
        canvas.showPage()
    canvas.save()


_WRITERS: dict[str, Callable[[Pages, Path], object]] = {
    ".txt": _marked_up("{}", textwrap.fill),
    ".md": _marked_up("# {}"),
    ".rst": _marked_up("{}\n=========="),
    ".html": _marked_up("<h2>{}</h2>", lambda text: f"<p>{html.escape(text)}</p>", "<article>"),
    ".docx": _word,
    ".pdf": _pdf,
    ".srt": _subtitles,
}
