"""The commands around a competition: `new`, `check`, `submit` and `init`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.terminal import Display, show
from arena.errors import InputError
from arena.text import listing

Author = Annotated[str, typer.Option(metavar="TEXT", help="Your name or your team's.")]


def new(
    path: Annotated[Path, typer.Argument(help="The folder to make. It names the bot.")],
    lang: Annotated[str, typer.Option(metavar="python|javascript|c|java")] = "python",
    author: Author = "",
) -> None:
    """Make a starter bot."""
    from arena.entries import builtin
    from arena.workshop import starters

    if path.name.lower() in builtin.NAMES:
        Display().warn(f"{path.name} is a built-in bot's name. Where both are, it means yours.")
    source, bot = starters.bot(path, lang, author), shlex.quote(str(path))
    show(f"Made {path}. It plays as it is; the function to improve is `play` in {source}.\n")
    show(f"  arena check {bot}\n  arena compare {bot} duck\n  arena play {bot}")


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
    show(f"  cd {shlex.quote(str(folder))}")
    show("  arena check entries/* --config config.yaml\n  arena run config.yaml")


def check(
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help="Files, folders or zips.")],
    config: options.Conditions = None,
    workers: options.Workers = None,
    trust: Annotated[
        bool, typer.Option("--trust", help="Go on with no sandbox where a config requires one.")
    ] = False,
) -> None:
    """Vet bots: build them, play them, and say what to mend."""
    from arena.cli import verdicts
    from arena.config import lineup
    from arena.config import settings as configs
    from arena.workshop.bench import bench_for
    from arena.workshop.check import check_all

    settings = configs.override(configs.conditions(config), workers, None, None)
    found = lineup.all_named(bots)
    settings = replace(configs.trusting(settings) if trust else settings, bots=tuple(found))
    with bench_for(settings, Display()) as bench:
        reports = check_all(bench, found, verdicts.tick if len(found) > 1 else lambda report: None)
    if len(reports) == 1:
        verdicts.show_steps(reports[0])
    else:
        verdicts.show_class(reports)
    if any(report.failure for report in reports):
        raise typer.Exit(1)


def submit(
    bot: Annotated[str, typer.Argument(help="A file, folder or zip.")],
    to: Annotated[
        Path, typer.Option(metavar="DIR|FILE.zip", help="A competition folder, or a zip to write.")
    ],
    name: Annotated[str, typer.Option(metavar="TEXT", help="[default: the bot's own]")] = "",
    author: Author = "",
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Replace another author's entry of this name.")
    ] = False,
    config: options.Conditions = None,
) -> None:
    """Check a bot, pack it, and hand it in."""
    import zipfile

    from arena.cli import verdicts
    from arena.competition import submit as handing
    from arena.config import lineup
    from arena.config import settings as configs
    from arena.entries.contents import BrokenEntry
    from arena.workshop.bench import bench_for
    from arena.workshop.check import check_all

    only_zip = to.suffix.lower() == ".zip" and not to.is_dir()
    if not only_zip:
        handing.require_competition(to)
    elif not to.parent.is_dir():
        raise InputError(f"There is no folder {to.parent}. Make it, or choose another for --to.")
    settings = configs.conditions(config or (None if only_zip else to / handing.CONFIG))
    source = lineup.named(bot)
    with bench_for(configs.trusting(settings), Display()) as bench:
        packed = bench.folder / "entry.zip"
        try:
            manifest = handing.pack(source, packed, {*bench.private, to.resolve()}, name, author)
        except BrokenEntry as error:
            raise InputError(f"{source.name}: {error}") from None
        entry = lineup.Entry(manifest.name or (to.stem if only_zip else source.name), packed)
        (report,) = check_all(bench, [entry])
        if report.failure:
            verdicts.show_steps(report)
            show("Nothing was submitted.")
            raise typer.Exit(1)
        with zipfile.ZipFile(packed) as archive:
            held = archive.namelist()
        if only_zip:
            handing.put(packed, to)
            filed = handing.Filed(to, [])
        else:
            filed = handing.file_entry(packed, entry.name, manifest, to, take_over)
    verdicts.show_steps(report)
    author = manifest.author or "none, so anyone's entry of this name replaces it. Give --author"
    show(f"\nReceipt\n  bot:    {entry.name}\n  author: {author}")
    show(f"  file:   {filed.path}\n  holds:  {listing(held, 12)}\n  hash:   {report.hash}")
    for path in filed.aside:
        show(f"The entry that it replaces is now {path}.")
    show("The report will show this hash.")
    if not only_zip and (to / ".git").exists():
        show("Commit and push the file to hand it in.")
