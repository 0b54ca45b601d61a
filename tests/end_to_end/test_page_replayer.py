"""The page's replayer in a real browser."""

import shutil

import msgspec
import pages
import pytest
import sample_bots
from helpers import cli, edit_store, needs, write
from pages import in_sight, on_every_screen
from playwright.sync_api import expect

from arena import api
from arena.report.html import highlights
from arena.store.run_database import RunStore
from arena.store.text_limits import strip_bot_text

pytestmark = [pytest.mark.slow, needs("chromium")]
browser, visit = pages.browser, pages.visit

CRASHY = """\
reply['note'] = 'TD or Q♠, not STDS'
if trick > 7 and not m['trick']: sys.exit(f'cannot lead trick {trick}')
"""


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cup")
    sample_bots.save(sample_bots.python(CRASHY), folder, "crashy")
    config = "bots: [crashy.py, moon, duck, random]\nseed: 1\nrules: {target: 50, no_tricks: -5}"
    return api.run(write(folder / "cup.yaml", config), out=folder / "run", games=12, workers=1)


@pytest.fixture(scope="module")
def forfeit(cup):
    """Return the row of faults.csv for a forfeit on the lead to trick 8."""
    return cup.faults.query("trick == 8").iloc[0]


@pytest.fixture(scope="module")
def game_page(cup, forfeit):
    path = cup.folder.parent / "game.html"
    cli("replay", cup.folder, forfeit["game"], "--html", path)
    return path


def test_the_board_follows_back_and_forward(game_page, visit):
    page = visit(game_page)
    page.get_by_text("Go to the forfeit").click()
    expect(page.locator("#remarks")).to_contain_text("forfeits here")
    page.go_back()
    expect(page.locator("#what")).to_have_text("The cards are dealt.")
    page.go_forward()
    expect(page.locator("#remarks")).to_contain_text("forfeits here")


def test_the_cards_after_a_forfeit_are_the_stand_ins(cup, forfeit, game_page, visit):
    page = visit(game_page)
    page.get_by_text("Go to the forfeit").click()
    expect(page.locator("#remarks")).to_contain_text("forfeits here")
    assert page.locator(".card.stand-in").count() == 0
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#what").startswith("The stand-in for crashy plays")
    record = next(game for game in cup.records() if game["game"] == forfeit["game"])
    (taken_over, *_) = record["stand_in"]
    played = page.locator(".trick .card.stand-in").get_attribute("data-card")
    assert played == taken_over["played"][0]
    names = page.locator(".who b").all_inner_texts()
    assert ("Stand-in" in names, "crashy" in names) == (True, False)
    current = pages.cells(page, "#sheet .current")[0][1:]
    assert [seat for seat in range(4) if "(" in current[seat]] == [taken_over["seat"]]


def test_back_to_a_sections_address_restores_the_board_that_it_had(cup, visit):
    page = visit(cup.folder / "report.html")
    page.get_by_label("Next Trick").click()
    before = page.inner_text(".felt")
    page.click("nav >> text=Bots")
    page.locator("#bots p a").first.click()
    expect(page.locator("#remarks")).to_contain_text("forfeits here")
    page.go_back()
    expect(page.locator(".felt")).to_have_text(before, use_inner_text=True)


