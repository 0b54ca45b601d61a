"""Provides the sources of unusual and misbehaving bots. Each is bounded, and stops by itself."""

import io
import stat
import sys
import tarfile
import textwrap
import zipfile
from functools import partial

from helpers import write

_ALARM = (
    "import faulthandler; faulthandler.dump_traceback_later(100, exit=True)"
    if sys.platform == "win32"
    else "signal.alarm(100)"
)
_PYTHON = """\
import json, os, signal, subprocess, sys, threading, time
{alarm}

def out(text):
    os.write(1, text if isinstance(text, bytes) else text.encode())

def burn(seconds, clock=time.thread_time):
    until = clock() + seconds
    while clock() < until:
        pass

{top}
for line in sys.stdin:
    m = json.loads(line)
    kind = m["type"]
    trick = len(m["tricks"]) + 1 if kind == "play" else 0
    reply = {{"id": m.get("id")}}
    if kind == "pass":
        reply["cards"] = m["hand"][:3]
    elif kind == "play":
        reply["card"] = m["legal"][0]
{each}
    if "id" in m:
        out(json.dumps(reply) + "\\n")
"""

_C = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) {
    static char line[65536];
    char *at;
    while (fgets(line, sizeof line, stdin)) {
        if (!(at = strstr(line, "\"id\":"))) continue;
        printf("{\"id\":%d", atoi(at + 5));
        if ((at = strstr(line, "\"legal\":["))) printf(",\"card\":%.4s", at + 9);
        else if ((at = strstr(line, "\"hand\":["))) printf(",\"cards\":[%.14s]", at + 8);
        puts("}");
        FLUSH;
    }
}
"""


def python(each="", top=""):
    """Return a bot that plays its first legal card.

    It runs `top` at the start, and `each` on every message before it answers.
    """
    return _PYTHON.format(alarm=_ALARM, top=top, each=textwrap.indent(each, "    "))


def c(flush="fflush(stdout)"):
    return {"bot.yaml": "build: cc -o bot bot.c\nrun: ./bot\n", "bot.c": _C.replace("FLUSH", flush)}


def save(source, folder, name="bot"):
    """Save a text as a .py file, or a dict of texts as a folder, and return the path."""
    if isinstance(source, str):
        return write(folder / f"{name}.py", source)
    for path, text in source.items():
        write(folder / name / path, text)
    return folder / name


def on_pass(action):
    return python(f"if kind == 'pass':\n{textwrap.indent(action, '    ')}")


def on_play(action):
    return python(f"if kind == 'play':\n{textwrap.indent(action, '    ')}")


def prints_on_pass(text):
    return on_pass(f"out({text})\ncontinue")


PRINTS_AT_END = python(
    "if kind == 'game_end': print('totals', m['totals'])",
    top="import atexit; atexit.register(print, 'goodbye')",
)


LIMITS = {"move_ms": 300, "memory_mb": 64, "processes": 32, "out_of_turn_ms": 100}
_START_BUSY_CHILD = (
    "subprocess.Popen(['sh', '-c', 'i=0; while [ $i -lt 9000000 ]; do i=$((i+1)); done'])"
)

# Name: the bot, the kinds of fault that are right under LIMITS, and a pattern for the message.
FORFEITERS = {
    "raises": (
        python("if trick >= 7: raise ValueError('no plan')"),
        "crash",
        r'(?s)code 1.*Traceback.*File "\w+.py", line.*ValueError: no plan$',
    ),
    "exits": (on_play("sys.exit(0)"), "crash", "exited with code 0"),
    "segfaults": (on_play("os.kill(os.getpid(), signal.SIGSEGV)"), "crash", "SIGSEGV"),
    "closes-stdout": (on_play("os.close(1); time.sleep(5)"), "crash", "closed its stdout"),
    "closes-stdin": (
        on_pass("os.close(0); out(json.dumps(reply) + '\\n'); time.sleep(5)"),
        "crash",
        "closed its stdin",
    ),
    "sleeps": (
        on_play("signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(60)"),
        "timeout",
        "within 300 ms",
    ),
    "late": (on_play("time.sleep(0.45)"), "timeout", "within 300 ms"),
    "thinks-too-long": (on_play("burn(0.45)"), "timeout", "within 300 ms.*computing"),
    "thinks-in-children": (
        on_pass(
            "for _ in range(4):\n    if not os.fork(): burn(0.15); os._exit(0)\n"
            "for _ in range(4): os.wait()"
        ),
        "timeout",
        "within 300 ms",
    ),
    "stops-itself": (on_play("os.kill(os.getpid(), signal.SIGSTOP)"), "timeout", "within 300 ms"),
    "no-flush": (c('if (strstr(line, "hello")) fflush(stdout)'), "timeout", "fflush"),
    "no-newline": (prints_on_pass("json.dumps(reply)"), "timeout", "no newline"),
    "buried-reply": (
        prints_on_pass("'hmm...' + json.dumps(reply) + '\\n'"),
        "timeout",
        "start its line",
    ),
    "stops-reading": (
        on_pass("out(json.dumps(reply) + '\\n'); time.sleep(60)"),
        "timeout",
        "stopped reading",
    ),
    "python-dict": (prints_on_pass("str(reply) + '\\n'"), "protocol", r"\{'id': 2.*json.dumps"),
    "wrong-id": (on_pass("reply['id'] = 77"), "protocol", 'wrong id.*"id": 77.*"id":2'),
    "text-id": (on_pass("reply['id'] = '2'"), "protocol", "wrong id"),
    "no-id": (on_pass("del reply['id']"), "protocol", "no id"),
    "two-replies": (on_pass("out(json.dumps(reply) + '\\n')"), "protocol", "id.*once"),
    "brackets": (
        prints_on_pass("""'{"id":2,"x":' + '[' * 20000 + ']' * 20000 + '}\\n'"""),
        "protocol",
        r"brackets: `.{100,120}\.\.\.`",
    ),
    "no-card": (on_play("reply['card'] = 'joker'"), "protocol", "joker"),
    "lacks-card": (
        on_play("reply['card'] = m['passed'][0]"),
        "illegal",
        r"not in the hand. Legal cards: \w\w",
    ),
    "revokes": (
        on_play(
            "if m['trick'] and m['legal'][0][1] == m['trick'][0][1]:\n"
            "    reply['card'] = min(m['hand'], key=lambda card: card in m['legal'])"
        ),
        "illegal",
        r"follow suit. Legal cards: \w\w",
    ),
    "passes-two": (on_pass("reply['cards'].pop()"), "illegal", "three cards, not 2. Legal cards"),
    "passes-one-thrice": (
        on_pass("reply['cards'] = m['hand'][:1] * 3"),
        "illegal",
        "three different cards. Legal cards",
    ),
    "floods-lines": (
        on_play("for _ in range(9999): out('y\\n' * 9999)"),
        "resource timeout",
        "limits",
    ),
    "floods": (on_play("for _ in range(9999): out('y' * 9999)"), "resource timeout", "limits"),
    "floods-reply": (on_play("for _ in range(9999): out('{' * 9999)"), "resource", "64 KB"),
    "floods-stderr": (
        on_play("for _ in range(9999): os.write(2, b'y' * 9999)"),
        "resource timeout",
        "limits",
    ),
    "memory": (on_play("hog = b'x' * (128 << 20); del hog"), "resource", "64 MB"),
    "memory-in-children": (
        on_pass(
            "for _ in range(4):\n"
            "    if not os.fork(): hog = b'x' * (24 << 20); time.sleep(9); os._exit(0)\n"
            "time.sleep(0.25)"
        ),
        "resource",
        "64 MB",
    ),
    "children": (
        on_pass("for _ in range(500): subprocess.Popen(['sleep', '9'])"),
        "resource",
        "32 processes",
    ),
    "spins": (
        on_pass(f"if m['id'] == 2: {_START_BUSY_CHILD}"),
        "resource",
        "100 ms of CPU out of turn",
    ),
}

SCRIPT = "#!/usr/bin/env python3\n" + python()
FOLDER = {"bot.yaml": "name: owl\nrun: ./bin/go", "bin/go": SCRIPT}


def zipped(members, date=(1980, 1, 1, 0, 0, 0)):
    """Return a zip of these members. A text that starts with `->` makes a link."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            info = zipfile.ZipInfo(name, date)
            data = text if isinstance(text, bytes) else text.encode()
            info.external_attr = (stat.S_IFLNK if data[:2] == b"->" else 0o644) << 16
            archive.writestr(info, data.removeprefix(b"->"), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(members, compression="gz", headers=None):
    """Return a tar archive of these members.

    A text that starts with `->` makes a link, with `=>` a hard link, and with `|>` a pipe.
    """
    buffer = io.BytesIO()
    kinds = {b"->": tarfile.SYMTYPE, b"=>": tarfile.LNKTYPE, b"|>": tarfile.FIFOTYPE}
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, text in members.items():
            info, data = tarfile.TarInfo(name), text if isinstance(text, bytes) else text.encode()
            if data[:2] in kinds:
                info.type, info.linkname = kinds[data[:2]], data[2:].decode()
            else:
                info.size = len(data)
            info.pax_headers = headers or {}
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


PACKERS = {"b.zip": zipped, "b.tar.gz": tarred, "b.tar": partial(tarred, compression="")}


CARELESS = """
from arena.sdk import Bot, rank, run, suit, winning_card

class Careless(Bot):
    def play(self, view):
        if not view.trick:
            return min(view.legal, key=rank)
        top = winning_card(view.trick)
        under = [card for card in view.legal if suit(card) != suit(top) or rank(card) < rank(top)]
        if self.rng.random() < self.options.get("slips", 0.6):
            return min(under, key=rank) if under == view.legal else view.legal[-1]
        return max(under, key=rank) if under else view.legal[0]

run(Careless)
"""
"""A bot that ducks, but tries to take a trick with the probability in its option `slips`."""


# It uses `late` only after the first deal, which is all that its build plays.
SIMULATING = """
from arena import sim
from arena.sdk import Bot, run

@sim.policy
def late(turn):
    return turn.legal & sim.QUEEN_OF_SPADES or sim.random_card(turn.legal, turn.random)

class Owl(Bot):
    def play(self, view):
        policy = sim.ducking_policy if view.deal == 1 else late
        points = sim.evaluate(view, self.rules, 300, policy, self.rng.getrandbits(32))
        return min(points, key=points.get)

    pass_cards = play

run(Owl)
"""
