"""Opens pages in a real browser.

A test module takes the fixtures with `browser, visit = pages.browser, pages.visit`.
"""

import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from arena.runs import output_files

DESKTOP, PHONE, SIDEWAYS = (1440, 900), (390, 844), (844, 390)
on_every_screen = pytest.mark.parametrize(
    "screen",
    [DESKTOP, PHONE, pytest.param(SIDEWAYS, marks=pytest.mark.slow)],
    ids=["desktop", "phone", "sideways"],
)
_CHROMIUM_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync "
    "--disable-component-update"
)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_CHROMIUM_FLAGS.split()
        )


@pytest.fixture
def visit(browser):
    """Return a function that opens a file in the browser.

    The test fails on any error, dialog or request, and on sideways scrolling. `before` is a script
    that runs ahead of the page's own. A test's pages share their storage.
    """
    problems = []
    context = browser.new_context()
    context.set_default_timeout(15_000)

    def open_page(path, fragment="", screen=DESKTOP, before=""):
        page = context.new_page()
        width, height = screen
        page.set_viewport_size({"width": width, "height": height})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: problems.append(what))
        page.on("request", lambda r: r.url.startswith(path.as_uri()) or problems.append(r.url))
        if before:
            page.add_init_script(before)
        page.goto(path.as_uri() + fragment)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_page
    context.close()
    assert problems == []


def cells(page, selector):
    return page.eval_on_selector_all(
        selector, "rs => rs.map(r => [...r.cells].map(c => c.innerText))"
    )


def cards(page, selector):
    """Return the cards under `selector` by their protocol names. A face-down card is None."""
    return page.eval_on_selector_all(f"{selector} .card", "cs => cs.map(c => c.dataset.card)")


def hand(page, side):
    return cards(page, f".seat.{side}")


def in_sight(locator):
    """Tell whether the whole element is on the screen, with nothing covering its middle."""
    return locator.evaluate(
        """element => {
            const { left, top, right, bottom } = element.getBoundingClientRect();
            const inside = Math.min(left, top, innerWidth - right, innerHeight - bottom) > -1;
            const uppermost = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
            return inside && element.contains(uppermost);
        }"""
    )


def unfinished(run, kept, folder):
    """Write the run's page as it stood after `kept` games, and return its path."""
    shutil.copy(run.folder / "run.sqlite", folder)
    with closing(sqlite3.connect(folder / "run.sqlite")) as database, database:
        database.execute("DELETE FROM games WHERE id > ?", [kept])
    output_files.write_all(folder)
    return folder / "report.html"
