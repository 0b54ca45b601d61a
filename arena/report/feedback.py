"""A folder for each entrant, fit to hand to them: nothing of other bots' output, and no seed."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import msgspec
import pandas as pd

from arena import disk
from arena.entries.diagnosis import Symptoms, likely_fix
from arena.limits import MB
from arena.report import csvfiles, logs, verdict, wording
from arena.report.profiles import Profile
from arena.stats.analysis import Analysis
from arena.store import pack
from arena.store.allowance import FORFEIT_LOGS, Shares, wordless
from arena.store.database import Store
from arena.store.folder import BOTS
from arena.store.pack import Pack, Played
from arena.store.plan import Contestant
from arena.text import count, one_line, safe_name

FOLDER = "feedback"
MOST_GAMES = 500
_MOST_BYTES = pack.MAX_BYTES // 2
MOST_WORD_BYTES = 24 * MB
_OWN_TABLES = ("standings", "head_to_head", "stats", "timing", "faults", "differences")


def write_all(
    store: Store, analysis: Analysis, tables: dict[str, pd.DataFrame], everyone: list[Profile]
) -> None:
    plan = store.plan
    for profile in everyone[: plan.entrants]:
        bot = profile.bot
        folder = store.folder / FOLDER / bot.folder
        shares = Shares(MOST_WORD_BYTES, _size)
        games = _games(store, profile, shares)
        own = Pack(plan.name, plan.rules, plan.limits, {bot.name: bot.options}, games, bot.name)
        disk.write(folder / pack.FILE, msgspec.msgpack.encode(own))
        for name in _OWN_TABLES:
            rows = tables[name][tables[name]["bot"] == bot.name]
            disk.write(folder / f"{name}.csv", csvfiles.csv_text(rows))
        seats = tables["games"][tables["games"]["game"].isin([game.id for game in games])]
        disk.write(folder / "games.csv", csvfiles.csv_text(seats))
        logs.write_own(store, profile.number, folder)
        letter = _letter(store.folder, analysis, profile, games)
        if shares.exceeded:
            letter += f"Its notes pass {MOST_WORD_BYTES // MB} MB, so some games here lack them.\n"
        disk.write(folder / "README.txt", letter)
    taken = {bot.folder.casefold() for bot in plan.bots}
    for each in plan.skipped:
        disk.write(
            store.folder / FOLDER / safe_name(each.name, taken) / "README.txt",
            f"{each.name} was left out of {plan.name}, because it could not play:\n\n"
            f"{each.full_reason}\n\n`arena check` finds such faults on your own machine.\n",
        )


def _size(value: object) -> int:
    return len(msgspec.msgpack.encode(value))


def _games(store: Store, profile: Profile, shares: Shares) -> tuple[Played, ...]:
    """All of them, or else its first forfeits and then its worst and best in turn."""
    extremes = zip(reversed(profile.games), profile.games, strict=True)
    wanted = [game for game, _ in profile.faults[:FORFEIT_LOGS]]
    wanted += [game for pair in extremes for game in pair]
    games, room = [], _MOST_BYTES
    for number in list(dict.fromkeys(wanted))[:MOST_GAMES]:
        game = store.game(number)
        seat, record = game.bots.index(profile.number), game.record
        # Another bot's fault message may quote its log, and its notes are its own too.
        record = record._replace(
            faults=tuple(f if f.seat == seat else f.for_others() for f in record.faults),
            notes=tuple(note for note in record.notes if note.seat == seat),
        )
        room -= _size(wordless(record))
        if room < 0:
            break
        played = pack.played(store.plan, game)
        games.append(msgspec.structs.replace(played, record=shares.fit(record, played.names)))
    return tuple(sorted(games, key=lambda game: game.id))


def _against_baselines(analysis: Analysis, bot: Contestant) -> Iterator[str]:
    plan, pairs = analysis.plan, analysis.differences
    for baseline in (each.name for each in plan.bots if each.baseline and each != bot):
        pair = pairs[(pairs["bot"] == bot.name) & (pairs["other"] == baseline)].iloc[0]
        figure = wording.figure(pair["difference"], plan.rank_by, signed=True)
        span = wording.span(pair["low"], pair["high"], plan.rank_by, signed=True)
        yield f"Lead over the baseline {baseline}: {figure} (95% interval {span})"


def _letter(run: Path, analysis: Analysis, profile: Profile, games: tuple[Played, ...]) -> str:
    plan, bot, row = analysis.plan, profile.bot, profile.standing
    assert row
    lines = [
        f"{bot.name} in {plan.name}" + ("" if analysis.complete else " (unfinished)"),
        f"Entry hash: {bot.hash}",
        f"It ran as: {one_line(shlex.join(bot.run))}",
        *[f"Its packages: {', '.join(bot.packages)}"] * bool(bot.packages),
        *bot.remarks,
        *bot.unmet,
        "",
        f"Rank {row['rank']} of {plan.entrants}, after {count(row['games'], 'game')}. The games "
        f"allow rank {wording.ranks(row['rank_low'], row['rank_high'])}.",
        *(
            f"{wording.METRIC_WORDS[m].capitalize()}: {wording.figure(row[m], m)} "
            f"(95% interval {wording.span(row[f'{m}_low'], row[f'{m}_high'], m)})"
            for m in ("score", "win_rate")
        ),
        *_against_baselines(analysis, bot),
        *(f"Note: {caution}" for caution in verdict.on_the_ranking(analysis)),
        "",
        f"{'How it plays':<36}{'yours':>8}{'median':>8}",
        *(f"{label:<36}{own:>8}{others:>8}" for label, own, others in profile.traits),
        "",
    ]
    if profile.faults:
        example, fault = profile.faults[0]
        known = fault.cause, fault.output, fault.details
        symptoms = Symptoms(run / BOTS / bot.folder, bot, plan.limits, bot.run, *known, plan.gaps)
        lines += [
            f"It forfeited {count(len(profile.faults), 'game')}; faults.csv lists them. The first "
            f"was game {example} ({fault.kind}):",
            f"  {fault.full_message}".replace("\n", "\n  "),
            f"Likely fix: {likely_fix(fault.kind, symptoms)}",
            f"Its log is in {bot.log_of(example)}",
            *[f"Only its first {FORFEIT_LOGS} forfeits have a log."]
            * (len(profile.faults) > FORFEIT_LOGS),
            "",
        ]
    elif profile.games:
        example = profile.games[-1]
        lines += [f"No forfeit. Its best game was {profile.games[0]}, its worst {example}.", ""]
    if games:
        which = "all its games" if len(games) == len(profile.games) else "its forfeits and extremes"
        lines += [
            f"games.csv lists the {count(len(games), 'game')} kept here: {which}. In this folder:",
            f"  arena replay . {example}",
            f"  arena replay . {example} --html game.html",
            f"  arena replay . {example} --ask PATH/TO/YOUR/BOT",
        ]
    return "\n".join([*lines, ""])
