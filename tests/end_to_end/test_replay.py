"""`arena replay`, the feedback folders that it reads, and finals."""

import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pexpect
import pytest
import sample_bots
from helpers import ARENA, cli, edit_store, rows, run, write

from arena import api
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.config import lineup
from arena.config.settings import ExecutionConfig
from arena.devtools.replay_ask import ask
from arena.store import game_pack

SEED = "a seed that nobody could ever guess 8411"
MINE = sample_bots.on_play(
    "print('my diary', m['id'], file=sys.stderr)\nif trick >= 7 and m['deal'] == 2: 1 / 0"
)
RIVAL = sample_bots.on_play(
    "reply['note'] = 'rival note'\nif m['deal'] == 3: sys.exit('rival diary')"
)


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cup")
    sample_bots.save(MINE, folder, "mine")
    sample_bots.save(RIVAL, folder, "rival")
    config = f"bots: [mine.py, rival.py, random, duck]\nseed: {SEED}\ngames_per_bot: 12"
    return api.run(write(folder / "cup.yaml", config), out=folder / "run", workers=1)


def test_the_terminal_shows_every_trick_the_notes_and_the_forfeits(cup):
    game, output = next(cup.records()), cli("replay", cup.folder, 1).stdout
    shown = [
        re.findall(r"(>?)\(? ?(\w+[♣♦♥♠])\)?(\*?)", line)
        for line in re.findall(r"(?m)^ +\d+ .*♣.*|^ +\d+ .*[♦♥♠].*", output)
    ]
    tricks = [trick for deal in game["deals"] for trick in deal["tricks"]]
    assert len(shown) == len(tricks)
    letters = str.maketrans("♣♦♥♠", "CDHS")
    for seats, trick in zip(shown, tricks, strict=True):
        cards = [card.replace("10", "T").translate(letters) for _, card, _ in seats]
        assert cards[trick["leader"] :] + cards[: trick["leader"]] == trick["cards"]
        assert (seats[trick["leader"]][0], seats[trick["winner"]][2]) == (">", "*")
    assert all(text in output for text in ("rival note", "FORFEIT by mine", "ZeroDivisionError"))
    assert re.findall(r"(?m)^Deal (\d)", cli("replay", cup.folder, 1, "--deal", 2).stdout) == ["2"]


@pytest.mark.parametrize(
    ("args", "message"),
    [("13", "no game 13"), ("1 --deal 99", "deals 1 to"), ("1 --ask moon", "--seat: 0 is")],
)
def test_a_missing_game_deal_or_seat_is_named(args, message, cup):
    assert message in cli("replay", cup.folder, *args.split(), code=2).stderr


def test_a_seeded_bot_answers_as_before_and_another_differs(cup):
    assert re.search(
        r"The same \d+ choices", cli("replay", cup.folder, 5, "--ask", "random").stdout
    )
    seat = list(cup.games.query("game == 5")["bot"]).index("random")
    output = cli("replay", cup.folder, 5, "--ask", "duck", "--seat", seat).stdout
    assert f"\n{output.count(': was ')} of " in output


def test_feedback_holds_nothing_of_other_bots_and_not_the_seed(cup):
    folder = cup.folder / "feedback/mine"
    everything = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    for secret in (SEED, "rival note", "rival diary", "signal.alarm"):
        assert secret.encode() not in everything
        assert any(secret.encode() in p.read_bytes() for p in cup.folder.rglob("*") if p.is_file())
    faults = rows(folder / "faults.csv")
    assert [fault["bot"] for fault in faults] == ["mine"] * 12
    assert "my diary" in (folder / faults[0]["log"]).read_text()
    assert rows(folder / "standings.csv")[0] in rows(cup.folder / "standings.csv")


@pytest.mark.slow
def test_feedback_alone_reproduces_a_forfeit_and_shows_it_fixed(cup, home):
    shutil.copytree(cup.folder / "feedback/mine", "feedback")
    result = cli("replay", "feedback", 1, "--ask", write("copy.py", MINE))
    assert "copy forfeits again in deal 2" in result.stdout
    assert "my diary" in result.stderr
    assert "ZeroDivisionError" in result.stderr
    result = cli(
        "replay", "feedback", 1, "--ask", write("copy.py", MINE.replace("1 / 0", "burn(1.2)"))
    )
    assert "was a forfeit, now" in result.stdout
    assert "(limits.move_ms), so in a run that is a forfeit" in result.stdout
    write("copy.py", MINE.replace("1 / 0", "reply['card'] = m['passed'][0]"))
    assert "not in the hand" in cli("replay", "feedback", 1, "--ask", "copy.py").stdout
    write("feedback/games.msgpack", b"\x81")
    assert "damaged" in cli("replay", "feedback", 1, code=2).stderr


@pytest.mark.slow
def test_ask_reports_an_exceeded_deal_budget(home):
    sample_bots.save(sample_bots.on_pass("time.sleep(0.06)"), home)
    run("bots: [bot.py]\ngames_per_bot: 1\nrules: {target: 1}\nlimits: {deal_ms: 20}")
    assert "(limits.deal_ms)" in cli("replay", "results/cup", 1, "--ask", "bot.py").stdout


