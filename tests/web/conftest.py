from contextlib import ExitStack

import httpx2
import pytest

from memhooks.core import tokens
from memhooks.web.app import listen
from memhooks.web.server import make_server
from tests.web.serving import running


@pytest.fixture
def server(home):
    with running(make_server(home), listen("127.0.0.1", 0)) as url:
        yield url


@pytest.fixture
def client(store, server):
    """Makes a user's token and returns an HTTP client that carries it."""
    with ExitStack() as clients:

        def make(user, **options):
            headers = {"Authorization": f"Bearer {tokens.issue(store, user, **options)[0]}"}
            made = httpx2.Client(base_url=f"{server}/v1", headers=headers, trust_env=False)
            return clients.enter_context(made)

        yield make
