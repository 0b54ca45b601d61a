"""Play one deal with a bot, so that it compiles what it needs. A build runs this as a program.

The arguments are the bot's command. A crash of the bot is no failure here, since the real start
will report it better. A CompileError is, since in a game it would look like a slow move.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from arena.hearts.cards import NAMES, parse
from arena.hearts.rules import Rules
from arena.sdk.position import Position
from arena.sdk.views import PassView

COMPILED_VARIABLE = "ARENA_COMPILED"
"""The environment variable that names the folder of a bot's compiled code."""
TRIAL_VARIABLE = "ARENA_TRIAL_DEAL"
"""The environment variable that is set in this deal alone."""
HELLO, FINISHED = "hello.json", "finished"
"""Files in that folder: the first message to send, and a sign that the bot finished the deal."""
USED = ".used"
"""The suffix of an empty file there, which names a compiled function that the bot has used."""

_EXIT_TIMEOUT_S = 60
_QUOTED_BYTES = 4000


def main(command: list[str]) -> None:
    folder, pipe = Path(os.environ[COMPILED_VARIABLE]), subprocess.PIPE
    os.environ[TRIAL_VARIABLE] = "1"
    with tempfile.TemporaryFile() as log, suppress(OSError, ValueError, LookupError, TypeError):
        try:
            bot = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log)
            assert bot.stdin and bot.stdout
            _play(json.loads((folder / HELLO).read_bytes()), bot.stdin, bot.stdout)
            with suppress(subprocess.TimeoutExpired):
                bot.communicate(timeout=_EXIT_TIMEOUT_S)
            _delete_unused_code(folder)
            # Under Landlock, `touch` would take a new file for one that exists.
            (folder / FINISHED).write_bytes(b"")
        finally:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _QUOTED_BYTES))
            _, found, message = log.read().decode(errors="replace").rpartition("CompileError: ")
            if found:
                sys.exit(message.strip())


def _delete_unused_code(folder: Path) -> None:
    """Delete what only an earlier trial deal needed, such as code for other options."""
    used = [path.stem for path in folder.glob(f"*{USED}")]
    for path in [*folder.glob("*.nb?")]:
        if not any(name in path.name for name in used):
            path.unlink()


def _play(hello: dict[str, Any], requests: IO[bytes], replies: IO[bytes]) -> None:
    """Play a fixed deal with the bot in seat 0, with a pass if the rules have one."""

    def send(message: dict[str, Any]) -> None:
        requests.write(json.dumps(message).encode() + b"\n")
        requests.flush()

    def ask(message: dict[str, Any], number: int) -> Any:
        send(message | {"id": number})
        lines = (line.decode("utf-8-sig", "replace").strip() for line in replies)
        return json.loads(next((line for line in lines if line.startswith("{")), ""))

    rules, deck = Rules(**hello["rules"]), random.Random(0).sample(NAMES, 52)
    hands = [deck[seat::4] for seat in range(4)]
    direction = next((each for each in rules.passing if each != "hold"), "hold")
    start = {"seat": 0, "deal": 1, "direction": direction, "totals": [0, 0, 0, 0]}
    position, limits = Position(PassView(start), hands, rules), hello["limits"]
    times = {"time_left_ms": limits.get("deal_ms"), "bank_left_ms": limits["bank_ms"]}
    times, asked = {name: left for name, left in times.items() if left}, 1
    ask(hello, asked)
    send({"type": "game_start", "seat": 0, "seed": 0})
    while not position.over:
        cards = position.legal[:3]
        if position.turn == 0 and len(cards) > 1:
            asked += 1
            reply = ask(vars(position.view()) | times, asked)
            chosen = reply["cards"] if position.passing else [reply["card"]]
            cards = [NAMES[parse(str(card))] for card in chosen]  # type: ignore[index]
        if position.passing:
            position.pass_cards(cards)
        else:
            position.play(cards[0])
    tricks, points = [trick._asdict() for trick in position.tricks], position.points
    result = {"tricks": tricks, "points": points, "moon": None, "totals": points}
    send({"type": "deal_end", "deal": 1, **result})


if __name__ == "__main__":
    main(sys.argv[1:])
