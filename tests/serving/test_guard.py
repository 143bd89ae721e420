"""The rules for other addresses and for a full queue, in this process and with no socket."""

import pytest
from markdown_it import MarkdownIt
from starlette.testclient import TestClient

from ctrlsum_plugin import Document, Summary
from ctrlsum_plugin.cli.serve import token_for
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.serving.app import create_app
from ctrlsum_plugin.serving.markdown import markdown
from ctrlsum_plugin.serving.pool import Pool
from ctrlsum_plugin.serving.worker import ModelSpec

TOKEN = "0123456789abcdef"


def client(address, token=""):
    full = Pool(ModelSpec("selector"), max_waiting=0)
    return TestClient(create_app({"selector": full}, full, token, 10**6), f"http://{address}")


def test_another_address_gets_a_token_and_a_weak_one_is_refused():
    assert token_for("127.0.0.1", "") == token_for("::1", "") == ""
    assert token_for("127.0.0.1", TOKEN) == token_for("0.0.0.0", TOKEN) == TOKEN
    made = {token_for(host, "") for host in ("0.0.0.0", "::", "192.0.2.7")}
    assert len(made) == 3 and min(map(len, made)) >= 16
    with pytest.raises(InputError, match="at least 16"):
        token_for("0.0.0.0", "secret")


def test_with_a_token_only_the_empty_page_is_open():
    remote, known = client("office.test", TOKEN), {"Authorization": f"Bearer {TOKEN}"}
    assert remote.get("/").status_code == 200 and TOKEN not in remote.get("/").text
    for route in ("/health", "/openapi.json", "/summarize", "/check", "/page/summarize"):
        for wrong in ("", "Bearer ", f"Bearer {TOKEN}x", f"Basic {TOKEN}"):
            assert remote.post(route, headers={"Authorization": wrong}).status_code == 401
    assert remote.get("/health", headers=known).status_code == 200
    for origin, status in {"https://office.test": 200, "https://site.test": 403}.items():
        assert remote.get("/health", headers=known | {"Origin": origin}).status_code == status


def test_without_one_another_address_answers_nobody():
    assert client("192.0.2.7").get("/health", headers={"Host": "localhost"}).status_code == 403


def test_a_full_queue_says_when_to_try_again():
    reply = client("localhost").post("/summarize", json={"text": "The tide rose."})
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")


def test_markdown_keeps_text_as_text_and_a_weak_claims_warning():
    lines = ["1. <b>*A*</b> &amp; `b`", "- ![c](d.png) ~~e~~ \\", "# _f_\n\n> g", "+ 2) h"]
    weak = {"score": 0.2, "offsets": [], "missing": ["<i>"]}
    support = {"summary": [weak | {"score": 0.9, "missing": []}] * 3 + [weak]}
    results = [(Document("[a](b) #", "", {}, ""), Summary(lines, support=support))]
    tokens = MarkdownIt("commonmark").enable("strikethrough").parse("".join(markdown(results)))
    shown = ["".join(part.content for part in t.children) for t in tokens if t.type == "inline"]
    flag = " (Weak: support 0.20; not in the source: <i>)"
    assert shown == ["[a](b) #", *lines[:2], "# _f_ > g", lines[3] + flag]
    kinds = {part.type for token in tokens for part in token.children or ()}
    assert kinds == {"text", "strong_open", "strong_close"}
