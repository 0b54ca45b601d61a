"""report.html in a real browser."""

import shutil

import pages
import pytest
import sample_bots
from helpers import cli, needs, rows, write
from pages import DESKTOP, PHONE, SIDEWAYS, cells, hand, in_sight, on_every_screen

from arena import api
from arena.common.limits import Limits
from arena.hearts.rules import Rules
from arena.hearts.shuffle import commitment
from arena.report.html import highlights
from arena.runs import output_files

pytestmark = [pytest.mark.slow, needs("chromium")]
browser, visit = pages.browser, pages.visit

SEED = "a seed that nobody could ever guess 8411"
HOSTILE = "</script><img src=x onerror=alert(1)>\"'{{7*7}}<!--"


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cup")
    source = sample_bots.on_play(
        f"reply['note'] = {HOSTILE!r}\nif m['deal'] == 2 and trick > 3: sys.exit({HOSTILE!r})"
    )
    name = "'" + HOSTILE.replace("'", "''") + "'"
    sample_bots.save(
        {"bot.yaml": f"name: {name}\nauthor: {name}\nrun: python b.py", "b.py": source}, folder
    )
    bots = f"[{{path: bot, options: {{x: {name}}}}}, heuristic, duck, moon, random]"
    config = f"name: {name}\nbots: {bots}\nseed: {SEED}\ngames_per_bot: 1\nrules: {{target: 60}}"
    return api.run(write(folder / "cup.yaml", config), out=folder / "run", workers=1)


@pytest.fixture(scope="module")
def gauntlet(tmp_path_factory):
    """Play a gauntlet with more entrants than fit on a phone's screen."""
    folder = tmp_path_factory.mktemp("gauntlet")
    sample_bots.save(sample_bots.python(), folder)
    bots = ", ".join(f"{{name: entrant-number-{n}, path: bot.py}}" for n in range(8))
    config = f"bots: [{bots}]\nformat: gauntlet\nrules: {{target: 1}}\nsandbox: off"
    return api.run(write(folder / "cup.yaml", config), out=folder / "run", games=24, workers=1)


def test_the_figures_are_those_of_the_csv_files(cup, visit):
    page = visit(cup.folder / "report.html")
    assert page.inner_text("#verdict") == cup.summary
    table = rows(cup.folder / "standings.csv")
    for shown, row in zip(cells(page, "#standings tbody tr"), table, strict=True):
        rank, bot, score, interval, ranks, wins, rating, place, points, games, forfeits = shown
        assert [rank, bot, games, forfeits] == [
            row[k] for k in ("rank", "bot", "games", "forfeits")
        ]
        assert [ranks.split("-")[end] for end in (0, -1)] == [row["rank_low"], row["rank_high"]]
        columns = ("score", "score_low", "score_high", "mean_place", "points_per_deal")
        figures = map(float, (score, *interval.split(" to "), place, points))
        assert list(figures) == pytest.approx([float(row[k]) for k in columns], abs=0.0051)
        assert float(wins[:-1]) == pytest.approx(100 * float(row["win_rate"]), abs=0.056)
        assert float(rating) == pytest.approx(float(row["rating"]), abs=0.51)
    order = [row["bot"] for row in table]
    for pair in rows(cup.folder / "head_to_head.csv"):
        row = page.locator("#head-to-head tbody tr").nth(order.index(pair["bot"]))
        cell = row.locator("td").nth(order.index(pair["opponent"]))
        assert float(cell.inner_text()[:-1]) == pytest.approx(
            100 * float(pair["ahead_rate"]), abs=0.51
        )
        sure = not float(pair["low"]) <= 0.5 <= float(pair["high"])
        assert ("sure" in cell.get_attribute("class")) == sure
    cell.hover()
    assert page.inner_text("#head-to-head output").startswith(f"{pair['bot']} against")
    for figure in ("scores", "places", "times", "settling"):
        assert page.locator(f"#{figure}").is_visible()


def test_clicking_a_header_sorts_the_standings(cup, visit):
    page = visit(cup.folder / "report.html")
    expected = list(cup.standings.sort_values("points_per_deal")["bot"])
    for order in (expected, expected[::-1]):
        page.get_by_role("button", name="Points a deal").click()
        assert [row[1] for row in cells(page, "#standings tbody tr")] == order
    page.get_by_role("button", name="Bot", exact=True).click()
    assert [row[1] for row in cells(page, "#standings tbody tr")] == sorted(expected)


