"""A backbone is downloaded once, from a mock of the Hub, whatever befalls the download."""

import hashlib
import random
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from huggingface_hub import constants, file_download

from ctrlsum_plugin.backends import pretrained
from ctrlsum_plugin.backends.pretrained import fetch
from ctrlsum_plugin.core.errors import InputError

NAME, COMMIT = "some/backbone", "c" * 40
WEIGHTS = random.Random(0).randbytes(50_000)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        hub.requests.append((self.command, self.path.rpartition("/")[2], self.headers["Range"]))
        whole = hub.files.get(hub.requests[-1][1]) if self.path.startswith(f"/{NAME}/") else None
        if (refusal := hub.refusals.get(self.command)) and whole == WEIGHTS:
            self.refuse(*refusal.pop())
            return
        start = int((self.headers["Range"] or "0").removeprefix("bytes=").rstrip("-"))
        self.send_response(404 if whole is None else 206 if start else 200)
        if whole is None and hub.has_error_codes:
            lacks = "EntryNotFound" if self.path.startswith(f"/{NAME}/") else "RepoNotFound"
            self.send_header("X-Error-Code", lacks)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(whole or b"").hexdigest())
        if hub.sends_size:
            self.send_header("Content-Length", str(len(whole or b"") - start))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(hub.spoil(whole)[start:] if whole == WEIGHTS else whole)

    do_GET = do_HEAD

    def refuse(self, status, code=""):
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    server.requests, server.spoil, server.has_error_codes = [], bytes, True
    server.refusals, server.sends_size = {}, True
    server.files = {"config.json": b"{}", "tokenizer.json": b"[]", "model.safetensors": WEIGHTS}
    address = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1000)
    monkeypatch.setattr(file_download.time, "sleep", lambda _: None)
    monkeypatch.setattr(pretrained, "HF_HUB_CACHE", tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def downloaded():
    return (fetch(NAME) / "model.safetensors").read_bytes()


def test_a_log_gets_one_line_and_then_no_request_is_made(hub, capsys):
    assert downloaded() == WEIGHTS
    assert capsys.readouterr().err == f"ctrlsum: downloading {NAME}, once\n"
    hub.requests.clear()
    assert fetch(NAME) == fetch(NAME, COMMIT, weights=False)
    assert (hub.requests, capsys.readouterr().err) == ([], "")


def test_a_tokenizer_comes_without_the_weights(hub):
    folder = fetch(NAME, weights=False)
    assert sorted(path.name for path in folder.iterdir()) == ["config.json", "tokenizer.json"]
    assert downloaded() == WEIGHTS


def test_a_mirror_that_sends_a_bare_404_for_an_optional_file_will_do(hub):
    hub.has_error_codes = False
    assert downloaded() == WEIGHTS


def test_a_mirror_that_sends_no_size_will_do(hub):
    hub.sends_size = False
    assert downloaded() == WEIGHTS


@pytest.mark.parametrize("method", ["HEAD", "GET"])
@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_asked_again(hub, method, status):
    hub.refusals[method] = [(status,), (status,)]
    assert downloaded() == WEIGHTS
    assert hub.refusals[method] == []


@pytest.mark.parametrize("method", ["HEAD", "GET"])
def test_a_hub_that_stays_down_is_given_up_in_one_line(hub, method):
    hub.refusals[method] = [(503,)] * 20
    with pytest.raises(InputError, match=r"^cannot download [^\n]*503[^\n]*again$"):
        fetch(NAME)


def test_a_gated_model_is_called_gated(hub):
    hub.refusals["HEAD"] = [(401, "GatedRepo")]
    with pytest.raises(InputError, match=r"is a gated model; [^\n]*HF_TOKEN$"):
        fetch(NAME)


def test_a_broken_connection_goes_on_where_it_stopped(hub):
    cuts = [30_000]
    hub.spoil = lambda whole: whole[: cuts.pop()] if cuts else whole
    assert downloaded() == WEIGHTS
    assert hub.requests[-1] == ("GET", "model.safetensors", "bytes=30000-")


@pytest.mark.parametrize("spoil", [lambda whole: whole[::-1], lambda whole: whole[:30_000]])
def test_a_damaged_download_is_not_kept(hub, spoil):
    hub.spoil, hub.sends_size = spoil, False
    with pytest.raises(InputError, match="arrived damaged"):
        fetch(NAME)
    hub.spoil = bytes
    assert downloaded() == WEIGHTS


def test_shards_are_all_downloaded(hub):
    del hub.files["model.safetensors"]
    index = b'{"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}'
    shards = {"model.safetensors.index.json": index, "1.safetensors": b"1", "2.safetensors": b"2"}
    hub.files |= shards
    assert {path.name: path.read_bytes() for path in fetch(NAME).iterdir()} == hub.files


def test_what_the_hub_lacks_is_named(hub):
    with pytest.raises(InputError, match="'other/name' is neither a folder nor a model"):
        fetch("other/name")
    del hub.files["model.safetensors"]
    with pytest.raises(InputError, match=r"has no model\.safetensors; load it with transformers"):
        fetch(NAME)


def test_with_no_network_it_says_so_in_one_line(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(InputError, match=r"^cannot download [^\n]*check the network[^\n]*$"):
        fetch(NAME)
