"""The commands around a competition: `new`, `check`, `submit`, `import` and `init`."""

import json
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated, get_args

import typer

from arena.cli import options
from arena.cli.terminal import Display, show, table
from arena.common import shell
from arena.common.errors import InputError
from arena.common.text import listing, one_line

Author = Annotated[str, typer.Option(metavar="TEXT", help="Your name or your team's.")]


def new(
    path: Annotated[Path, typer.Argument(help="The folder to make. It names the bot.")],
    lang: Annotated[
        str,
        typer.Option(metavar="NAME", help="python, javascript, c, cpp, java, rust, go or csharp."),
    ] = "python",
    author: Author = "",
) -> None:
    """Make a starter bot."""
    from arena.devtools import starters
    from arena.entries import builtin

    if path.name.lower() in builtin.NAMES:
        Display().warn(f"{path.name} is a built-in bot's name. Where both are, it means yours.")
    source, bot = starters.create_bot(path, lang, author), shell.line(path)
    show(f"Made {path}. It plays as it is; the function to improve is marked in {source}.\n")
    show(f"  arena check {bot}\n  arena compare {bot} duck\n  arena play {bot}")
    if source.suffix == ".py":
        show(f"\nIts tests need `pip install pytest`:\n\n  pytest {bot}")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make.")],
    update: Annotated[
        bool, typer.Option("--update", help="Only write the entrants' page again from the config.")
    ] = False,
) -> None:
    """Make a competition folder."""
    from arena.competition import create

    if update:
        aside = create.update_page(folder)
        show(f"Wrote {folder / create.PAGE}." + (f" The old page is {aside}." if aside else ""))
        return
    create.competition(folder)
    show(f"Made {folder}, with config.yaml, entries/ and a page for entrants, {create.PAGE}.\n")
    show(f"  cd {shell.line(folder)}")
    show("  arena check entries/*\n  arena run config.yaml")
    show("\nOr, for uploads by personal links and a live ladder:\n\n  arena serve .")
    if sys.platform != "linux":
        show(
            "\nThose need Linux's sandbox, which on Windows means WSL 2. To `check` and `run` only "
            "bots that you trust, set `sandbox: auto` in config.yaml."
        )


def check(
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help="Files, folders or zips.")],
    config: options.Conditions = None,
    workers: options.Workers = None,
    trust: options.Trust = False,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="An option for each bot. Repeatable."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Vet bots: build them, play them, and say what to mend."""
    from arena.cli import check_output
    from arena.config import competitions, lineup
    from arena.devtools.check import check_all
    from arena.devtools.temp_workspace import open_temp_workspace

    found = lineup.resolve_bots(bots, options.bot_options(option, "--option"))
    execution = competitions.choose_execution(config, found, Display()).with_workers(workers)
    with open_temp_workspace(execution.trusting(trust), found, Display()) as workspace:
        checkups = check_all(
            workspace, found, check_output.tick if len(found) > 1 else lambda _: None
        )
    if as_json:
        print(json.dumps(check_output.data(checkups)))
    elif len(checkups) == 1:
        check_output.show_steps(checkups[0])
    else:
        check_output.show_class(checkups)
    if any(checkup.failure for checkup in checkups):
        raise typer.Exit(1)


def submit(
    bot: Annotated[str, typer.Argument(help="A file, folder or zip.")],
    to: Annotated[
        str,
        typer.Option(
            metavar="LINK|DIR|FILE.zip",
            help="Your link to a site, a competition folder, or a zip to write.",
        ),
    ],
    name: Annotated[
        str, typer.Option(metavar="TEXT", help="The entry's name. [default: the bot's own]")
    ] = "",
    author: Author = "",
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Replace another author's entry of this name.")
    ] = False,
    config: options.Conditions = None,
) -> None:
    """Check a bot, pack it, and hand it in."""
    from arena.cli import check_output
    from arena.competition import site_client
    from arena.competition.submit import submit

    if site_client.is_link(bot):
        raise InputError("The link goes after --to, as in `arena submit mybot --to LINK`.")
    if site_client.is_link(to):
        given = {"--name": name, "--author": author, "--take-over": take_over, "--config": config}
        if unused := [flag for flag, value in given.items() if value]:
            Display().warn(f"The site has your name and its own config. Unused: {listing(unused)}.")
        _submit_to_site(bot, to)
        return
    receipt = submit(
        bot, Path(to), Display(), name=name, author=author, take_over=take_over, config=config
    )
    checkup, filed = receipt.checkup, receipt.filed
    check_output.show_steps(checkup)
    if filed is None:
        show("Nothing was submitted.")
        raise typer.Exit(1)
    author = receipt.author or "none, so any entry of this name from this account replaces it"
    show(f"\nReceipt\n  bot:    {checkup.name}\n  author: {author}\n  file:   {filed.path}")
    show(f"  holds:  {listing(receipt.files, 12)}\n  hash:   {checkup.hash}")
    for path in filed.aside:
        show(f"The entry that it replaces is now {path}.")
    show("The report will show this hash.")
    if Path(to, ".git").exists():
        show("Commit and push the file to hand it in.")


def _submit_to_site(bot: str, link: str) -> None:
    from arena.cli import check_output
    from arena.competition.site_client import Courier

    courier = Courier(link, Display())
    status, checkup, files = courier.hand_in(bot)
    check_output.show_steps(checkup)
    if status is None or checkup.failure:
        show(status.says if status else "Nothing was submitted.")
        raise typer.Exit(1)
    show(f"\nReceipt\n  bot:    {checkup.name}\n  upload: {status.number}, at {status.at}")
    show(f"  holds:  {listing(files, 12)}\n  hash:   {checkup.hash}")
    show(f"The ladder is at {courier.address}/, and your link leads to your games.")


def import_(
    source: Annotated[Path, typer.Argument(help="A class's hand-ins, as an archive or a folder.")],
    to: Annotated[Path, typer.Option(metavar="DIR", help="The competition's folder.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be filed, and change nothing.")
    ] = False,
    allow_older: Annotated[
        bool,
        typer.Option("--allow-older", help="Also file hand-ins that are older than their entries."),
    ] = False,
) -> None:
    """File a class's hand-ins, one entry a person."""
    from arena.competition.lms import importing
    from arena.config import competitions, loading
    from arena.runs.run_folders import find_run_folder
    from arena.store.database import is_run

    imported = importing.import_class(source, to, dry_run, Display(), allow_older)
    for remark in imported.remarks:
        show(remark)
    rows = []
    for row in imported.rows:
        given = row.label.hand_in
        if row.outcome == "unusable":
            show(f"{row.label.name}: {row.note}")
        note = one_line(row.note.split("\n")[0], 50)
        rows.append((row.label.name, given.id, "late" if given.late else "", row.outcome, note))
    show()
    table(["entry", "id", "", "result", "runs, or why not"], rows, left=range(5))
    outcomes = Counter(row.outcome for row in imported.rows)
    totals = ", ".join(f"{outcomes[each]} {each}" for each in get_args(importing.Outcome))
    config = shell.line(to / competitions.CONFIG)
    under_way = False
    with suppress(InputError):
        under_way = is_run(
            find_run_folder(loading.load(to / competitions.CONFIG, False, other_machine=True), to)
        )
    after = f"Next: arena run {config}" + " --update" * under_way
    show(f"\n{totals}. " + ("Nothing was changed." if dry_run else after))