@on_every_screen
def test_every_column_can_be_reached_and_sorted(screen, cup, visit):
    page = visit(cup.folder / "report.html", screen=screen)
    headers = page.locator("#standings thead th").all()
    assert len(headers) == 11
    for header in headers:
        header.locator("button").click()
        assert header.get_attribute("aria-sort")
    first = page.locator("#standings tbody tr").first
    assert first.locator("td").last.inner_text() == str(cup.standings["forfeits"].max())
    first.locator("td").last.scroll_into_view_if_needed()
    assert in_sight(first.locator("td").last)
    assert in_sight(first.locator("th"))


def test_a_bots_section_says_who_was_ahead_of_whom(cup, visit):
    page = visit(cup.folder / "report.html")
    winner, *_, loser = cup.standings["bot"]
    pair = cup.head_to_head.set_index(["bot", "opponent"]).loc[winner, loser]
    assert pair["ahead_rate"] > 0.5
    expected = f"ahead of {loser} in {pair['ahead_rate']:.0%} of {pair['games']:.0f} games"
    assert expected in page.locator("#bots details").first.inner_text()


def definitions(page, selector):
    terms, texts = (page.locator(f"{selector} {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(terms, texts, strict=True))


def test_figures_rules_and_limits_are_explained_where_they_stand(cup, gauntlet, visit):
    page = visit(cup.folder / "report.html")
    columns = definitions(page, "#columns")
    assert "can differ from its share of firsts" in columns["Wins"]
    assert "Elo" in columns["Rating"]
    assert "place 4, whatever the points" in columns["Forfeits"]
    firsts = cup.stats.set_index("bot").loc[cup.standings["bot"].iloc[0]]
    own = definitions(page, "#bots details:first-of-type")
    assert own["Win rate"].endswith(f"it came first in {firsts['first'] / firsts['games']:.1%}")
    assert definitions(page, "#rules")["moon"].endswith("scores 0, and the others 26 each.")
    explained = page.locator(".settings dd .muted").all_inner_texts()
    assert len(explained) == len(Rules._fields + Limits._fields)
    assert all(" " in text for text in explained)
    columns = definitions(visit(gauntlet.folder / "report.html"), "#columns")
    assert columns["Wins"].startswith("The share of first places")


def test_stepping_through_a_game_shows_its_cards_and_ends_on_its_totals(cup, visit):
    page = visit(cup.folder / "report.html", screen=PHONE)
    game = next(g for g in cup.records() if g["game"] == int(page.input_value("#game")))
    first = game["deals"][0]
    assert [hand(page, side) for side in ("south", "west", "north", "east")] == first["hands"]
    for _ in range(2):
        page.get_by_label("Next Card").click()
    assert set(hand(page, "west")) >= set(first["passes"][0])
    for trick in first["tricks"]:
        page.keyboard.press("ArrowDown")
        on_table = page.eval_on_selector_all(".trick .card", "cs => cs.map(c => c.dataset.card)")
        assert on_table[trick["leader"] :] + on_table[: trick["leader"]] == trick["cards"]
        assert page.get_attribute(".trick .marked", "data-card") == on_table[trick["winner"]]
    for _ in range(1 + 56):
        page.keyboard.press("ArrowRight")
    assert cells(page, "#sheet tbody tr")[1][1:] == list(map(str, game["deals"][1]["points"]))
    for _ in game["deals"] * 2:
        page.keyboard.press("PageDown")
    assert cells(page, "#sheet tfoot tr") == [
        ["Total", *map(str, game["totals"])],
        ["Place", *map(str, game["places"])],
    ]
    assert page.get_by_label("Next Card").is_disabled()


def test_a_link_opens_a_position_and_a_seat_sees_only_its_own_cards(cup, visit, tmp_path):
    cli("replay", cup.folder, 7, "--html", tmp_path / "game.html")
    page = visit(tmp_path / "game.html")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    own = hand(page, "north")
    page.select_option("#view", "2")
    again = visit(tmp_path / "game.html", page.get_attribute("#here", "href"))
    assert hand(again, "south") == own
    assert hand(again, "north") == hand(again, "west") == hand(again, "east") == [None] * 12


def test_hostile_text_stays_text_and_a_forfeit_links_to_its_move(cup, visit):
    page = visit(cup.folder / "report.html", screen=PHONE)
    assert page.title() == page.inner_text("h1") == HOSTILE
    section = page.locator("details", has=page.locator("pre"))
    assert section.locator("pre").first.inner_text().endswith(HOSTILE)
    section.locator("p a").first.click()
    page.wait_for_selector("#remarks pre")
    assert page.inner_text("#remarks pre").endswith(HOSTILE)
    assert page.inner_text(".on-turn b") == HOSTILE
    while not page.locator(".note", has_text=HOSTILE).count():
        assert page.get_by_label("Previous Card").is_enabled()
        page.keyboard.press("ArrowLeft")
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2


@pytest.mark.parametrize(("kept", "screen"), [(0, PHONE), (3, DESKTOP), (4, SIDEWAYS), (30, PHONE)])
def test_an_unfinished_run_commits_to_its_seed_and_does_not_show_it(
    kept, screen, cup, visit, tmp_path
):
    assert SEED in (cup.folder / "report.html").read_text()
    page = visit(pages.unfinished(cup, kept, tmp_path), screen=screen)
    assert SEED not in page.content()
    assert commitment(SEED) in page.inner_text("#record")
    assert f"{kept} played of 60 planned" in page.inner_text("#record")
    assert kept > 4 or "too few games" in page.inner_text("#verdict")
    assert not {"nan", "inf", "+nan"} & set(page.inner_text("main").split())


def test_the_embedded_games_are_bounded_and_the_page_says_so(cup, visit, tmp_path, monkeypatch):
    monkeypatch.setattr(highlights, "MAX_BYTES", 30_000)
    monkeypatch.setattr(highlights, "MAX_TEXT_BYTES", 0)
    shutil.copy(cup.folder / "run.sqlite", tmp_path)
    output_files.write_all(tmp_path)
    page = visit(tmp_path / "report.html")
    assert len(page.text_content("#replay-data")) < 32_000
    listed = set(page.eval_on_selector_all("#game option", "os => os.map(o => o.value)"))
    assert f"holds {len(listed)} of the 60" in page.inner_text("#replays")


@on_every_screen
def test_a_heat_maps_columns_are_named_and_keys_reach_its_last_cell(screen, gauntlet, visit):
    page = visit(gauntlet.folder / "report.html", screen=screen)
    names = list(gauntlet.standings["bot"])
    assert cells(page, "#head-to-head thead tr") == [["", "field-1", "field-2", "field-3"]]
    assert cells(page, "#gaps thead tr") == [["", *names]]
    assert page.locator("#gaps td[title]").count() == 8 * 7
    cut = "es => es.filter(e => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight)"
    assert page.eval_on_selector_all(".heat th, .heat th span", cut) == []
    page.locator("#head-to-head tbody td").first.focus()
    for key in ("Tab", "ArrowDown", *["ArrowRight"] * 9):
        page.keyboard.press(key)
    assert page.inner_text("#gaps output").startswith(f"{names[1]} against {names[7]}: +0.00")
    assert in_sight(page.locator("#gaps td:focus"))
    assert in_sight(page.locator("#gaps tbody th").nth(1))
    assert "#" not in page.url


def background_colour(page):
    return page.evaluate("getComputedStyle(document.body).backgroundColor")


def test_the_theme_is_remembered(cup, visit):
    page = visit(cup.folder / "report.html")
    light = background_colour(page)
    page.click("#theme")
    dark = background_colour(page)
    page.reload()
    assert background_colour(page) == dark != light


def test_the_page_works_where_storage_is_refused(cup, visit):
    refusal = "Object.defineProperty(window, 'localStorage', {get() { throw Error('refused') }})"
    page = visit(cup.folder / "report.html", before=refusal)
    light = background_colour(page)
    page.click("#theme")
    assert background_colour(page) != light
    assert len(hand(page, "south")) == 13
