"""A review's page in a real browser."""

import pages
import pytest
from coaches import HIGH, coach
from helpers import needs, write
from pages import cells, hand, on_every_screen
from playwright.sync_api import expect

from arena import api

pytestmark = [pytest.mark.slow, needs("chromium")]
browser, visit = pages.browser, pages.visit
NAME = "<b>duck</b>"


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    bots = f"bots: [{{name: '{NAME}', path: duck}}, moon, heuristic, random]"
    config = write(
        folder / "cup.yaml", f"{bots}\nrules: {{max_deals: 4, jack_of_diamonds: -10}}\nseed: 1"
    )
    run = api.run(config, out=folder / "cup", games=4, workers=1)
    worth = f"{HIGH} * (-0.4 if len(cards) > 1 else 1)"
    return api.review(run.folder, NAME, coach=coach(worth, folder / "coach.py"), workers=1)


@on_every_screen
def test_the_pages_figures_are_those_of_the_review(screen, review, visit):
    page = visit(review.folder / "review.html", screen=screen)
    assert page.inner_text("h1") == f"Review of {NAME}"
    assert page.inner_text("#verdict") == review.summary
    for key, table in (("kind", review.kinds), ("habit", review.habits)):
        shown = cells(page, f".{key}-costs .cost")
        assert [row[0].lower() for row in shown] == list(table[key])
        costs = [float(row[1]) for row in shown]
        assert costs == pytest.approx(list(table["cost_per_game"]), abs=0.0051)
    assert page.locator("details pre").all_text_contents() == list(review.decisions["test"])


def test_the_page_shows_the_rules_and_habits_that_follow_them(review, visit):
    page = visit(review.folder / "review.html")
    assert page.inner_text("#house-rules") == "House rules: jack_of_diamonds: -10, max_deals: 4."
    assert "-10 (house rule) Points for taking the jack of diamonds" in page.inner_text("#rules")
    assert "Not taking the jack of diamonds" in page.inner_text("main")


def test_each_link_opens_the_seats_view_with_both_choices_marked(review, visit):
    page = visit(review.folder / "review.html")
    assert {"pass", "lead"} <= set(review.decisions["kind"])
    for number, decision in review.decisions.iterrows():
        page.locator("summary a").nth(number).click()
        trick = f"trick {decision['trick']}" * bool(decision["trick"])
        page.wait_for_function("location.hash == document.getElementById('here').hash")
        assert page.inner_text("#where").startswith(f"Deal {decision['deal']} ")
        assert page.inner_text("#where").endswith(trick)
        for role in ("played", "better"):
            marked = page.eval_on_selector_all(f".south .{role}", "c => c.map(c => c.dataset.card)")
            assert marked == decision[role].split()
        assert f"better by {decision['cost']:.2f}: {decision['habit']}" in page.inner_text(
            ".verdict"
        )
        assert set(hand(page, "north")) == {None}
    page.keyboard.press("ArrowRight")
    assert page.locator(".verdict, .card.better").count() == 0
    page.get_by_text("Go to the marked move").first.click()
    page.wait_for_selector(".verdict")
    page.get_by_text("See an example").first.click()
    expect(page.locator(".verdict")).to_contain_text(review.habits["habit"][0])
