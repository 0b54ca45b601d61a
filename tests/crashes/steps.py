"""Defines the steps that write to a competition folder or a run, each as small as it can be."""

import hashlib
import io
import itertools
import os
import re
import secrets
import shutil
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import coaches
from crashes.harness import Step
from helpers import unpack, write

from arena.cli import main
from arena.common import times
from arena.common.errors import ArenaError, describe_error
from arena.common.progress import Progress
from arena.competition import (
    create,
    invitations,
    organiser_actions,
    sync,
    uploads,
)
from arena.competition.site_setup import CompetitionFolder
from arena.services import supervisor, upload_check
from arena.store.competition_database import CompetitionDatabase

STORED = Path(__file__).parents[1] / "stored"
CUP = Path("cup")
RULES = "rules: {max_deals: 1}\nsandbox: off\nworkers: 1\n"
CONFIG = f"name: cup\nbots: [entries/*]\ngames_per_bot: 4\n{RULES}"
RUN = "run cup/config.yaml --out cup/results/cup"
INVITE = "invite cup ann bo --url http://127.0.0.1:8000"
_SMALL = "--config rules.yaml --field duck duck duck --seed 1 --out out --resume"


def arena(line):
    """Run a command in this process. The seeds that it draws depend only on the command."""
    numbers = itertools.count()

    def token(size=32):
        return hashlib.shake_128(f"{line} {next(numbers)}".encode()).digest(size)

    sys.argv = ["arena", *line.split()]
    with mock.patch.object(secrets, "token_bytes", os.urandom if "invite" in line else token):
        try:
            main.main()
        except SystemExit as stop:
            if stop.code:
                raise


def bot(mark):
    """Return the source of a bot that prints at each move, so that it has a log."""
    last = "        return min(view.legal, key=rank)\n"
    printing = f"        print({mark!r}, file=sys.stderr, flush=True)\n{last}"
    return "import sys\n" + create.read_example().replace(last, printing)


def command(line, *preparations, **more):
    """Make a step of a command. Each preparation is a command or a function."""
    return Step(partial(_run_all, preparations), partial(arena, line), **more)


def _run_all(actions):
    for action in actions:
        arena(action) if isinstance(action, str) else action()


def competition(config=CONFIG):
    arena("init cup")
    write("cup/config.yaml", config)


def export(version):
    for id, name in enumerate(["Ann Lee", "bo"], 701):
        write(f"class/{name}_{id}_assignsubmission_file/bot.py", bot(f"{name} {version}"))
    if version > 1:
        write("class/Cy_703_assignsubmission_file/essay.pdf", "")
    shutil.make_archive("class", "gztar", "class")


def entries(*names, version=1):
    for name in names:
        write(f"cup/entries/{name}.py", bot(f"{name} {version}"))


def gauntlet(*more):
    """Create a gauntlet of one entrant or more. Its field plays inside the worker."""
    competition(f"{CONFIG}format: gauntlet\nfield: [duck, duck, duck]\n")
    Path("cup/entries/example.py").unlink()
    entries("ann", *more)


def half_played():
    """Leave the run as a kill would, once the first of its games are stored."""
    from arena.store.run_database import RunStore

    add = RunStore.add

    def add_and_stop(store, games):
        if add(store, games):
            os._exit(0)
        return []

    with mock.patch.object(RunStore, "add", add_and_stop):
        arena(RUN)


def format_1():
    shutil.unpack_archive(STORED / "format-1-each-kind.zip", "all")
    for name in (
        "gauntlet",
        "gauntlet.yaml",
        "low.py",
        "shaky.py",
        "dice.py",
        "first.py",
        "last.py",
    ):
        Path("all", name).rename(name)
    shutil.rmtree("all")
    write("low.py", Path("low.py").read_text() + "# again\n")
    write("gauntlet.yaml", Path("gauntlet.yaml").read_text() + "\nsandbox: off\nworkers: 1\n")


def without_interrupted_run(files):
    """Drop the run that the interrupted command began, which `--fresh` moves aside."""
    began = "cup/results/cup.old-2/run.sqlite" in files
    return {name: file for name, file in files.items() if not (began and "cup.old-2" in name)}


def invite(line):
    """Run the command and append its links to a file on the same disk, as `>> links.csv` does."""
    os.dup2(os.open("links.csv", os.O_WRONLY | os.O_APPEND), 1)
    arena(line)


def lost_links():
    printed = dict(re.findall(r"(?m)^(\w+),\S+/join/(\w+)$", Path("links.csv").read_text()))
    with CompetitionDatabase(CUP) as db:
        holders = [invitations.find_by_link(db, secret) for secret in printed.values()]
    names = sorted(holder.name for holder in holders if holder)
    return "" if names == ["ann", "bo"] else f"only {names} have a link that works"


def invitation(line, *preparations):
    return Step(
        partial(_run_all, [competition, *preparations, Path("links.csv").touch]),
        partial(invite, line),
        check=lost_links,
        adjust=lambda files: files | {"links.csv": None},
    )


def on_site(action, *preparations):
    """Make a step of what one of the site's processes does. An error ends it like a command."""

    def act():
        try:
            supervisor.clear_leftovers(_competition_folder())
            action()
        except (ArenaError, OSError) as error:
            print(f"Error: {describe_error(error)}")
            sys.exit(1)

    config = partial(competition, CONFIG.replace("sandbox: off\n", ""))
    start = [
        config,
        INVITE,
        "invite cup --organiser",
        lambda: _competition_folder().prepare(Progress()),
    ]
    return Step(partial(_run_all, [*start, *preparations]), act)


