"""The routes of a real server: its replies, its refusals, and what one request costs another."""

import gzip
import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from office_files import word
from serving.servers import served, until

from commands import ROOT, refusal, run, write_jsonl
from ctrlsum_plugin.serving.arguments import SummarizeArguments

pytestmark = pytest.mark.slow
ARTICLE = (ROOT / "examples/sample/article.txt").read_text(encoding="utf-8")
SECRET = "Zanzibar"
LONG = "The tide rose again. " * 10_000


def post(server, route="/summarize", **fields):
    return server.client.post(route, json=fields)


def test_files_get_the_commands_records_byte_for_byte(server, tmp_path):
    files = {
        "a.txt": ARTICLE.encode(),
        "b.md.gz": gzip.compress(b"# Tides\n\nThe tide \x1b rose. It fell again."),
        "c.docx": word("<w:p><w:r><w:t>The roof leaks.</w:t></w:r></w:p>"),
        "d.csv": "text\nCafés opened.\nShops closed.\n".encode(),
        "e.vtt": b"WEBVTT\n\n00:01.000 --> 00:03.000\n<v Ann>We meet in June.\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    paths = " ".join(str(tmp_path / name) for name in files)
    wanted = run(f"ctrlsum summarize --format jsonl --words 30 {paths}").out
    uploads = [("file", each) for each in files.items()]
    reply = server.client.post("/summarize", files=uploads, data={"words": "30"})
    assert reply.text == wanted.replace(f"{tmp_path}/", "") and wanted.count("\n") == 6


def test_clients_at_once_each_get_their_own_record(server):
    path = ROOT / "examples/sample/test.jsonl"
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    asked = [{"id": r["id"], "text": r["text"], "sentences": n} for n in (1, 2) for r in records]
    wanted = [run(f"ctrlsum summarize --format jsonl --sentences {n} {path}").out for n in (1, 2)]
    with ThreadPoolExecutor(16) as clients:
        replies = clients.map(lambda fields: post(server, **fields).text, asked)
        assert "".join(replies) == "".join(wanted)


def test_a_check_gets_the_commands_record(server, tmp_path):
    summary = "# Saltwick stays dry\n\n- The marsh cost 5 million pounds."
    source = write_jsonl(tmp_path / "s.jsonl", [{"text": ARTICLE}])
    wanted = run(f"ctrlsum check --format jsonl --sources {source} -", summary).out
    reply = post(server, "/check", text=ARTICLE, summary=summary)
    assert reply.text == wanted
    assert reply.json()["support"]["summary"][0]["missing"] == ["5 million"]


def test_the_description_has_the_keywords_of_summarize(server):
    routes = server.client.get("/openapi.json").json()["paths"]
    assert routes.keys() == {"/summarize", "/check", "/health"}
    for kind in routes["/summarize"]["post"]["requestBody"]["content"].values():
        assert {"text", "control", "words", "about"} <= kind["schema"]["properties"].keys()


JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
CUT = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\nThe tide'


@pytest.mark.parametrize(
    ("request_", "status", "message"),
    [
        ({"content": b'{"text": ', "headers": JSON}, 400, "not valid JSON"),
        ({"content": b"[" * 100_000, "headers": JSON}, 400, "not valid JSON"),
        ({"content": CUT, "headers": FORM}, 400, "cut short"),
        ({"content": b"text=a"}, 415, "send JSON"),
        ({"json": {}}, 400, "give either"),
        ({"json": {"text": 7}}, 400, "must be a string"),
        ({"json": {"path": "README.md"}}, 400, "unknown field 'path'"),
        ({"json": {"text": "A.", "model": str(ROOT / "ctrlsum_plugin/bundled")}}, 400, "no such"),
        ({"json": {"text": "A.", "sentences": 0}}, 400, "1 or more"),
        ({"json": {"text": "A.", "sentences": True}}, 400, "valid integer"),
        ({"json": {"text": "A.", "beam": 10**6}}, 400, "less than"),
        ({"json": {"documents": ["A."] * 1001}}, 400, "1,000 documents"),
        ({"json": {"documents": ["A."], "id": "a"}}, 400, "only with `text`"),
        ({"files": [("text", (None, "A.")), ("text", (None, "B."))]}, 400, "'text' twice"),
        ({"files": {"file": ("a.doc", b"x")}}, 400, "a.doc: cannot read a .doc file"),
        ({"files": {"file": ("a.docx", b"PK")}}, 400, "a.docx"),
        ({"content": b" " * 1_000_001, "headers": JSON}, 413, "limit of 1 MB"),
        ({"content": iter([b" " * 600_000] * 2), "headers": JSON}, 413, "limit of 1 MB"),
        ({"json": {"text": "A."}, "headers": {"Host": "site.test"}}, 403, "only to localhost"),
        ({"json": {"text": "A."}, "headers": {"Host": "127.0.0.1.site.test"}}, 403, "localhost"),
        ({"json": {"text": "A."}, "headers": {"Origin": "http://localhost:1"}}, 403, "site"),
        ({"json": {"text": "A."}, "headers": {"Origin": "null"}}, 403, "another site"),
    ],
)
def test_a_bad_request_gets_one_line(server, request_, status, message):
    reply = server.client.post("/summarize", **request_)
    assert reply.status_code == status
    assert message in reply.json()["error"] and "\n" not in reply.json()["error"]


# The fields left out would have a model downloaded.
FIELDS = sorted(SummarizeArguments.model_fields.keys() - {"about", "minutes", "together"})
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from("\0 \ud800a.")


@given(st.dictionaries(st.sampled_from(FIELDS), SCALARS | st.lists(SCALARS), max_size=2))
def test_no_values_are_the_servers_fault(server, fields):
    body = json.dumps({"text": "The tide rose."} | fields)
    assert server.client.post("/summarize", content=body, headers=JSON).status_code in (200, 400)


def test_a_large_upload_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.client.base_url.port)) as link:
        link.sendall(b"POST /summarize HTTP/1.1\r\nHost: localhost\r\n")
        link.sendall(b"Content-Length: 2000000\r\nExpect: 100-continue\r\n\r\n")
        assert link.recv(12) == b"HTTP/1.1 413"


