import base64
from xml.etree import ElementTree

import pytest
from lxml import html

from ctrlsum_plugin.evaluation.reports.plots import section_plots

MARKUP = '<script>alert("x")</script> & <b>bold</b>'


def plot_texts(address):
    svg = base64.b64decode(address.removeprefix("data:image/svg+xml;base64,"), validate=True)
    return set(ElementTree.fromstring(svg).itertext())


@pytest.fixture(autouse=True)
def files(write):
    write("refs", {"id": MARKUP, "text": [MARKUP, "Cats nap."], "summary": "Cats nap."})
    write("good", {"id": MARKUP, "indices": [1]})
    write("bad", {"id": MARKUP, "indices": [0]})


def test_text_tables_line_up_even_with_wide_characters(printed):
    report = printed("--references refs good 悪い方=bad --metrics rouge")
    assert report.splitlines()[:6] == [
        "== summary: 1 scored ==",
        "",
        "ROUGE F",
        "           ROUGE-1                 ROUGE-2                 ROUGE-L",
        "  good     100.00 ±0.00            100.00 ±0.00            100.00 ±0.00",
        "  悪い方     0.00 ±0.00 p=1.0000     0.00 ±0.00 p=1.0000     0.00 ±0.00 p=1.0000",
    ]
    assert "p is against good" in report and "signature: ctrlsum:" in report


@pytest.mark.usefixtures("multitask_folder")
def test_proxies_are_named_as_such_beside_the_references(printed):
    proxies = printed("--data multi it=multi/test.jsonl").partition("== consistency proxies ==")[2]
    assert "(references)   75.00" in proxies and "run on headline" in proxies


@pytest.mark.filterwarnings("error::UserWarning")
def test_html_is_self_contained_and_keeps_user_text_as_text(printed):
    name = r"_<i>$\x$ 猫"
    page = html.fromstring(
        printed(["--references", "refs", "good", f"{name}=bad", "--format=html"])
    )
    assert not page.xpath("//script | //b | //i | //link")
    assert page.xpath("//h3/text()") == [f"Document {MARKUP}"]
    assert page.xpath("//dd/text()") == ["Cats nap.", "Cats nap.", MARKUP]
    assert page.xpath("(//table)[1]//tbody/tr/*/text()") == [
        *["good", *["100.00"] * 3],
        *[name, *["0.00"] * 3],
    ]
    assert all(link.startswith("#") for link in page.xpath("//@href"))
    images = page.xpath("//@src")
    assert len(images) == 4
    assert all(name in plot_texts(address) for address in images)


def test_plots_keep_the_part_of_a_long_path_that_tells_systems_apart():
    paths = [f"experiments/december/{name}/generate-test.txt" for name in ("first", "second")]
    (plot,) = section_plots({path: {"summary": {"rouge1": 1.0}} for path in paths}, "summary")
    assert {"first/gene…-test.txt", "second/gen…-test.txt"} <= plot_texts(plot.address)
