"""Load a config from a file or a dict, and report all its problems at once."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

from arena.common import times
from arena.common.errors import InputError, did_you_mean
from arena.common.limits import Limits
from arena.common.text import one_line
from arena.config import lineup, marks, python_values, yaml_tree
from arena.config.lineup import Context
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
from arena.config.value_reader import Reader, normalize_keyword
from arena.config.yaml_tree import Node
from arena.entries.entry import MAX_NAME_CHARACTERS, Entry
from arena.hearts.rules import PASS_STEPS, Rules
from arena.scheduling import FORMATS, GAUNTLET, ROUND_ROBIN
from arena.store.plan import Audience
from arena.store.run_database import is_run

KEYS = (
    *("bots", "baselines", "marks", "name", "format", "field"),
    *("games_per_bot", "rank_by", "seed", "workers", "report"),
    *("sandbox", "mounts", "python", "package_index", "limits", "rules", "final"),
    *("deadline", "submissions_per_day", "upload_mb", "stored_mb"),
)
Source = Path | Mapping[str, Any]
# The name does not depend on the dict's contents, so that a changed dict finds the run to update.
_DICT_CONFIG_NAME = "tournament"
_OnMissing = Callable[[Node, str, str], None]
_SECTION_OF = dict.fromkeys(Rules._fields, "rules") | dict.fromkeys(Limits._fields, "limits")
_NONE_WORDS = ("none", "null", "~", "off")
# Appended to the config's `python`, which names the interpreter or its environment.
_PYTHON_ENDINGS = (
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
    source: Source, with_bots: bool = True, other_machine: bool = False, allow_empty: bool = False
) -> Config:
    """Load a config. Unless `with_bots`, ignore the keys that name bots, and `final`.

    `other_machine` means that this is not the organiser's machine, so a missing mount or Python is
    only a warning. With `allow_empty`, a glob may match nothing.
    """
    if isinstance(source, Path):
        reader, file = Reader(one_line(str(source))), Path(os.path.abspath(source))
        root, base = yaml_tree.parse(_read_file(source), reader.label), file.parent
    else:
        reader, file = Reader(), None
        root, base = python_values.build_tree(source, "config"), Path.cwd()
    nodes = reader.mapping(root, "the config", KEYS, _SECTION_OF)
    warnings: list[str] = []

    def on_missing(node: Node, what: str, fix: str) -> None:
        if other_machine:
            warnings.append(f"On this machine {what}, so bots run without it.")
        else:
            reader.problem(node, f"{what}. {fix}.")

    mount_nodes = reader.sequence(nodes.get("mounts"))
    mounts = [_read_mount(reader, node, base, on_missing) for node in mount_nodes]
    rules = _read_section(reader, nodes.get("rules"), "rules", Rules._fields)
    limits = _read_section(reader, nodes.get("limits"), "limits", Limits._fields)
    conditions = Conditions(Rules(**rules), Limits(**limits))
    values: dict[str, Any] = {"name": _read_name(reader, nodes.get("name"), file)}
    stated = {*nodes, *rules, *limits}
    if "final" in nodes and "field" in nodes:
        # A final may omit `format`, so infer a gauntlet from its `field`.
        values["format"] = GAUNTLET.name
        stated.add("format")
    values["stated"] = frozenset(stated)
    for key, node in nodes.items():
        if key in _CHOICES:
            values[key] = reader.choice(node, key, _CHOICES[key])
        elif key in _RANGES:
            values[key] = reader.integer(node, key, *_RANGES[key])
        elif key == "deadline":
            values[key] = _read_deadline(reader, node)
        elif key == "python":
            values[key] = _read_python(reader, node, base, on_missing)
        elif key == "package_index":
            addresses = [reader.path(each, key).strip() for each in reader.sequence(node)]
            values[key] = " ".join(addresses)
            if not addresses or not all(re.fullmatch(r"(https?|file)://\S+", a) for a in addresses):
                reader.problem(node, "package_index must be an address that starts with https://.")
        elif key == "seed" and not (node.text in ("null", "~") and not node.quoted):
            values[key] = reader.text(node, key)
            if len(values[key]) > MAX_SEED_CHARACTERS:
                reader.problem(node, f"seed exceeds the limit of {MAX_SEED_CHARACTERS} characters.")
    format = FORMATS[values.pop("format", ROUND_ROBIN.name)]
    line_up = None
    if with_bots and root.pairs is not None:
        context = Context(reader, base, allow_empty)
        line_up = _read_line_up(context, root, nodes, format.has_field)
    reader.finish()

    def pop_fields(part: type[MachineConfig | SubmissionTerms]) -> dict[str, Any]:
        return {each.name: values.pop(each.name) for each in fields(part) if each.name in values}

    existing = tuple(filter(os.path.exists, mounts))
    machine = MachineConfig(mounts=existing, **pop_fields(MachineConfig))
    terms = SubmissionTerms(**pop_fields(SubmissionTerms))
    execution = ExecutionConfig(conditions, machine, file, tuple(warnings), other_machine)
    return Config(execution=execution, line_up=line_up, format=format, terms=terms, **values)


def load_execution(path: Path) -> ExecutionConfig:
    """Load a config's settings for games outside its tournament."""
    return load(path, with_bots=False, other_machine=True).execution


