import pytest
from serving.servers import served


@pytest.fixture(scope="session")
def server(tmp_path_factory, entailer, cache):
    with served(tmp_path_factory.mktemp("server"), "--max-upload", 1) as started:
        yield started
