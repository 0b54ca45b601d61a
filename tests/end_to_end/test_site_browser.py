"""The site as entrants and organisers use it, in Chromium."""

import zipfile
from datetime import timedelta

import pages
import pytest
from helpers import cli, needs, write
from pages import DESKTOP, PHONE, in_sight
from playwright.sync_api import expect
from sites import QUICK, Guest, Site, good_bot

from arena.common import times

browser = pages.browser
pytestmark = [pytest.mark.slow, needs("chromium")]
expect.set_options(timeout=90_000)


@pytest.fixture
def tab(browser):
    """Return a function that opens a page for a new person.

    Any error, dialog or request to another host fails the test.
    """
    problems, contexts = [], []

    def open_page(url, screen=DESKTOP, **options):
        size = dict(zip(("width", "height"), screen, strict=True))
        touch = {"is_mobile": screen == PHONE, "has_touch": screen == PHONE}
        contexts.append(browser.new_context(viewport=size, **touch, **options))
        page = contexts[-1].new_page()
        for event in ("pageerror", "dialog"):
            page.on(event, lambda what: problems.append(what))
        page.on("console", lambda m: "Failed to load" in m.text or problems.append(m.text))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or problems.append(r.url))
        page.goto(url)
        if options.get("java_script_enabled", True):
            page.evaluate("window.neverReloaded = true")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


def upload(page, *paths):
    page.set_input_files("#files", paths)
    page.get_by_role("button", name="Upload").click()


def fits(page):
    """Tell whether the page fits the screen's width.

    This waits first, since a click on a link returns before the new page has its style.
    """
    page.wait_for_load_state()
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_pages_follow_an_entrant_from_a_broken_bot_to_the_ladder_with_no_reload(
    home, sandboxed, tab, screen
):
    with Site("cup") as site:
        ladder, own = tab(site.url, screen), tab(site.link("Zoë <b>"), screen)
        assert own.url == f"{site.url}/me"
        expect(ladder.locator("#run")).to_contain_text("No bot is playing yet")
        assert in_sight(own.get_by_role("button", name="Upload"))

        upload(own, write("my bot (1).py", good_bot(before="return view.legl[0]")))
        failure = own.locator(".failure")
        expect(failure).to_contain_text("It failed at: whole games")
        expect(failure).to_contain_text("has no attribute 'legl'")
        expect(own.locator("#allowance")).to_contain_text("You have 5 uploads left")
        assert fits(own)

        with own.expect_download() as starter:
            own.get_by_role("link", name="Python").click()
        zipfile.ZipFile(starter.value.path()).extractall()
        upload(own, *sorted((home / "mybot").iterdir()))
        expect(ladder.locator("#standings")).to_contain_text("Zoë <b>")
        expect(own.locator("#latest")).to_contain_text("is on the ladder")
        expect(own.locator(".standing")).to_contain_text("after 12 games")
        expect(ladder.locator("#tally")).to_contain_text("12 games played")
        assert [row[1] for row in pages.cells(own, "#uploads tbody tr")] == ["playing", "failed"]

        front = own.context.new_page()
        front.goto(site.url)
        colours = front.locator("#standings tbody th").evaluate_all(
            "cells => cells.map(cell => getComputedStyle(cell).backgroundColor)"
        )
        assert colours.count("rgb(217, 242, 232)") == 1
        front.close()
        ladder.get_by_role("button", name="Bot", exact=True).click()
        site.guest("Abe").upload_and_wait(good_bot("abe"))
        expect(ladder.locator("#standings tbody th").first).to_contain_text("Abe")
        assert all(page.evaluate("neverReloaded") and fits(page) for page in (own, ladder))

        ladder.get_by_role("link", name="Zoë <b>").click()
        ladder.locator(".list a").first.click()
        expect(ladder.locator("#viewer .seat.south .card")).to_have_count(13)
        assert fits(ladder)
        site.wait_for_games("Abe")
        with own.expect_download() as feedback:
            own.get_by_role("link", name="The feedback folder").click()
        zipfile.ZipFile(feedback.value.path()).extractall()
    assert "Zoë <b>" in cli("replay", "feedback", 1).stdout
    expect(ladder.locator("#stale")).to_be_hidden()
    expect(own.locator("#stale")).to_contain_text("does not answer")
    assert "CSV files all agree" in cli("verify", site.ladder).stdout


