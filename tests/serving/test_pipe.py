"""On an open pipe, `ctrlsum summarize` answers each record before it gets the next."""

import json
import select
import subprocess
import sys
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.slow
COMMAND = [sys.executable, "-m", "ctrlsum_plugin", "summarize"]


@contextmanager
def started(*flags):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *flags], bufsize=0, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def next_line(stream):
    assert select.select([stream], [], [], 60)[0], "no answer while the pipe is open"
    return stream.readline().decode()


def test_json_lines_are_answered_one_by_one_whatever_their_pieces():
    with started("--format", "jsonl", "--keep-going") as process:
        # The second record is cut inside a character.
        process.stdin.write(b'{"text": "The bridge closed."}\r\n{"id": "b", "text": "Caf\xc3')
        assert json.loads(next_line(process.stdout))["summary"] == ["The bridge closed."]
        process.stdin.write(b'\xa9s are open."}\n\n')
        assert json.loads(next_line(process.stdout))["summary"] == ["Cafés are open."]
        process.stdin.write(b'{"text": \n')
        assert "-:4: not valid JSON" in next_line(process.stderr)
        process.stdin.write(b'{"text": "Repairs start in May."}\n')
        assert json.loads(next_line(process.stdout))["id"] == "3"
        process.stdin.close()
        assert process.wait(60) == 1


def test_a_bad_first_record_holds_up_nothing():
    with started("--format", "jsonl", "--keep-going") as process:
        process.stdin.write(b'{"text": \n{"text": "The bridge closed."}\n')
        assert json.loads(next_line(process.stdout))["id"] == "1"


def test_a_tables_rows_are_too_and_a_bad_one_ends_the_command_at_once():
    with started() as process:
        process.stdin.write(b"id,text\na,The bridge closed.\n")
        assert next_line(process.stdout) + next_line(process.stdout) == (
            "==> a <==\nThe bridge closed.\n"
        )
        process.stdin.write(b"b,Too,many,cells\n")
        assert process.wait(60) == 1
        assert "4 cell(s)" in next_line(process.stderr)


def test_prose_is_one_document_however_slowly_it_comes():
    with started() as process:
        process.stdin.write(b"The bridge closed.\n\n")
        assert not select.select([process.stdout], [], [], 1.5)[0]
        out, _ = process.communicate(b"Repairs start in May.\n", 60)
        assert out == b"The bridge closed.\nRepairs start in May.\n"
