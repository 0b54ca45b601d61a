"""The commands for entrants and organisers: `new`, `check`, `submit`, `import` and `init`."""

import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated, get_args

import typer

from arena.cli import options
from arena.cli.options import flag, with_value
from arena.cli.terminal import Display, echo, echo_json, echo_table
from arena.common import shell
from arena.common.errors import InputError
from arena.common.text import join_words, one_line

Author = Annotated[str, with_value("TEXT", "Your name or your team's.")]


def new(
    path: Annotated[Path, typer.Argument(help="The folder to make. It names the bot.")],
    lang: Annotated[
        str, with_value("NAME", "python, javascript, c, cpp, java, rust, go or csharp.")
    ] = "python",
    author: Author = "",
) -> None:
    """Make a starter bot."""
    from arena.devtools import starters
    from arena.entries import builtin

    if path.name.lower() in builtin.NAMES:
        Display().warn(f"{path.name} is a built-in bot's name. Where both are, it means yours.")
    source, bot = starters.create_bot(path, lang, author), shell.format_command(path)
    echo(f"Made {path}. It plays as it is; the function to improve is marked in {source}.\n")
    echo(f"  arena check {bot}\n  arena compare {bot} duck\n  arena play {bot}")
    if source.suffix == ".py":
        echo(f"\nIts tests need `pip install pytest`:\n\n  pytest {bot}")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make.")],
    update: Annotated[
        bool, flag("--update", "Only write the entrants' page again from the config.")
    ] = False,
) -> None:
    """Make a competition folder."""
    from arena.competition import create

    if update:
        backup = create.update_page(folder)
        echo(f"Wrote {folder / create.PAGE}." + (f" The old page is {backup}." if backup else ""))
        return
    create.create_competition(folder)
    echo(f"Made {folder}, with config.yaml, entries/ and a page for entrants, {create.PAGE}.\n")
    echo(f"  cd {shell.format_command(folder)}")
    echo("  arena check entries/*\n  arena run config.yaml")
    echo("\nOr, for uploads by personal links and a live ladder:\n\n  arena serve .")
    if sys.platform != "linux":
        echo(
            "\nThose need Linux's sandbox, which on Windows means WSL 2. To `check` and `run` only "
            "bots that you trust, set `sandbox: auto` in config.yaml."
        )


def check(
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help="Files, folders or zips.")],
    config: options.Config = None,
    workers: options.Workers = None,
    trust: options.Trust = False,
    option: Annotated[list[str] | None, options.bot_option("each bot")] = None,
    as_json: options.Json = False,
) -> None:
    """Check bots: build them, play them, and say what to fix."""
    from arena.cli import check_output
    from arena.config import competitions, lineup
    from arena.devtools.check import check_all
    from arena.devtools.temp_workspace import open_temp_workspace

    entries = lineup.resolve_bots(bots, options.parse_options(option, "--option"))
    execution = competitions.choose_execution(config, entries, Display()).with_workers(workers)
    with open_temp_workspace(execution.with_trust(trust), entries, Display()) as workspace:
        on_result = check_output.show_status if len(entries) > 1 else lambda _: None
        results = check_all(workspace, entries, on_result)
    if as_json:
        data = [result.as_data() for result in results]
        echo_json({"ok": all(bot["ok"] for bot in data), "bots": data})
    elif len(results) == 1:
        check_output.show_steps(results[0])
    else:
        check_output.show_many(results)
    if any(result.failure for result in results):
        raise typer.Exit(1)


def submit(
    bot: Annotated[str, typer.Argument(help="A file, folder or zip.")],
    to: Annotated[
        str,
        with_value(
            "LINK|DIR|FILE.zip", "Your link to a site, a competition folder, or a zip to write."
        ),
    ],
    name: Annotated[str, with_value("TEXT", "The entry's name. [default: the bot's own]")] = "",
    author: Author = "",
    take_over: Annotated[
        bool, flag("--take-over", "Replace another author's entry of this name.")
    ] = False,
    config: options.Config = None,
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
            Display().warn(
                f"The site has your name and its own config. Unused: {join_words(unused)}."
            )
        _submit_to_site(bot, to)
        return
    receipt = submit(
        bot, Path(to), Display(), name=name, author=author, take_over=take_over, config=config
    )
    result, filed = receipt.check, receipt.filed
    check_output.show_steps(result)
    if filed is None:
        echo("Nothing was submitted.")
        raise typer.Exit(1)
    author = receipt.author or "none, so any entry of this name from this account replaces it"
    name = filed.name or result.name
    echo(f"\nReceipt\n  bot:    {name}\n  author: {author}\n  file:   {filed.path}")
    echo(f"  holds:  {join_words(receipt.files, 12)}\n  hash:   {result.hash}")
    for path in filed.backups:
        echo(f"The entry that it replaces is now {path}.")
    echo("The report will show this hash.")
    if Path(to, ".git").exists():
        echo("Commit and push the file to hand it in.")


def _submit_to_site(bot: str, link: str) -> None:
    from arena.cli import check_output
    from arena.competition.site_client import SiteClient

    client = SiteClient(link, Display())
    status, result, files = client.upload(bot)
    check_output.show_steps(result)
    if status is None or result.failure:
        echo(status.message if status else "Nothing was submitted.")
        raise typer.Exit(1)
    echo(f"\nReceipt\n  bot:    {result.name}\n  upload: {status.number}, at {status.at}")
    echo(f"  holds:  {join_words(files, 12)}\n  hash:   {result.hash}")
    echo(f"The ladder is at {client.address}/, and your link leads to your games.")


def import_(
    source: Annotated[Path, typer.Argument(help="A class's hand-ins, as an archive or a folder.")],
    to: Annotated[Path, with_value("DIR", "The competition's folder.")],
    dry_run: Annotated[
        bool, flag("--dry-run", "Show what would be filed, and change nothing.")
    ] = False,
    allow_older: Annotated[
        bool, flag("--allow-older", "Also file hand-ins that are older than their entries.")
    ] = False,
) -> None:
    """File a class's hand-ins, one entry a person."""
    from arena.competition.lms import attempts, importing
    from arena.config import competitions, loading
    from arena.runs.folder_selection import find_run_folder
    from arena.store.run_database import is_run

    imported = importing.import_class(source, to, dry_run, Display(), allow_older)
    for remark in imported.remarks:
        echo(remark)
    rows = []
    for row in imported.rows:
        hand_in = row.hand_in
        if row.outcome == "unusable":
            echo(f"{row.name}: {row.note}")
        note = one_line(row.note.split("\n")[0], 50)
        rows.append((row.name, hand_in.id, "late" if hand_in.late else "", row.outcome, note))
    echo()
    echo_table(["entry", "id", "", "result", "runs, or why not"], rows, left=range(5))
    outcomes = Counter(row.outcome for row in imported.rows)
    totals = ", ".join(f"{outcomes[each]} {each}" for each in get_args(attempts.Outcome))
    config, has_run = to / competitions.CONFIG, False
    with suppress(InputError):
        has_run = is_run(find_run_folder(loading.load(config, False, other_machine=True), to))
    next_step = f"Next: arena run {shell.format_command(config)}" + " --update" * has_run
    next_step += f"\nOr, for marks: {shell.format_command('arena', 'grades', to)}"
    echo(f"\n{totals}. " + ("Nothing was changed." if dry_run else next_step))
