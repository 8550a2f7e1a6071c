import pytest

from heimdall.memory.store import open_store


@pytest.fixture
def db():
    """A new `memory.db` in the working folder."""
    with open_store("memory.db", create=True) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        yield connection