def test_refusals_are_read_on_the_page_also_with_no_script(home, sandboxed, tab):
    with Site("cup", QUICK + "upload_mb: 1\nsubmissions_per_day: 1\n") as site:
        link, large = site.link("Ann"), write("large.zip", bytes(3 << 20))
        for script in (True, False):
            page = tab(link, java_script_enabled=script)
            upload(page, large)
            expect(page.locator("body")).to_contain_text("exceeds the limit of 1 MB")
        page.goto(f"{site.url}/me")
        upload(page, write("bot.py", good_bot()))
        expect(page.locator("#latest")).to_contain_text("Upload 1.")
        page = tab(link)
        upload(page, write("bot.py", good_bot("again")))
        expect(page.locator("#answer")).to_contain_text("your 1 upload in 24 hours")


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_an_organiser_extends_withdraws_and_plays_the_final(home, sandboxed, tab, screen):
    def set_deadline(**when):
        deadline = times.to_text(times.now() + timedelta(**when))
        site.configure(f"{QUICK}deadline: {deadline}\n")

    with Site("cup") as site:
        set_deadline(hours=1)
        people = {name: site.guest(name) for name in ("Ann", "Bob", "Cheat", "Ill", "Lazy")}
        for name in ("Ann", "Bob", "Cheat"):
            people[name].upload_and_wait(good_bot(name))
        site.wait_for_games("Ann", "Bob", "Cheat")
        front, page = tab(site.url, screen), tab(site.link("Chief", organiser=True), screen)
        expect(page.locator("#verdict")).to_contain_text("3 of 5 entrants on the ladder, 2 with no")
        expect(page.locator("#final")).to_contain_text("comes after the deadline")
        set_deadline(seconds=-5)
        assert people["Ill"].upload(good_bot("ill")).status == 403

        page.get_by_role("link", name="Ill", exact=True).click()
        page.get_by_label("Until").fill(times.to_text(times.now() + timedelta(days=1)))
        page.get_by_role("button", name="Set the deadline").click()
        assert fits(page)
        assert people["Ill"].upload_and_wait(good_bot("ill"))["check"]["ok"]
        page.get_by_role("link", name="Organiser").click()
        expect(page.locator("#final")).to_contain_text("Some may still upload: Ill")
        page.get_by_role("link", name="Ill", exact=True).click()
        page.get_by_label("Until").fill("")
        page.get_by_role("button", name="Set the deadline").click()

        page.get_by_role("link", name="Organiser").click()
        page.get_by_role("link", name="Cheat", exact=True).click()
        page.get_by_label("I am sure").check()
        page.get_by_role("button", name="Withdraw").click()
        page.get_by_role("link", name="Organiser").click()
        assert fits(page)
        page.get_by_label("The top").fill("8")
        page.get_by_role("button", name="Play the final").click()
        expect(front.locator("#run h2")).to_have_text("The final")
        expect(front.locator("#tally")).to_contain_text("12 games played")
        assert front.evaluate("neverReloaded")
        assert set(site.standings()) == {"Ann", "Bob", "Ill", "house-1"}

        page.get_by_role("link", name="Organiser").click()
        expect(page.locator("#final")).to_contain_text("is over")
        with page.expect_download() as record:
            page.get_by_role("link", name="record.csv").click()
        text = record.value.path().read_text()
        for line in ('Ill,"was refused an upload', "Chief,gave time", "withdrew the entry,Cheat"):
            assert line in text
    for run in ("cup", "cup-final"):
        assert "CSV files all agree" in cli("verify", f"cup/results/{run}").stdout


def in_another_tab(page, link):
    other = page.context.new_page()
    other.goto(link)
    page.bring_to_front()


@pytest.mark.parametrize("script", [True, False], ids=["script", "no script"])
def test_no_form_acts_for_somebody_who_has_signed_in_in_another_tab(home, sandboxed, tab, script):
    def signed_in_as_another(own, other, path):
        page = tab(own, java_script_enabled=script)
        page.goto(site.url + path)
        in_another_tab(page, other)
        # The second refresh begins only when the first has been applied.
        for _ in range(2 * script):
            page.wait_for_event("response")
        return page

    def events():
        with site.db() as db:
            return [each.what for each in db.events() if "link" not in each.what]

    with Site("cup") as site:
        ann, bob = site.link("Ann"), site.link("Bob")
        organiser, deputy = (site.link(name, organiser=True) for name in ("Chief", "Deputy"))
        Guest(site, ann).upload_and_wait(good_bot(before="1 / 0"))
        Guest(site, bob).upload_and_wait(good_bot())
        before = events()

        page = signed_in_as_another(ann, bob, "/me")
        upload(page, write("bot.py", good_bot("ann")))
        expect(page.locator("#answer" if script else "#error")).to_contain_text(
            "Nothing was sent or changed. This browser is now signed in as Bob", timeout=10_000
        )
        if script:
            expect(page.locator("#stale")).to_contain_text("This page is for Ann")
            expect(page.locator("#latest")).to_contain_text("It failed")
        for own, other, path, button in (
            (ann, bob, "/me", "Sign out"),
            (organiser, deputy, "/organiser", "Play the final"),
            (organiser, deputy, "/organiser/entrants/1/uploads/1", "Check it again"),
            (organiser, ann, "/organiser/entrants/2", "Withdraw"),
        ):
            stale = signed_in_as_another(own, other, path)
            if button == "Withdraw":
                stale.get_by_label("I am sure").check()
            stale.get_by_role("button", name=button).click()
            expect(stale.locator("#error")).to_contain_text("Nothing was sent", timeout=10_000)
        assert events() == before

        if script:
            in_another_tab(page, ann)
            expect(page.locator("#stale")).to_be_hidden()
            upload(page, "bot.py")
            expect(page.locator("#answer")).to_contain_text("Stored as upload 2")
            with site.db() as db:
                assert [each.person for each in db.uploads()] == [1, 2, 1]
