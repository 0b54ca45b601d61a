import os

import pytest
from helpers import write
from werkzeug.test import Client
from werkzeug.wrappers import Request, Response

from arena.web import cache


@pytest.fixture
def get(tmp_path, monkeypatch):
    """Return a function that gets a page, whose text is its render count and its cookie."""
    requests = []

    @Request.application
    def application(request):
        requests.append(request)
        return Response(f"{len(requests)} {request.headers.get('Cookie')}")

    for name in ("config.yaml", "site/site.sqlite", "site/work/board"):
        write(tmp_path / name, "")
    monkeypatch.setattr(cache.time, "time", lambda: 7.0)
    client = Client(cache.cache_pages(application, cache.Cache(), tmp_path), use_cookies=False)

    def get_page(path="/", cookie="a"):
        return client.get(path, environ_overrides={"HTTP_COOKIE": cookie}).text

    return get_page


def test_only_the_ladder_page_is_cached_and_separately_for_each_cookie(get):
    assert [get(), get(), get(cookie="b"), get()] == ["1 a", "1 a", "2 b", "1 a"]
    assert [get("/me"), get("/me")] == ["3 a", "4 a"]


def test_a_cached_page_is_rendered_again_after_any_change_and_after_a_second(
    get, tmp_path, monkeypatch
):
    get()
    for number, name in enumerate(("config.yaml", "site/site.sqlite", "site/work"), start=2):
        os.utime(tmp_path / name, (1, 1))
        assert get() == get() == f"{number} a"
    monkeypatch.setattr(cache.time, "time", lambda: 8.0)
    assert get() == "5 a"