@pytest.mark.slow
def test_ask_and_check_allow_for_the_time_bank(home):
    sample_bots.save(sample_bots.python("if m.get('id') == 2: burn(0.4)"), home)
    limits = "limits: {move_ms: 100, bank_ms: 9000}"
    assert run(f"bots: [bot.py]\ngames_per_bot: 1\nrules: {{target: 1}}\n{limits}").faults.empty
    assert "forfeit" not in cli("replay", "results/cup", 1, "--ask", "bot.py").stdout
    edit_store("results/cup", "UPDATE plan SET json = replace(json, ',9000]', ',200]')")
    assert "200 (limits.bank_ms)" in cli("replay", "results/cup", 1, "--ask", "bot.py").stdout
    write("tight.yaml", "limits: {move_ms: 100, bank_ms: 420}\nrules: {target: 1}")
    assert "from its bank in one game" in cli("check", "bot.py", "--config", "tight.yaml").stdout


@pytest.mark.slow
def test_a_python_bot_stops_in_the_debugger_only_when_asked(cup, home):
    write("mine.py", MINE.replace("1 / 0", "breakpoint()"))
    args = [*ARENA[1:], "replay", str(cup.folder), "1", "--ask", "mine.py"]
    terminal = pexpect.spawn(ARENA[0], args, timeout=60, encoding="utf-8")
    terminal.expect_exact("(Pdb) ")
    terminal.sendline("p m['deal'] * 111")
    terminal.expect_exact("222")
    terminal.sendline("c")
    terminal.expect_exact("did not recur")
    assert run("bots: [mine.py]\ngames_per_bot: 1\nrules: {max_deals: 2}").faults.empty


def test_the_debuggers_prompt_is_shown_before_a_line_is_read_however_slow_arena_is(cup, home):
    shown, at_each_line = bytearray(), []

    class Stalling:
        choice = overdue = lambda *_: None

        def echo(self, output):
            shown.extend(output)
            if output.endswith(b"soon\n"):
                time.sleep(1)

        def read_line(self):
            at_each_line.append(bytes(shown[-6:]))
            return "c\n"

    stop = "time.sleep(0.1); os.write(2, b'soon\\n'); time.sleep(0.1); breakpoint()"
    write("mine.py", MINE.replace("1 / 0", stop))
    source, played = game_pack.find(cup.folder, 1)
    seat, entry = played.names.index("mine"), lineup.resolve_bot("mine.py")
    ask(source, played, seat, entry, ExecutionConfig(), Stalling(), Progress())
    assert set(at_each_line) == {b"(Pdb) "}


@pytest.mark.slow
def test_a_final_takes_the_best_as_entered_on_new_shuffles(cup, home):
    shutil.copytree(cup.folder, "first")
    config = "final: {of: first, top: 2}\ngames_per_bot: 1\nrules: {target: 1}\n"
    final = run(config)
    assert set(final.standings["bot"]) == {"duck", "random", "house-1", "house-2"}
    assert next(final.records())["deals"][0]["hands"] != next(cup.records())["deals"][0]["hands"]
    assert "differs from cup: target was" in final.warnings
    assert run(config).complete
    for changed, message in (
        (f"{config}seed: {SEED}", "new shuffles"),
        (config.replace("top: 2", "top: 5"), "only 4 bots"),
        (config.replace("first", "absent"), "cup.yaml:1: .* is not a run"),
    ):
        with pytest.raises(InputError, match=message):
            run(changed, out="other")
    with pytest.raises(InputError, match="a `name` of its own"):
        run(config, out="first", fresh=True)
    Path("first/bots/duck/duck_bot.py").write_text("")
    with pytest.raises(InputError, match="not the bot that was entered"):
        run(config, out="other")


def test_a_page_goes_through_a_pipe_or_a_device_and_replaces_neither(cup, home):
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as threads, open("pipe", "rb+", buffering=0) as held_open:
        page = threads.submit(Path("pipe").read_text)
        cli("replay", cup.folder, 1, "--html", "pipe")
        held_open.close()
    assert Path("pipe").is_fifo()
    Path("stdout").symlink_to("/dev/stdout")
    assert cli("replay", cup.folder, 1, "--html", "stdout").stdout == page.result()
    assert page.result().rstrip().endswith("</html>")


@pytest.mark.slow
def test_asking_about_one_deal_counts_that_deals_choices(cup):
    game = next(game for game in cup.records() if game["game"] == 5)
    args = ["replay", cup.folder, 5, "--ask", "duck", "--seat", game["bots"].index("random")]
    output = cli(*args, "--deal", 2).stdout
    differing, choices = map(int, re.search(r"(\d+) of (\d+) choices in deal 2", output).groups())
    assert 0 < differing == output.count("Deal 2, ") == output.count(": was ") <= choices <= 13
