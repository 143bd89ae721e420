from pathlib import Path

import pytest

import ctrlsum_plugin
from ctrlsum_plugin import InputError
from ctrlsum_plugin.cli.main import main
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.readers.columns import parse_columns
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warn_once.cache_clear()


@pytest.fixture(scope="session")
def save():
    def save(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def read(save):
    """Each document as a dict of its fields. The file is saved first, if there is content."""

    def read(name, content=None, columns=None):
        path = Path(name) if content is None else save(name, content)
        documents = read_corpus(CorpusFile(path, parse_columns(columns)))
        return [{"id": each.id, "text": each.text, **each.references} for each in documents]

    return read


@pytest.fixture(scope="session")
def refusal(read):
    """The one line with which the reader gives up."""

    def refusal(*arguments):
        with pytest.raises(InputError) as error:
            read(*arguments)
        assert "\n" not in str(error.value)
        return str(error.value)

    return refusal


@pytest.fixture
def ctrlsum(capsys):
    """Run a command in this process, and return what it prints."""

    def ctrlsum(arguments):
        main(arguments.split())
        return capsys.readouterr().out

    return ctrlsum


@pytest.fixture(scope="session")
def document(save):
    """The one document in a file, as a Python program gets it."""

    def document(name, content):
        [found] = ctrlsum_plugin.read(save(name, content))
        return found

    return document
