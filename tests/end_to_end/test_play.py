import os
import re

import pexpect
import pytest
import sample_bots
from helpers import ARENA, cli, write

COLOUR = re.compile(r"\x1b\[[\d;?]*[a-z]")


def test_a_whole_game_in_a_real_terminal(home):
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm"}
    args = [*ARENA[1:], "play", "duck", "duck", "moon", "--seed", "1"]
    terminal = pexpect.spawn(ARENA[0], args, timeout=60, encoding="utf-8", env=environment)
    terminal.delaybeforesend = None
    screens = []

    def answer(text):
        terminal.sendline(text)
        matched = terminal.expect([r"(left|right|across|card)> ", "Game over: .* of 4"])
        screens.append(terminal.before)
        return matched, COLOUR.sub("", terminal.before)

    terminal.expect_exact("left> ")
    assert "can't read" in answer("banana")[1]
    assert re.search(r"expert suggests .*\n.*(\w+[♣♦♥♠] ){3}[-+]\d", answer("?")[1])
    over, screen = answer("")
    refused = False
    while not over:
        hand = screen.rpartition("Your hand: ")[2].splitlines()[0].split()
        legal = [card.strip("[]") for card in hand if card.startswith("[")]
        if legal and len(legal) < len(hand) and not refused:
            refused = "must follow suit" in answer(next(c for c in hand if c[0] != "["))[1]
        over, screen = answer(legal[0] if legal else " ".join(hand[-3:]))
    assert refused
    assert max(map(int, re.search(r"total +(.*)", screen)[1].split())) >= 100
    everything = "".join(screens)
    assert re.search(r"\x1b\[[\d;]*31m\w+♥", everything)
    assert everything.count("Trick ") == 13 * everything.count("this deal")
    assert "duck-2" in everything
    assert terminal.wait() == 0


@pytest.mark.slow
def test_a_forfeit_is_announced_and_the_end_of_input_leaves(home):
    sample_bots.save(sample_bots.on_pass("sys.exit('no plan')"), home)
    write("cup.yaml", "rules: {target: 1}")
    output = cli("play", "bot.py", "--hint", "duck", "--config", "cup.yaml", input="?\n\n").stdout
    assert "bot forfeits" in output
    assert output.endswith("You left the game.\n")
    assert "\x1b" not in output