def load_rules(given: object) -> Rules:
    """Build Rules from an API argument: None, a Rules, a dict of house rules or a config's path."""
    if isinstance(given, str | os.PathLike):
        return load_execution(Path(given)).conditions.rules
    if given is None:
        return Rules()
    if not isinstance(given, Rules | Mapping):
        raise InputError(
            f"rules takes a dict, a Rules or a config's path, not {python_values.describe(given)}."
        )
    reader = Reader()
    node = python_values.build_tree(given._asdict() if isinstance(given, Rules) else given, "rules")
    rules = Rules(**_read_section(reader, node, "rules", Rules._fields))
    reader.finish()
    return rules


def would_enter(config: Path, entry: Path) -> bool:
    """Tell whether the config's `bots` would match a file at the path `entry`."""
    reader = Reader(one_line(str(config)))
    nodes = reader.mapping(yaml_tree.parse(_read_file(config), reader.label), "the config", KEYS)
    items = reader.sequence(nodes.get("bots"))
    paths = [reader.mapping(item, "a bot", ("path",)).get("path", item) for item in items]
    base = Path(glob.escape(os.path.abspath(config.parent)))
    return any(entry.match(str(_read_path(reader, node, "a bot", base))) for node in paths)


def _read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(yaml_tree.MAX_BYTES + 1)
    except OSError as error:
        if os.path.isdir(path):
            example = path / "config.yaml"
            raise InputError(f"{path} is a folder. Give a config, such as {example}.") from None
        siblings = (str(other) for other in path.parent.glob("*.y*ml") if other != path)
        hint = did_you_mean(str(path), siblings) if isinstance(error, FileNotFoundError) else ""
        raise InputError(f"Can't read the config {path}: {error.strerror}.{hint}") from None


def _read_line_up(context: Context, root: Node, nodes: dict[str, Node], has_field: bool) -> LineUp:
    reader, field = context.reader, list[Entry]()
    if "bots" not in nodes and "final" not in nodes:
        reader.problem(
            root, "`bots` is missing. Add a list, such as `bots: [heuristic, mybot.py]`."
        )
    if has_field and "field" in nodes:
        field = lineup.read_field(context, nodes["field"])
    elif has_field:
        field = lineup.default_field()
    elif "field" in nodes:
        reader.problem(nodes["field"], "only a gauntlet has a field. Add `format: gauntlet`.")
    bots = lineup.read_bots(context, nodes, [each.name for each in field])
    names = {each.name for each in bots}
    withdrawn = {(each.name, each.hand_in): each for each in context.withdrawn}
    return LineUp(
        tuple(bots),
        tuple(field),
        final=_read_final(reader, nodes["final"], context.base) if "final" in nodes else None,
        passed_over=tuple(context.passed_over),
        renamed=tuple(context.renamed),
        withdrawn=tuple(each for each in withdrawn.values() if each.name not in names),
        marks=marks.read_marks(context, nodes.get("marks")),
    )