def _competition_folder():
    return CompetitionFolder(CUP.absolute(), 1)


def upload(version=1):
    data, terms = bot(f"ann {version}").encode(), _competition_folder().config().terms
    with CompetitionDatabase(CUP) as db:
        sent = uploads.SentFile("bot.py", io.BytesIO(data), len(data))
        uploads.accept(uploads.UploadAllowance(db, terms, db.person(1), times.now()), [sent])


def check():
    with CompetitionDatabase(CUP) as db:
        unchecked = db.uploads("waiting", "checking")
        for each in unchecked:
            db.set_state(each, "checking")
    for each in unchecked:
        upload_check.check_upload(_competition_folder(), each.id, Progress())


def file_uploads():
    with sync.open_roster(CUP):
        pass


def withdraw():
    with CompetitionDatabase(CUP) as db:
        organiser_actions.withdraw(db, db.person(3), 1)
    file_uploads()


def readmit():
    with CompetitionDatabase(CUP) as db:
        organiser_actions.readmit(db, db.person(3), 1)
    file_uploads()


_IMPORT = "import class.tar.gz --to cup"
_SUBMIT = "submit mine.py --to cup --name ann --author ann"
_BY_HAND = partial(entries, "bo", version=0)
_TWO_BY_HAND = partial(entries, "ann", "bo")
_CLASS_LIST = partial(write, "list.csv", "name,team\nAnn Lee,Owls\nbo,Owls\n")
_TWO_ENTRANTS = partial(gauntlet, "bo")
_RULES = partial(write, "rules.yaml", RULES)
_FINAL = f"name: final\nfinal: {{of: results/cup, top: 2}}\ngames_per_bot: 4\n{RULES}"
_REVIEW = "review cup/results/cup ann --coach coach.py --games 1 --config rules.yaml"
_OTHER_COACH = partial(coaches.coach, f"-{coaches.HIGH}")
_UPDATE = f"{RUN} --update"


def _write_own_bot(version):
    return partial(write, "mine.py", bot(f"mine {version}"))


_ONE_REFERENCE = partial(competition, f"{CONFIG}marks: {{duck: 100}}\n")
STEPS = {
    "init": command("init cup"),
    "init-update": command("init cup --update", competition),
    "import-first": command(_IMPORT, competition, _BY_HAND, partial(export, 1)),
    "import-second": command(_IMPORT, competition, partial(export, 1), _IMPORT, partial(export, 2)),
    "submit-first": command(_SUBMIT, competition, _write_own_bot(1)),
    "submit-second": command(_SUBMIT, competition, _write_own_bot(1), _SUBMIT, _write_own_bot(2)),
    "roster-list": command(
        "roster cup --from list.csv", competition, partial(export, 1), _IMPORT, _CLASS_LIST
    ),
    "roster-merge": command("roster cup --merge bo ann", competition, _TWO_BY_HAND),
    "roster-migration": command("roster cup", partial(unpack, "site-1", CUP)),
    "invite": invitation(INVITE),
    "invite-renew": invitation(f"{INVITE} --renew", INVITE),
    "upload": on_site(upload),
    "upload-check": on_site(check, upload),
    "upload-filing": on_site(file_uploads, upload, check),
    "upload-refiling": on_site(
        file_uploads, upload, check, file_uploads, partial(upload, 2), check
    ),
    "withdrawal": on_site(withdraw, upload, check, file_uploads),
    "readmission": on_site(readmit, upload, check, file_uploads, withdraw),
    "run": command(RUN, gauntlet),
    "run-resumed": command(RUN, gauntlet, half_played),
    "run-fresh": command(f"{RUN} --fresh --seed 2", gauntlet, RUN, adjust=without_interrupted_run),
    "update-added": command(_UPDATE, gauntlet, RUN, partial(entries, "cy")),
    "update-replaced": command(_UPDATE, gauntlet, RUN, partial(entries, "ann", version=2)),
    "update-removed": command(_UPDATE, _TWO_ENTRANTS, RUN, Path("cup/entries/bo.py").unlink),
    "update-format-1": command("run gauntlet.yaml --out gauntlet --update", format_1),
    "final": command(
        "run cup/final.yaml --out final",
        _TWO_ENTRANTS,
        RUN,
        partial(write, "cup/final.yaml", _FINAL),
    ),
    "compare": command(
        f"compare mine.py random --max-games 12 {_SMALL}", _RULES, _write_own_bot(1)
    ),
    "race": command(f"race mine.py random moon --max-games 72 {_SMALL}", _RULES, _write_own_bot(1)),
    "grades": command("grades cup --games 24", _ONE_REFERENCE, partial(export, 1), _IMPORT),
    "report": command("report cup/results/cup", gauntlet, RUN),
    "review-first": command(_REVIEW, gauntlet, RUN, _RULES, partial(coaches.coach, coaches.HIGH)),
    "review-second": command(
        _REVIEW, gauntlet, RUN, _RULES, partial(coaches.coach, coaches.HIGH), _REVIEW, _OTHER_COACH
    ),
}
