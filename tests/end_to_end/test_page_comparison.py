"""A comparison's page in a real browser."""

import pages
import pytest
import sample_bots
from helpers import cli, needs, write
from pages import cards, cells, in_sight, on_every_screen
from playwright.sync_api import expect

from arena import api

pytestmark = [pytest.mark.slow, needs("chromium")]
browser, visit = pages.browser, pages.visit


@pytest.fixture(scope="module")
def undecided(tmp_path_factory):
    """Play an undecided comparison. The result has the command's output as `output`."""
    folder = tmp_path_factory.mktemp("undecided")
    config = write(folder / "short.yaml", "rules: {target: 30}\nworkers: 1")
    options = ["--max-games", 96, "--margin", 0, "--seed", 1, "--config", config]
    output = cli("compare", "duck", "moon", *options, "--out", folder / "run").stdout
    result = api.load(folder / "run")
    result.output = output
    assert result.verdict == "undecided"
    return result


@pytest.fixture(scope="module")
def games(undecided):
    return {game["game"]: game for game in undecided.records()}


@on_every_screen
def test_the_pages_figures_are_those_of_the_comparison(screen, undecided, visit):
    page = visit(undecided.folder / "report.html", screen=screen)
    assert page.inner_text("#verdict") == undecided.summary
    rows = cells(page, "#differences tbody tr, details #other-differences tbody tr")
    assert len(cells(page, "#differences tbody tr")) == 1
    shown = [float(row[1].strip("%")) for row in rows]
    assert shown == pytest.approx(list(undecided.metrics["difference"] * [1, 100, 1]), abs=0.051)
    band = [
        float(p.split(",")[1]) for p in page.get_attribute("#narrowing polygon", "points").split()
    ]
    middle = len(band) // 2
    assert band[0] - band[-1] > band[middle - 1] - band[middle] > 0


def test_the_page_and_the_terminal_say_who_shot_the_moon(undecided, games, visit):
    page = visit(undecided.folder / "report.html")
    row, side, swing = next(
        (row, side, swing)
        for row, swing in enumerate(undecided.swings.to_dict("records"))
        for side in ("new", "old")
        if games[swing[f"{side}_game"]]["deals"][swing["deal"] - 1]["moon"] is not None
    )
    game, cards = games[swing[f"{side}_game"]], swing[f"{side}_choice"]
    moon = game["deals"][swing["deal"] - 1]["moon"]
    points, shooter = (0, "it") if moon == swing["seat"] else (26, game["bots"][moon])
    verbs = {"pass": "passed", "lead": "led", "follow": "followed with", "discard": "discarded"}
    choice = f"{verbs[swing['kind']]} {cards}" + f" in trick {swing['trick']}" * bool(
        swing["trick"]
    )
    expected = f"{choice} and scored {points} as {shooter} shot the moon"
    assert f"game {game['game']}: {expected}" in cells(page, "#swings tbody tr")[row]
    assert f"{expected}: arena replay {undecided.folder} {game['game']} " in undecided.output
    assert "took" not in page.inner_text("#swings") + page.text_content("#game") + undecided.output


def choices(deal, seat):
    """Return each seat and its choice, in order, with this seat's pass first."""
    passes = [(each, deal["passes"][each]) for each in (seat, *range(4))] if deal["passes"] else []
    return passes + [
        ((trick["leader"] + place) % 4, [card])
        for trick in deal["tricks"]
        for place, card in enumerate(trick["cards"])
    ]


@on_every_screen
def test_a_swing_opens_at_the_first_decision_that_differed(screen, undecided, games, visit):
    page = visit(undecided.folder / "report.html", screen=screen)
    buttons = page.locator("#divergence button").all()
    assert undecided.swings["deal"].max() > 1
    for row, swing in enumerate(undecided.swings.to_dict("records")):
        pair = [games[swing[f"{side}_game"]] for side in ("new", "old")]
        made = [choices(game["deals"][swing["deal"] - 1], swing["seat"]) for game in pair]
        first = next(both for both in zip(*made, strict=True) if both[0] != both[1])
        if row % 2:
            page.locator("#swings tbody tr").nth(row).locator("a").first.click()
        else:
            page.locator("#viewer").evaluate("viewer => viewer.scrollIntoView()")
            label = f"{swing['new_game']}: deal {swing['deal']}, duck"
            option = page.locator("#game option").get_by_text(label).first
            page.select_option("#game", label=option.text_content())
        expect(page.locator("#game")).to_have_value(str(swing["new_game"]))
        expect(page.locator("#where")).to_contain_text(f"Deal {swing['deal']} of")
        assert all(map(in_sight, buttons))
        for side in (1, 0):
            seat, chosen = first[side]
            assert cards(page, f"#divergence button:nth-of-type({side + 1})") == chosen
            buttons[side].click()
            assert buttons[side].get_attribute("aria-pressed") == "true"
            assert page.input_value("#game") == str(pair[side]["game"])
            place = ("south", "west", "north", "east")[seat]
            shown = f".trick .{place} .card" if len(chosen) == 1 else f".seat.{place} .marked"
            assert [each.get_attribute("data-card") for each in page.locator(shown).all()] == chosen


def test_the_deals_shown_are_those_that_both_bots_played_themselves(visit, home):
    """Both bots pass alike. From trick 5, NEW plays its last card in seat 0, and else crashes."""
    sample_bots.save(sample_bots.python(), home, "old")
    late = "if trick > 4: reply['card'] = m['legal'][-1 if m['seat'] == 0 else 99]"
    sample_bots.save(sample_bots.python(late), home, "new")
    config = write("cup.yaml", "rules: {target: 1}\nworkers: 1")
    result = api.compare("new.py", "old.py", config=config, max_games=8, seed=1)
    page = visit(result.folder.absolute() / "report.html")
    games = {game["game"]: game for game in result.records()}
    assert len(result.faults) == 3
    assert set(result.swings["seat"]) == {0}
    for row, swing in enumerate(result.swings.to_dict("records")):
        page.locator("#swings tbody tr").nth(row).locator("a").first.click()
        expect(page.locator("#game")).to_have_value(str(swing["new_game"]))
        new, old = page.locator("#divergence button").all_inner_texts()
        assert old.startswith("old\nplays ")
        trick = int(page.inner_text("#where").split()[-1])
        assert f"differs is in trick {trick}." in page.inner_text("#divergence p")
        assert new.startswith("new\nplays ")
        one, other = (games[swing[f"{s}_game"]]["deals"][0]["tricks"] for s in ("new", "old"))
        assert one[: trick - 1] == other[: trick - 1]
        played = [each[trick - 1]["cards"][-each[trick - 1]["leader"]] for each in (one, other)]
        assert cards(page, "#divergence") == played
        assert cards(page, ".trick .south") == played[:1] != played[1:]


@pytest.mark.parametrize("kept", [0, 12])
def test_a_comparison_that_was_stopped_early_has_a_page(kept, undecided, visit, tmp_path):
    page = visit(pages.unfinished(undecided, kept, tmp_path), screen=pages.PHONE)
    assert not {"nan", "inf", "+nan"} & set(page.inner_text("main").split())
    assert page.locator("#divergence").is_visible() == bool(kept)
