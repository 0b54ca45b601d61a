import re
from pathlib import Path

import pytest
import sample_bots
from helpers import cli, rows, run, write

SCRIPT = "#!/usr/bin/env python3\n" + sample_bots.python()


BROKEN = {
    "misspelt": ({"bot.yaml": "run: pyhton b.py"}, "pyhton is not installed.*Did you mean python"),
    "no-dot": ({"bot.yaml": "run: owl", "owl": SCRIPT}, r"write \./owl"),
    "not-executable": ({"bot.yaml": "build: touch go\nrun: ./go"}, r"not executable.*chmod \+x"),
    "bad-build": (
        {"bot.yaml": "build: sh -c 'echo oops >&2; exit 3'\nrun: ./go"},
        "build .* exited with code 3.*\n.*oops",
    ),
    "slow-build": ({"bot.yaml": "build: sleep 20\nrun: ./go"}, "did not end within 1000 ms"),
    "built-link": (
        {"bot.yaml": "build: ln -s /etc out\nrun: sh"},
        "after the build, out is a link",
    ),
    "built-pipe": ({"bot.yaml": "build: mkfifo out\nrun: sh"}, "after the build, out is a pipe"),
    "link": ({"bot.yaml": "run: sh"}, "leaves the entry"),
    "shell": ({"bot.yaml": "run: cd src && ./go"}, "bot.yaml:1: no shell.*sh -c"),
    "bad-key": ({"bot.yaml": "rnu: ./go"}, "(?s)bot.yaml:1: .*Did you mean run"),
    "silent": ("import time; time.sleep(20)", "at hello it did not answer within 1500 ms"),
    "syntax": ("def broken(:", "(?s)at hello it exited with code 1.*SyntaxError"),
    "-dash": (sample_bots.python(), "can't be empty or start with"),
}


def test_all_broken_bots_are_named_at_once_before_any_game_or_are_skipped(sandboxed, home):
    for name, (source, _) in BROKEN.items():
        sample_bots.save(source, home / "entries", name)
    (home / "entries/link/out").symlink_to("../../cup.yaml")
    config = "bots: [duck, entries/*]\nlimits: {startup_ms: 1500, build_ms: 1000}\ngames_per_bot: 1"
    output = cli("run", write("cup.yaml", config), code=2).stderr
    assert not Path("results/cup").exists()
    result = run(config, skip_broken=True)
    reasons = result.skipped
    for name, (_, pattern) in BROKEN.items():
        assert f"\n{name}: " in output
        assert re.search(pattern, reasons[name]), reasons[name]
    assert sorted(result.standings["bot"]) == ["duck", "house-1", "house-2", "house-3"]
    assert [row["bot"] for row in rows(result.folder / "skipped.csv")] == [
        "'-dash",
        *sorted(BROKEN)[1:],
    ]
    assert "not executable" in (result.folder / "report.html").read_text()
    readmes = "".join(path.read_text() for path in result.folder.glob("feedback/*/README.txt"))
    assert all(reason in readmes for reason in reasons.values())
    assert "Its last output" not in (result.folder / "report.html").read_text()
    assert run(config).complete


@pytest.mark.slow
def test_a_build_runs_once_even_when_the_run_is_extended(sandboxed, home):
    sample_bots.save(
        {"bot.yaml": "build: mktemp -p .\nrun: python b.py", "b.py": sample_bots.python()}, home
    )
    config = "bots: [bot]\nrules: {target: 1}"
    built = [sorted(run(config, games=games).folder.rglob("tmp.*")) for games in (12, 24)]
    assert len(built[0]) == 1
    assert built[0] == built[1]
