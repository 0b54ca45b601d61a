"""Tests the export of stored games as decisions."""

import json
import zlib
from collections import Counter

import msgspec
import pytest
from helpers import cli, edit_store, unpack, write

from arena import api
from arena.common.errors import InputError
from arena.sdk import PlayView
from arena.store.run_database import RunStore
from arena.testing import ready

# Its notes are checksums of each request and its choice. With an option, it forfeits in deal 2.
SPY = """
import json, zlib
from arena.sdk import Bot, run
class Spy(Bot):
    def choose(self, view, choice):
        asked = {key: value for key, value in vars(view).items() if key != "id"}
        self.note = str(zlib.crc32(json.dumps([asked, choice]).encode()))
        return choice
    def pass_cards(self, view):
        return self.choose(view, view.hand[:3])
    def play(self, view):
        if self.options and view.deal == 2 and len(view.hand) < 9:
            return "no card"
        return self.choose(view, self.rng.choice(view.legal))
run(Spy)
"""


def export(*args):
    return [json.loads(line) for line in cli("export", *args).stdout.splitlines()]


@pytest.mark.slow
def test_decisions_are_what_the_bots_were_asked_and_answered(home):
    write("spy.py", SPY)
    bots = ["spy.py", {"path": "spy.py", "name": "quitter", "options": {"quit": 1}}, "duck", "moon"]
    config = {"bots": bots, "rules": {"max_deals": 2}}
    run = api.run(config, games=12, workers=1)
    everything, games = export(run.folder, "--decisions"), [*run.records()]
    assert everything == [*run.decisions()] == [*api.decisions(run.folder)]
    own = export(run.folder, "--decisions", "--bot", "spy")
    assert own == [each for each in everything if each["bot"] == "spy"] == [*run.decisions("spy")]
    sums = [zlib.crc32(json.dumps([d["view"], d["choice"]]).encode()) for d in own]
    noted = [n for game in games for n in game["notes"] if game["bots"][n["seat"]] == "spy"]
    assert sums == [int(d["note"]) for d in own] == [int(n["note"]) for n in noted] != []

    duck = ready("duck")
    for each in everything:
        game, seat, view = games[each["game"] - 1], each["seat"], each["view"]
        deal = game["deals"][each["deal"] - 1]
        trick = each["trick"] and deal["tricks"][each["trick"] - 1]
        assert each["outcome"] == {
            "took_trick": trick["winner"] == seat if trick else None,
            "points": deal["points"][seat],
            "moon": deal["moon"],
            "stand_in": any(
                (s["seat"], s["deal"]) == (seat, each["deal"]) for s in game["stand_in"]
            ),
            "total": game["totals"][seat],
            "place": game["places"][seat],
            "score": 5 - 2 * game["places"][seat],
            "forfeited": each["bot"] == "quitter",
        }
        assert each["legal"] == view["legal" if trick else "hand"]
        assert (each["kind"] == "lead") == bool(trick and trick["leader"] == seat)
        if each["kind"] in ("follow", "discard"):
            led = trick["cards"][0][1]
            assert (each["kind"] == "follow") == any(card[1] == led for card in view["hand"])
        if each["bot"] == "duck" and trick:
            assert duck.play(PlayView(view)) == each["choice"]
        if each["bot"] == "quitter":
            assert each["deal"] == 1 or len(view["hand"]) >= 9

    feedback = run.folder / "feedback/spy"
    assert export(feedback, "--decisions", "--bot", "spy") == own
    assert {d["note"] for d in api.decisions(feedback, "quitter")} == {""}
    assert [game["deals"] for game in export(feedback)] == [game["deals"] for game in games]
    assert "Did you mean spy?" in cli("export", feedback, "--bot", "spi", code=2).stderr


def test_an_updated_run_says_which_version_decided(home):
    (folder,) = (path.parent for path in unpack("format-2-updated", home).rglob("run.sqlite"))
    versions = {game["game"]: game["versions"] for game in api.load(folder).records()}
    pairs = Counter((d["version"], versions[d["game"]][d["seat"]]) for d in api.decisions(folder))
    assert pairs.keys() == {(1, 1), (2, 2), (3, 3)}


def test_decisions_are_streamed_and_a_damaged_game_is_named(home):
    folder = unpack("format-1-each-kind", home) / "round-robin"
    with RunStore(folder) as store:
        game = store.game(2)
    short = game.record._replace(deals=game.record.deals[:-1])
    data = msgspec.msgpack.encode(msgspec.structs.replace(game, record=short))
    edit_store(folder, "UPDATE games SET msgpack = ? WHERE id = 2", data)
    stream = api.decisions(folder)
    assert next(stream)["game"] == 1
    with pytest.raises(InputError, match="Game 2 is damaged"):
        list(stream)
