import pytest

from memhooks.base import endpoint
from memhooks.base.config import load_config
from tests.llm_server import serving


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_endpoint_on_loopback_is_called_past_the_proxy(home, monkeypatch, host):
    for name in ("no_proxy", "NO_PROXY", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    with serving(home, b"proxy") as proxied:
        monkeypatch.setenv("HTTP_PROXY", load_config(home).llm_url.removesuffix("/v1"))
        with serving(home, b"direct"):
            url = load_config(home).llm_url.replace("127.0.0.1", host)
            assert endpoint.post(url, "", {}, 5, 100) == b"direct"
    assert proxied == []
