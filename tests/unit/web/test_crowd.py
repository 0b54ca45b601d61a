import os

import pytest
from helpers import write
from werkzeug.test import Client
from werkzeug.wrappers import Request, Response

from arena.web import cache


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """Gives how many pages had been made when this one was, and for which cookie."""
    made = []

    @Request.application
    def application(request):
        made.append(request)
        return Response(f"{len(made)} {request.headers.get('Cookie')}")

    for name in ("config.yaml", "site/site.sqlite", "site/work/board"):
        write(tmp_path / name, "")
    monkeypatch.setattr(cache.time, "time", lambda: 7.0)
    client = Client(cache.cache_pages(application, cache.Cache(), tmp_path), use_cookies=False)

    def asked(path="/", cookie="a"):
        return client.get(path, environ_overrides={"HTTP_COOKIE": cookie}).text

    return asked


def test_only_the_ladder_is_kept_and_for_nobody_else(ask):
    assert [ask(), ask(), ask(cookie="b"), ask()] == ["1 a", "1 a", "2 b", "1 a"]
    assert [ask("/me"), ask("/me")] == ["3 a", "4 a"]


def test_it_is_made_again_after_any_change_and_after_a_second(ask, tmp_path, monkeypatch):
    ask()
    for number, name in enumerate(("config.yaml", "site/site.sqlite", "site/work"), start=2):
        os.utime(tmp_path / name, (1, 1))
        assert ask() == ask() == f"{number} a"
    monkeypatch.setattr(cache.time, "time", lambda: 8.0)
    assert ask() == "5 a"
