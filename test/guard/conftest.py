import pytest

from support.memory_roots import make_root


@pytest.fixture
def claude(home):
    return make_root(home, "claude")


@pytest.fixture
def qwen(home):
    return make_root(home, "qwen")


@pytest.fixture(params=["claude", "qwen"])
def root(request, home):
    return make_root(home, request.param)