def test_a_files_name_opens_nothing_and_warnings_go_only_to_the_sender(server):
    name = str(ROOT / "examples/sample/article.txt")
    record = server.client.post("/summarize", files={"file": (name, b"Mine.")}).json()
    assert (record["id"], record["summary"]) == ("article.txt", ["Mine."])
    upload = {
        "file": (f"{SECRET}.txt", "Мост закрыт до конца недели, сказал мэр.".encode("cp1251"))
    }
    for _ in range(2):
        reply = server.client.post("/check", files=upload, data={"summary": SECRET})
        assert f"{SECRET}.txt: read as" in json.loads(reply.headers["Ctrlsum-Warnings"])[0]
    assert "<html" in server.client.post("/page/check", files=upload, data={"summary": "A."}).text
    assert SECRET not in server.log.read_text()


def waiting(server):
    return server.client.get("/health").json()["models"][0]["waiting"]


def test_a_document_that_fails_or_kills_its_worker_costs_its_batch_nothing(server, tmp_path):
    names = ["a", "fail", "b", "die", "c"]
    with ThreadPoolExecutor(6) as clients:
        clients.submit(post, server, id=f"wait:{tmp_path}", text="A.")
        until((tmp_path / "started").exists)
        replies = [clients.submit(post, server, id=n, text=f"{SECRET} {n}.") for n in names]
        until(lambda: waiting(server) == len(names))
        (tmp_path / "go").touch()
    assert [reply.result().status_code for reply in replies] == [200, 500, 200, 500, 200]
    for name, reply in list(zip(names, replies, strict=True))[::2]:
        assert reply.result().json()["summary"] == [f"{SECRET} {name}."]
    assert "KeyError" in server.log.read_text() and SECRET not in server.log.read_text()


def test_long_work_holds_up_no_short_request_and_ends_when_its_client_leaves(server, tmp_path):
    body = json.dumps({"id": f"wait:{tmp_path}", "text": LONG})
    with socket.create_connection(("127.0.0.1", server.client.base_url.port)) as link:
        head = "POST /summarize HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        link.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        until((tmp_path / "started").exists)
        assert post(server, text="The tide fell.").json()["summary"] == ["The tide fell."]
    until(lambda: not psutil.pid_exists(int((tmp_path / "pid").read_text())))


def slow_upload(server, folder, size=0):
    return server.client.post("/summarize", files={"file": f"{' ' * size}wait:{folder}".encode()})


def test_files_that_are_slow_to_read_hold_up_no_small_one(server, tmp_path):
    with ThreadPoolExecutor(9) as clients:
        replies = [clients.submit(slow_upload, server, tmp_path, 40_000) for _ in range(9)]
        until(lambda: len(list(tmp_path.iterdir())) == 8)
        small = server.client.post("/summarize", files={"file": b"The tide rose."})
        (tmp_path / "go").touch()
    assert {reply.status_code for reply in (small, *(each.result() for each in replies))} == {200}


def test_sigterm_lets_work_in_hand_finish_and_leaves_no_process(tmp_path):
    with served(tmp_path) as server, ThreadPoolExecutor(3) as clients:
        replies = [clients.submit(post, server, id=f"wait:{tmp_path}", text="In hand.")]
        until((tmp_path / "started").exists)
        replies.append(clients.submit(post, server, text="In the queue."))
        until(lambda: waiting(server))
        worker = int((tmp_path / "pid").read_text())
        replies.append(clients.submit(slow_upload, server, tmp_path))
        until(lambda: list(tmp_path.glob("reader-*")))
        reader = int(next(tmp_path.glob("reader-*")).name.removeprefix("reader-"))
        # As a service manager sends it.
        for pid in (server.process.pid, worker, reader):
            os.kill(pid, signal.SIGTERM)

        def is_closed():
            with socket.socket() as link:
                return link.connect_ex(("127.0.0.1", server.client.base_url.port))

        until(is_closed)
        (tmp_path / "go").touch()
        summaries = [reply.result().json()["summary"] for reply in replies]
        assert summaries == [["In hand."], ["In the queue."], [f"wait:{tmp_path}"]]
        assert server.process.wait(300) == 0
    assert not psutil.pid_exists(worker)
    assert server.log.read_text() == "ctrlsum: downloading a/b, once\n"


def test_a_port_in_use_is_named(server):
    assert "choose another" in refusal(f"ctrlsum serve --port {server.client.base_url.port}")