@pytest.mark.parametrize("picked", [True, False], ids=["picked", "left-as-it-was"])
@pytest.mark.parametrize("choice", ["#game", "#view"])
def test_keys_step_after_a_list_was_used(choice, picked, cup, visit):
    page = visit(cup.folder / "report.html")
    page.focus(choice)
    if picked:
        page.select_option(choice, index=1)
    chosen, before = page.input_value(choice), page.inner_text("#what")
    for key in ("ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
        assert page.inner_text("#what") != before
        before = page.inner_text("#what")
    assert page.input_value(choice) == chosen


def test_the_link_is_copied_and_the_page_says_so(game_page, visit):
    page = visit(game_page)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.keyboard.press("ArrowDown")
    page.click("#here")
    expect(page.locator("#copied")).to_have_text("Link copied.")
    address, mark, position = page.evaluate("navigator.clipboard.readText()").partition("#")
    assert address == game_page.as_uri()
    assert visit(game_page, mark + position).inner_text(".felt") == page.inner_text(".felt")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#copied") == ""


@pytest.mark.parametrize("clipboard", ["undefined", "{writeText: () => Promise.reject(Error())}"])
def test_a_link_that_cannot_be_copied_is_shown_and_selected(clipboard, game_page, visit):
    refusal = f"Object.defineProperty(navigator, 'clipboard', {{value: {clipboard}}})"
    page = visit(game_page, screen=pages.PHONE, before=refusal)
    page.click("#here")
    expect(page.locator("#copied")).to_contain_text("Copy it from here")
    assert page.evaluate("getSelection().toString()") == page.url
    assert "#game=" in page.url
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#what").startswith("The marked cards go")


def test_a_forfeit_on_the_lead_opens_in_its_own_trick(game_page, visit):
    page = visit(game_page)
    page.get_by_text("Go to the forfeit").click()
    expect(page.locator("#remarks pre")).to_contain_text("cannot lead trick 8")
    assert page.inner_text("#where").endswith("trick 8")
    assert page.inner_text("#what").endswith("crashy takes trick 7 and is to lead.")
    assert page.inner_text(".on-turn b") == "crashy"
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("#where").endswith("trick 7")


def test_cards_in_a_note_are_drawn_as_on_the_table(game_page, visit):
    page = visit(game_page)
    page.keyboard.press("ArrowRight")
    note = page.locator(".note", has_text="crashy")
    assert note.inner_text().replace("\ufe0e", "") == "crashy: 10♦ or Q♠, not STDS"
    assert note.locator(".card").count() == 2
    assert note.locator(".card.red").get_attribute("data-card") == "TD"


@on_every_screen
def test_the_table_and_its_buttons_are_in_sight_together(screen, cup, forfeit, game_page, visit):
    report = visit(cup.folder / "report.html", f"#game={forfeit['game']}&step=2", screen)
    for page in (report, visit(game_page, screen=screen)):
        parts = page.locator(".who, .hand, .buttons button, #what").all()
        assert len(parts) == 15
        assert [part for part in parts if not in_sight(part)] == []


def test_after_a_moon_each_seat_shows_what_it_scored_and_who_shot(cup, visit):
    game, number, shooter = next(
        (game, number, deal["moon"])
        for game in cup.records()
        for number, deal in enumerate(game["deals"], start=1)
        if deal["moon"] is not None
    )
    page = visit(cup.folder / "report.html", f"#game={game['game']}&deal={number}&step=99")
    expected = ["scored 26"] * 4
    expected[shooter] = "shot the moon, scored 0"
    assert [who.split(" · ")[1] for who in page.locator(".who").all_inner_texts()] == expected
    assert page.inner_text("#what").startswith(f"{game['bots'][shooter]} shoots the moon")


def test_a_forfeit_that_is_picked_from_the_list_opens_at_its_move(cup, visit):
    page = visit(cup.folder / "report.html")
    label = page.locator("#game option", has_text="crashy forfeits").last.text_content()
    page.select_option("#game", label=label)
    assert "crashy forfeits here" in page.inner_text("#remarks")
    assert page.text_content("#game option:checked") == label


def test_a_page_from_a_feedback_folder_opens_at_its_deal_and_lacks_only_the_message(
    cup, forfeit, visit, tmp_path
):
    args = [forfeit["game"], "--deal", 2, "--html", tmp_path / "game.html"]
    cli("replay", cup.folder / "feedback/duck", *args)
    page = visit(tmp_path / "game.html")
    assert page.inner_text("#where").startswith("Deal 2 of")
    page.get_by_text("Go to the forfeit").click()
    expect(page.locator("#remarks")).to_contain_text("crashy forfeits here (crash).")
    assert page.locator("pre").count() == 0


def test_every_forfeit_of_a_bot_is_listed_with_a_link(cup, visit):
    page = visit(cup.folder / "report.html")
    assert len(cup.faults) > 6
    expected = [f"game {game}" for game in cup.faults["game"]]
    assert page.locator(".forfeits a").all_inner_texts() == expected
    last = cup.faults.iloc[-1]
    assert page.locator(".forfeits pre").last.inner_text().endswith(f"lead trick {last['trick']}")
    page.locator(".forfeits a").last.click()
    expect(page.locator("#remarks")).to_contain_text("crashy forfeits here")
    expect(page.locator("#game")).to_have_value(str(last["game"]))


def test_the_list_of_forfeits_states_its_bound(cup, visit, tmp_path, monkeypatch):
    monkeypatch.setattr(highlights, "FAULTS_LISTED", 5)
    page = visit(pages.unfinished(cup, 12, tmp_path))
    assert page.locator(".forfeits p").count() == 5
    assert f"the first 5. faults.csv lists all {len(cup.faults)}." in page.inner_text("#bots")


def test_a_run_with_no_messages_and_no_notes_leaves_no_empty_box(cup, visit, tmp_path):
    shutil.copy(cup.folder / "run.sqlite", tmp_path)
    with RunStore(cup.folder) as store:
        for game in store.games():
            bare = msgspec.structs.replace(game, record=strip_bot_text(game.record))
            statement = "UPDATE games SET msgpack = ? WHERE id = ?"
            edit_store(tmp_path, statement, msgspec.msgpack.encode(bare), game.id)
    page = visit(api.report(tmp_path).folder / "report.html")
    page.locator(".forfeits a").first.click()
    expect(page.locator("#remarks")).to_contain_text("crashy forfeits here")
    assert page.locator("pre, .note").count() == 0
    assert "message" not in page.inner_text("#bots")


def test_a_forfeiters_place_and_the_house_rules_are_explained_beside_the_sheet(game_page, visit):
    page = visit(game_page)
    assert page.inner_text("#footnotes") == ""
    page.keyboard.press("End")
    assert "crashy forfeited, so its place is 4 whatever its total" in page.inner_text("#footnotes")
    assert page.locator("#rules dt").all_inner_texts() == ["target", "no_tricks"]
    assert "-5 (house rule) Points for taking no trick" in page.inner_text("#rules")
