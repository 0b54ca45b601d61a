"""Reads a config, from a file or a dict, and names all that is wrong with it at once."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

from arena.common import times
from arena.common.errors import InputError, did_you_mean
from arena.common.limits import Limits
from arena.common.text import one_line
from arena.config import lineup, python_values, yaml_tree
from arena.config.schema import Reader, keyword
from arena.config.settings import (
    MAX_GAMES_PER_BOT,
    MAX_SEED_CHARACTERS,
    MAX_UPLOAD_MB,
    MAX_WORKERS,
    RANKINGS,
    Conditions,
    Config,
    ExecutionConfig,
    FinalConfig,
    LineUp,
    MachineConfig,
    SubmissionTerms,
)
from arena.config.yaml_tree import Node
from arena.entries.entry import MAX_NAME_CHARACTERS, Entry
from arena.hearts.rules import PASS_STEPS, Rules
from arena.scheduling import FORMATS, GAUNTLET, ROUND_ROBIN
from arena.store.database import is_run
from arena.store.plan import Audience

KEYS = (
    *("bots", "baselines", "name", "format", "field"),
    *("games_per_bot", "rank_by", "seed", "workers", "report"),
    *("sandbox", "mounts", "python", "package_index", "limits", "rules", "final"),
    *("deadline", "submissions_per_day", "upload_mb", "stored_mb"),
)
Source = Path | Mapping[str, Any]
# It does not depend on what the dict holds, so that a changed dict finds the run to update.
_NAME_OF_A_DICT = "tournament"
_Missing = Callable[[Node, str, str], None]
_SECTION_OF = dict.fromkeys(Rules._fields, "rules") | dict.fromkeys(Limits._fields, "limits")
_NOTHING = ("none", "null", "~", "off")
# What leads to the program from a path that names it, or its environment.
_TO_A_PYTHON = (
    ("\\Scripts\\python.exe", "\\python.exe", ".exe", "")
    if sys.platform == "win32"
    else ("/bin/python", "")
)
_HOUR_MS = 3_600_000
_RANGES = {
    "target": (1, 100_000),
    "jack_of_diamonds": (-100, 100),
    "no_tricks": (-100, 100),
    "max_deals": (1, 10_000),
    "move_ms": (1, _HOUR_MS),
    "startup_ms": (1, _HOUR_MS),
    "deal_ms": (1, _HOUR_MS),
    "bank_ms": (0, _HOUR_MS),
    "out_of_turn_ms": (10, _HOUR_MS),
    "build_ms": (1, _HOUR_MS),
    "memory_mb": (1, 1_000_000),
    "processes": (1, 10_000),
    "scratch_mb": (1, 100_000),
    "output_mb": (1, 1000),
    "packages_mb": (0, 1_000_000),
    "stack_mb": (1, 4096),
    "games_per_bot": (1, MAX_GAMES_PER_BOT),
    "workers": (1, MAX_WORKERS),
    "submissions_per_day": (1, 1000),
    "upload_mb": (1, MAX_UPLOAD_MB),
    "stored_mb": (1, 1_000_000),
}
_CHOICES = {
    "format": tuple(FORMATS),
    "rank_by": RANKINGS,
    "report": get_args(Audience),
    "sandbox": ("auto", "required", "off"),
    "moon": ("add", "subtract", "off"),
    "ties": ("share", "play_on"),
    "first_trick_points": ("none", "queen", "any"),
}


def load(
    source: Source, with_bots: bool = True, elsewhere: bool = False, awaiting: bool = False
) -> Config:
    """Without bots, `bots`, `baselines`, `field` and `final` go unread.

    `elsewhere` than on the organiser's machine, a missing mount or Python is only a warning.
    While it is `awaiting` entries, a glob may match nothing.
    """
    if isinstance(source, Path):
        reader, file = Reader(one_line(str(source))), Path(os.path.abspath(source))
        root, base = yaml_tree.parse(_read(source), reader.label), file.parent
    else:
        reader, file = Reader(), None
        root, base = python_values.tree(source, "config"), Path.cwd()
    nodes = reader.mapping(root, "the config", KEYS, _SECTION_OF)
    warnings: list[str] = []

    def missing(node: Node, what: str, fix: str) -> None:
        if elsewhere:
            warnings.append(f"On this machine {what}, so bots run without it.")
        else:
            reader.problem(node, f"{what}. {fix}.")

    mounts = [_mount(reader, node, base, missing) for node in reader.sequence(nodes.get("mounts"))]
    rules = _section(reader, nodes.get("rules"), "rules", Rules._fields)
    limits = _section(reader, nodes.get("limits"), "limits", Limits._fields)
    conditions = Conditions(Rules(**rules), Limits(**limits))
    values: dict[str, Any] = {"name": _name(reader, nodes.get("name"), file)}
    stated = {*nodes, *rules, *limits}
    if "final" in nodes and "field" in nodes:
        # A final need not repeat its run's format, and a field says which that is.
        values["format"] = GAUNTLET.name
        stated.add("format")
    values["stated"] = frozenset(stated)
    for key, node in nodes.items():
        if key in _CHOICES:
            values[key] = reader.choice(node, key, _CHOICES[key])
        elif key in _RANGES:
            values[key] = reader.whole(node, key, *_RANGES[key])
        elif key == "deadline":
            values[key] = _deadline(reader, node)
        elif key == "python":
            values[key] = _python(reader, node, base, missing)
        elif key == "package_index":
            addresses = [reader.path(each, key).strip() for each in reader.sequence(node)]
            values[key] = " ".join(addresses)
            if not addresses or not all(re.fullmatch(r"(https?|file)://\S+", a) for a in addresses):
                reader.problem(node, "package_index must be an address that starts with https://.")
        elif key == "seed" and not (node.text in ("null", "~") and not node.quoted):
            values[key] = reader.text(node, key)
            if len(values[key]) > MAX_SEED_CHARACTERS:
                reader.problem(node, f"seed passes the limit of {MAX_SEED_CHARACTERS} characters.")
    format = FORMATS[values.pop("format", ROUND_ROBIN.name)]
    line_up = None
    if with_bots and root.pairs is not None:
        line_up = _line_up(reader, root, nodes, base, format.has_field, awaiting)
    reader.finish()

    def taken_for(part: type[MachineConfig | SubmissionTerms]) -> dict[str, Any]:
        return {each.name: values.pop(each.name) for each in fields(part) if each.name in values}

    machine = MachineConfig(
        mounts=tuple(filter(os.path.exists, mounts)), **taken_for(MachineConfig)
    )
    terms = SubmissionTerms(**taken_for(SubmissionTerms))
    execution = ExecutionConfig(conditions, machine, file, tuple(warnings), elsewhere)
    return Config(execution=execution, line_up=line_up, format=format, terms=terms, **values)


def execution_of(path: Path | None) -> ExecutionConfig:
    """A competition's, or the defaults, for games outside it."""
    return load(path, with_bots=False, elsewhere=True).execution if path else ExecutionConfig()


