"""Run a class of 60 graded entries in mixed forms, five broken, from `init` to `verify`."""

import json
import shutil
import subprocess
import time
from pathlib import Path

from arena import api
from arena.devtools import starters
from benchmarks import runs

# Each language's starter, patched to avoid tricks, except for a share of random moves.
_PLAY = {
    "python": (
        "return min(view.legal, key=rank)",
        """if self.rng.random() < RANDOM_SHARE:
            return self.rng.choice(view.legal)
        led = [card for card in view.trick if card[1] == view.trick[0][1]]
        safe = [c for c in view.legal if led and (c[1] != led[0][1] or rank(c) < max(map(rank, led)))]
        return max(safe, key=rank) if safe else min(view.legal, key=rank)""",
    ),
    "javascript": (
        "return lowToHigh(view.legal)[0];",
        """if (Math.random() < RANDOM_SHARE) return view.legal[Math.floor(Math.random() * view.legal.length)];
  const top = lowToHigh(view.trick.filter((card) => card[1] === view.trick[0][1])).pop();
  const safe = view.legal.filter((card) => top && (card[1] !== top[1] || rank(card) < rank(top)));
  return lowToHigh(safe).pop() ?? lowToHigh(view.legal)[0];""",
    ),
    "c": (
        "return lowest;",
        """if (rand() < RANDOM_SHARE * RAND_MAX) return view->legal.cards[rand() % view->legal.count];
    Card top = view->trick.cards[0], best = {0, 0};
    for (const Card *c = view->trick.cards; c < view->trick.cards + view->trick.count; c++)
        if (c->suit == top.suit && c->rank > top.rank) top = *c;
    for (const Card *c = view->legal.cards; c < view->legal.cards + view->legal.count; c++)
        if (top.rank && (c->suit != top.suit || c->rank < top.rank) && c->rank > best.rank) best = *c;
    return best.rank ? best : lowest;""",
    ),
    "java": (
        "return Collections.min(view.legal, BY_RANK);",
        """if (Arena.RANDOM.nextDouble() < RANDOM_SHARE) return view.legal.get(Arena.RANDOM.nextInt(view.legal.size()));
        String top = null, best = null;
        for (String c : view.trick)
            if (top == null || Arena.suit(c) == Arena.suit(top) && Arena.rank(c) > Arena.rank(top)) top = c;
        for (String c : view.legal)
            if (top != null && (Arena.suit(c) != Arena.suit(top) || Arena.rank(c) < Arena.rank(top))
                    && (best == null || Arena.rank(c) > Arena.rank(best))) best = c;
        return best != null ? best : Collections.min(view.legal, BY_RANK);""",
    ),
}
_LANGUAGES = ("python", "c", "python", "javascript", "python", "c", "python", "java")
_WORKING_ENTRIES = 55


def make_entries(entries: Path) -> None:
    for grade in range(_WORKING_ENTRIES):
        language = _LANGUAGES[grade % len(_LANGUAGES)]
        folder = entries / f"grade-{grade:02}-{language}"
        source = starters.create_bot(folder, language, f"Team {grade}")
        starter, graded = _PLAY[language]
        share = f"{grade / (_WORKING_ENTRIES - 1):.3f}"
        source.write_text(
            source.read_text().replace(starter, graded.replace("RANDOM_SHARE", share))
        )
        if grade % 3 == 1:
            shutil.make_archive(str(folder), "zip", entries, folder.name)
            shutil.rmtree(folder)
        elif grade % 3 == 2 and language in ("python", "javascript"):
            source.rename(folder.with_suffix(source.suffix))
            shutil.rmtree(folder)
    (entries / "broken-syntax.py").write_text("def play(:\n")
    (entries / "broken-silent.py").write_text("import sys\nsys.stdin.read()\n")
    (entries / "broken-zip.zip").write_bytes(b"PK\x03\x04 cut short")
    starters.create_bot(entries / "broken-build", "c", "").write_text("int main( {")
    starters.create_bot(entries / "broken-command", "python", "")
    (entries / "broken-command" / "bot.yaml").write_text(json.dumps({"run": "pyton bot.py"}))


def measure(scratch: Path) -> None:
    def step(words: str, code: int) -> str:
        started = time.perf_counter()
        command = [*runs.ARENA, *words.split()]
        result = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        assert result.returncode == code, result.stdout + result.stderr
        print(f"arena {words[:40]:<40} {time.perf_counter() - started:6.1f} s", flush=True)
        return result.stdout + result.stderr

    step("init .", 0)
    (scratch / "entries" / "example.py").unlink()
    make_entries(scratch / "entries")
    everyone = " ".join(f"entries/{path.name}" for path in sorted((scratch / "entries").iterdir()))
    print(step(f"check --config config.yaml {everyone}", 1).count("FAIL: "), "failed")
    print(step("run config.yaml", 2).count("\nbroken-"), "named before any game")
    step("run config.yaml --skip-broken --out run", 0)
    step("verify run", 0)
    run = api.load(scratch / "run")
    grades = run.standings["bot"].str[6:8].astype(int)
    print(
        f"{len(grades)} bots, {len(run.games) // 4:,} games, {len(run.faults)} faults, "
        f"{len(run.head_to_head) // 2:,} pairs met. Spearman's correlation of rank and grade: "
        f"{grades.corr(run.standings['rank'], 'spearman'):.3f}"
    )