def _read_final(reader: Reader, node: Node, base: Path) -> FinalConfig | None:
    given = reader.mapping(node, "final", ("of", "top"))
    if len(given) < 2:
        reader.problem(node, "final needs both keys, as in `final: {of: results/cup, top: 4}`.")
        return None
    run = _read_path(reader, given["of"], "of", base)
    if not is_run(run):
        reader.problem(
            given["of"],
            f"{one_line(str(run))} is not a run. Give the folder that `arena run` wrote; paths "
            "start at the config's folder.",
        )
    return FinalConfig(run, reader.integer(given["top"], "top", 1, lineup.MAX_BOTS))


def _read_path(reader: Reader, node: Node, what: str, base: Path) -> Path:
    text = reader.path(node, what).replace("\\", "/")
    return Path(os.path.abspath(base / os.path.expanduser(text)))


def _read_section(
    reader: Reader, node: Node | None, what: str, keys: Sequence[str]
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in reader.mapping(node, what, keys).items():
        if key == "deal_ms" and normalize_keyword(value.text or "") in _NONE_WORDS:
            values[key] = None
        elif key in _RANGES:
            values[key] = reader.integer(value, key, *_RANGES[key])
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


def _read_name(reader: Reader, node: Node | None, file: Path | None) -> str:
    default = one_line(file.stem, MAX_NAME_CHARACTERS) if file else _DICT_CONFIG_NAME
    name = default if node is None else reader.text(node, "name")
    if node and len(name) > MAX_NAME_CHARACTERS:
        reader.problem(node, f"name exceeds the limit of {MAX_NAME_CHARACTERS} characters.")
    return one_line(name.strip())


def _read_deadline(reader: Reader, node: Node) -> datetime | None:
    if normalize_keyword(node.text or "") in _NONE_WORDS:
        return None
    try:
        if moment := times.parse(node.text or ""):
            return moment
        reason = f"Write it as {times.EXAMPLE}."
    except InputError as error:
        reason = f"{error} Write a time as {times.EXAMPLE}."
    advice = "The zone may also be an offset such as +01:00, or be left out for this machine's."
    reader.problem(node, f"deadline must be a time. {reason} {advice}")
    return None


def _read_mount(reader: Reader, node: Node, base: Path, on_missing: _OnMissing) -> Path:
    path = _read_path(reader, node, "a mount", base)
    top = path.parts[1] if len(path.parts) > 1 else ""
    reserved = top in ("", "proc", "dev", "sys", "bot", "sdk") or path == Path("/tmp")
    shown = one_line(str(path))
    if reserved and not path.drive:
        reader.problem(node, f"the sandbox has its own {shown}. Mount another folder.")
    elif not os.path.exists(path):
        on_missing(node, f"the mount {shown} does not exist", "Create or remove it")
    return path


def _read_python(reader: Reader, node: Node, base: Path, on_missing: _OnMissing) -> str | None:
    text = os.path.expanduser(reader.path(node, "python").replace("\\", "/"))
    # Don't resolve symlinks: a virtual environment's python works only through its symlink.
    path = os.path.abspath(base / text)
    program = next(filter(None, (shutil.which(path + end) for end in _PYTHON_ENDINGS)), None)
    program = program or ("/" not in text and shutil.which(text)) or ""
    if text and not program:
        on_missing(node, f"there is no program {one_line(text)}", "Give a Python's path")
    return program or None