def rules_of(given: object) -> Rules:
    """From what Python code may give: nothing, a Rules, a dict of house rules or a config."""
    if isinstance(given, str | os.PathLike):
        return execution_of(Path(given)).conditions.rules
    if given is None:
        return Rules()
    if not isinstance(given, Rules | Mapping):
        raise InputError(
            f"rules takes a dict, a Rules or a config's path, not {python_values.described(given)}."
        )
    reader = Reader()
    node = python_values.tree(given._asdict() if isinstance(given, Rules) else given, "rules")
    rules = Rules(**_section(reader, node, "rules", Rules._fields))
    reader.finish()
    return rules


def would_enter(config: Path, entry: Path) -> bool:
    """Whether its `bots` would find a file there."""
    reader = Reader(one_line(str(config)))
    nodes = reader.mapping(yaml_tree.parse(_read(config), reader.label), "the config", KEYS)
    items = reader.sequence(nodes.get("bots"))
    paths = [reader.mapping(item, "a bot", ("path",)).get("path", item) for item in items]
    base = Path(glob.escape(os.path.abspath(config.parent)))
    return any(entry.match(str(_path(reader, node, "a bot", base))) for node in paths)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(yaml_tree.MAX_BYTES + 1)
    except OSError as error:
        if os.path.isdir(path):
            example = path / "config.yaml"
            raise InputError(f"{path} is a folder. Give a config, such as {example}.") from None
        beside = (str(other) for other in path.parent.glob("*.y*ml") if other != path)
        hint = did_you_mean(str(path), beside) if isinstance(error, FileNotFoundError) else ""
        raise InputError(f"Can't read the config {path}: {error.strerror}.{hint}") from None


