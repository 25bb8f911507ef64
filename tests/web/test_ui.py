import mimetypes
import threading

import httpx2
import pytest

from memhooks.core.actor import Actor
from memhooks.web import ui
from tests.web.serving import local_page


@pytest.fixture
def http():
    with httpx2.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def url(store):
    with local_page(store) as (url, _):
        yield httpx2.URL(url)


def test_nothing_is_served_without_the_launchs_token(http, url, store):
    assert http.get(url).is_success
    assert http.get(str(url).rstrip("/"), follow_redirects=True).is_success
    for path in ("/", "/main.js", "/v1/memories", "/wrong/", "/wrong/v1/memories", "/é/"):
        assert http.get(url.join(path)).status_code == 401
    with local_page(store) as (second, _):
        assert http.get(httpx2.URL(second).join(url.path)).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused(http, url, store, headers):
    answer = http.post(url.join("v1/memories"), json={"text": "A note."}, headers=headers)
    assert answer.status_code == 403
    assert store.index().notes() == []


def test_the_page_may_load_only_its_own_files(http, url):
    assert "default-src 'none'" in http.get(url).headers["Content-Security-Policy"]
    assert http.get(f"{url}..%2Fui.py").status_code == 404


def test_the_browser_gets_a_link_that_works_once(http, store, monkeypatch, capsys):
    visits, servers, server_for = [], [], ui.server_for

    def browser(link):
        try:
            visits.extend([link, http.get(link), http.get(link)])
        finally:
            ready.wait()
            servers[0].should_exit = True

    def watched(app):
        servers.append(server_for(app))
        ready.set()
        return servers[0]

    ready = threading.Event()
    monkeypatch.setattr(ui.webbrowser, "open", browser)
    monkeypatch.setattr(ui, "server_for", watched)
    ui.open_page(Actor(store), branch="fix/a&b")
    link, first, second = visits
    printed = httpx2.URL(capsys.readouterr().out.split()[0])
    assert printed.host == "127.0.0.1"
    assert link.endswith("#card?branch=fix%2Fa%26b")
    assert printed.path.strip("/") not in link
    assert (first.headers["Location"], second.status_code) == (printed.path, 401)


def test_scripts_are_served_as_such_whatever_the_system_calls_them(http, store):
    mimetypes.add_type("text/plain", ".js")
    with local_page(store) as (url, _):
        sent = http.get(httpx2.URL(url).join("main.js"))
    assert sent.headers["content-type"].startswith("text/javascript")
