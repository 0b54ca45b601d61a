"""After any sequence of changes, the roster and `entries/` agree, and no submission is lost."""

import random
import shutil
from contextlib import suppress
from pathlib import Path

import classes
import pytest
from helpers import write
from rosters import CUP, add_list, bot, change, entries, people, run_import

from arena.common.errors import InputError
from arena.competition import create, filing, packing, submit_to_folder, sync
from arena.competition.roster import commands
from arena.competition.roster.people import Roster
from arena.config import lineup
from arena.host.entry_installation import inspect_entry
from arena.store.competition_database import CompetitionDatabase

NAMES = ["Ann Lee", "Bo Roe", "Cy Fox", "Di Day"]
TEAMS = ["Owls", "Wrens"]


def take_step(rng, step, home):
    some = rng.sample(range(len(NAMES)), rng.randint(1, len(NAMES)))
    name, other = rng.sample([*NAMES, *TEAMS, "stray"], 2)
    shared = {"bot.py": bot(step)}
    class_ = [
        (str(7000 + n), NAMES[n], rng.choice([shared, {"bot.py": bot(f"{step} {n}")}]), "")
        for n in some
    ]
    rows = "".join(f"\n{NAMES[n]},{rng.choice([*TEAMS, '', ''])}" for n in some)
    files = sorted(CUP.glob("entries/[!.]*"))

    def submit():
        entry = lineup.resolve_bot(write("mine/bot.py", bot(step)).parent)
        manifest = packing.pack(entry, Path("packed.zip"), (), name, other)
        submit_to_folder.hand_in(Path("packed.zip"), name, manifest, CUP, rng.random() < 0.5)

    rng.choice(
        [
            lambda: run_import(classes.gradescope(home, class_, rng.randint(1, 28))),
            lambda: run_import(classes.canvas(home, class_, rng.randint(1, 99) * 100)),
            lambda: add_list(f"name,team{rows}", add_doubtful=True),
            lambda: change(commands.rename, name, other),
            lambda: change(commands.merge, name, other),
            lambda: change(commands.set_team, rng.choice([*TEAMS, "-", other]), name),
            lambda: change(commands.withdraw, name),
            lambda: change(commands.remove, name),
            lambda: change(commands.restore, name),
            lambda: change(commands.restore, other),
            lambda: write(f"cup/entries/{name.replace(' ', '_')}.py", bot(step)),
            lambda: files and rng.choice(files).unlink(),
            submit,
        ]
    )()


def check_agreement():
    rows = people().values()
    in_play = {
        row["team"] or row["name"]: row["hash"] for row in rows if row["status"] != "withdrawn"
    }
    hashes = {name: inspect_entry(each, (), set()).hash for name, each in entries().items()}
    assert {name: hash for name, hash in in_play.items() if hash}.items() <= hashes.items()
    assert hashes.keys() <= {row["team"] or row["name"] for row in rows}
    with CompetitionDatabase(CUP) as db:
        sync.sync(db)
        assert db.total_changes == 0
        assert all(filing.find_zip(db, each) for each in db.submissions())
        roster = Roster(db)
        for person in roster.current():
            assert not person.team or (roster.people[person.team].is_team and not person.is_team)
            assert not person.team or roster.people[person.team].is_current
            assert not person.entry or roster.entrant_for(roster.entries[person.entry]) == person


@pytest.mark.parametrize("seed", range(6))
def test_the_roster_and_the_entries_agree_after_every_step(seed, home):
    rng = random.Random(seed)
    create.create_competition(CUP)
    shutil.rmtree("cup/entries")
    for step in range(40):
        with suppress(InputError):
            take_step(rng, step, home)
        check_agreement()