def _line_up(
    reader: Reader, root: Node, nodes: dict[str, Node], base: Path, has_field: bool, awaiting: bool
) -> LineUp:
    asides, field = lineup.Asides(awaiting=awaiting), list[Entry]()
    if "bots" not in nodes and "final" not in nodes:
        reader.problem(
            root, "`bots` is missing. Add a list, such as `bots: [heuristic, mybot.py]`."
        )
    if has_field and "field" in nodes:
        field = lineup.read_field(reader, nodes["field"], base, asides)
    elif has_field:
        field = lineup.default_field()
    elif "field" in nodes:
        reader.problem(nodes["field"], "only a gauntlet has a field. Add `format: gauntlet`.")
    bots = lineup.read_bots(reader, nodes.get("bots"), nodes.get("baselines"), field, base, asides)
    names = {each.name for each in bots}
    withdrawn = {(each.name, each.hand_in): each for each in asides.withdrawn}
    return LineUp(
        tuple(bots),
        tuple(field),
        final=_final(reader, nodes["final"], base) if "final" in nodes else None,
        passed_over=tuple(asides.passed_over),
        renamed=tuple(asides.renamed),
        withdrawn=tuple(each for each in withdrawn.values() if each.name not in names),
    )


def _final(reader: Reader, node: Node, base: Path) -> FinalConfig | None:
    given = reader.mapping(node, "final", ("of", "top"))
    if len(given) < 2:
        reader.problem(node, "final needs both keys, as in `final: {of: results/cup, top: 4}`.")
        return None
    run = _path(reader, given["of"], "of", base)
    if not is_run(run):
        reader.problem(
            given["of"],
            f"{one_line(str(run))} is not a run. Give the folder that `arena run` wrote; paths "
            "start at the config's folder.",
        )
    return FinalConfig(run, reader.whole(given["top"], "top", 1, lineup.MAX_BOTS))


def _path(reader: Reader, node: Node, what: str, base: Path) -> Path:
    text = reader.path(node, what).replace("\\", "/")
    return Path(os.path.abspath(base / os.path.expanduser(text)))


def _section(reader: Reader, node: Node | None, what: str, keys: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in reader.mapping(node, what, keys).items():
        if key == "deal_ms" and keyword(value.text or "") in _NOTHING:
            values[key] = None
        elif key in _RANGES:
            values[key] = reader.whole(value, key, *_RANGES[key])
        elif key in _CHOICES:
            values[key] = reader.choice(value, key, _CHOICES[key])
        elif key == "passing":
            steps = reader.sequence(value)
            values[key] = tuple(reader.choice(step, "a pass", list(PASS_STEPS)) for step in steps)
            if not 0 < len(steps) <= 100:
                reader.problem(value, "passing must list 1 to 100 passes. For none, write [hold].")
        else:
            values[key] = reader.flag(value, key)
    return values


def _name(reader: Reader, node: Node | None, file: Path | None) -> str:
    default = one_line(file.stem, MAX_NAME_CHARACTERS) if file else _NAME_OF_A_DICT
    name = default if node is None else reader.text(node, "name")
    if node and len(name) > MAX_NAME_CHARACTERS:
        reader.problem(node, f"name passes the limit of {MAX_NAME_CHARACTERS} characters.")
    return one_line(name.strip())


def _deadline(reader: Reader, node: Node) -> datetime | None:
    moment = times.typed(node.text or "")
    if moment is None and keyword(node.text or "") not in _NOTHING:
        reader.problem(
            node,
            f"deadline must be a time that exists, written as {times.EXAMPLE}. The zone may "
            "also be a name such as Europe/Berlin, or be left out for this machine's.",
        )
    return moment


def _mount(reader: Reader, node: Node, base: Path, missing: _Missing) -> Path:
    path = _path(reader, node, "a mount", base)
    top = path.parts[1] if len(path.parts) > 1 else ""
    reserved = top in ("", "proc", "dev", "sys", "bot", "sdk") or path == Path("/tmp")
    if reserved and not path.drive:
        reader.problem(
            node, f"the sandbox has its own {one_line(str(path))}. Mount another folder."
        )
    elif not os.path.exists(path):
        missing(node, f"the mount {one_line(str(path))} does not exist", "Create or remove it")
    return path


def _python(reader: Reader, node: Node, base: Path, missing: _Missing) -> str | None:
    text = os.path.expanduser(reader.path(node, "python").replace("\\", "/"))
    # Not resolved: a virtual environment's python is a link, and is itself only by that path.
    path = os.path.abspath(base / text)
    found = next(filter(None, (shutil.which(path + end) for end in _TO_A_PYTHON)), None)
    found = found or ("/" not in text and shutil.which(text)) or ""
    if text and not found:
        missing(node, f"there is no program {one_line(text)}", "Give a Python's path")
    return found or None
