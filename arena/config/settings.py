"""The config file. docs/config.md lists its keys."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.config import lineup, yamlfile
from arena.config.lineup import Entry
from arena.config.manifests import MAX_NAME_CHARACTERS
from arena.config.schema import Reader, keyword
from arena.config.yamlfile import Node
from arena.errors import InputError, did_you_mean
from arena.formats import FORMATS, ROUND_ROBIN
from arena.formats.format import Format
from arena.hearts.rules import PASS_STEPS, Rules
from arena.limits import Limits
from arena.store.database import is_run
from arena.text import one_line

MAX_GAMES_PER_BOT = 10_000_000
MAX_WORKERS = 1024
MAX_SEED_CHARACTERS = 1000

_KEYS = (
    *("bots", "name", "format", "field", "games_per_bot", "rank_by", "seed", "workers"),
    *("sandbox", "mounts", "python", "limits", "rules", "final"),
)
_Missing = Callable[[Node, str, str], None]
_SECTION_OF = dict.fromkeys(Rules._fields, "rules") | dict.fromkeys(Limits._fields, "limits")
_HOUR_MS = 3_600_000
_RANGES = {
    "target": (1, 100_000),
    "jack_of_diamonds": (-100, 100),
    "no_tricks": (-100, 100),
    "max_deals": (1, 10_000),
    "move_ms": (1, _HOUR_MS),
    "startup_ms": (1, _HOUR_MS),
    "deal_ms": (1, _HOUR_MS),
    "out_of_turn_ms": (10, _HOUR_MS),
    "build_ms": (1, _HOUR_MS),
    "memory_mb": (1, 1_000_000),
    "processes": (1, 10_000),
    "scratch_mb": (1, 100_000),
    "output_mb": (1, 1000),
}
_CHOICES = {
    "format": tuple(FORMATS),
    "rank_by": ("score", "win_rate"),
    "sandbox": ("auto", "required", "off"),
    "moon": ("add", "subtract", "off"),
    "ties": ("share", "play_on"),
    "first_trick_points": ("none", "queen", "any"),
}


@dataclass(frozen=True)
class Final:
    """The best of an earlier run, who join the bots once that run has been ranked."""

    run: Path
    top: int


@dataclass(frozen=True)
class Config:
    name: str
    base: Path
    """Where relative paths start."""
    file: Path | None = None
    bots: tuple[Entry, ...] = ()
    field: tuple[Entry, ...] = ()
    final: Final | None = None
    earlier_sources: tuple[str, ...] = ()
    """Those of the run that a final is of."""
    format: Format = ROUND_ROBIN
    games_per_bot: int | None = None
    rank_by: str = "score"
    seed: str | None = None
    workers: int | None = None
    sandbox: str = "auto"
    mounts: tuple[Path, ...] = ()
    python: str | None = None
    limits: Limits = Limits()
    rules: Rules = Rules()
    warnings: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()


def load(path: Path, with_bots: bool = True, elsewhere: bool = False) -> Config:
    """Raises InputError with every problem at once. Without bots, `bots` and `field` go unread.

    `elsewhere` than on the organiser's machine, a missing mount or Python is only a warning.
    """
    reader = Reader(one_line(str(path)))
    root = yamlfile.parse(_read(path), reader.label)
    nodes = reader.mapping(root, "the config", _KEYS, _SECTION_OF)
    file = Path(os.path.abspath(path))
    base = file.parent
    warnings: list[str] = []

    def missing(node: Node, what: str, fix: str) -> None:
        if elsewhere:
            warnings.append(f"On this machine {what}, so bots run without it.")
        else:
            reader.problem(node, f"{what}. {fix}.")

    mounts = [_mount(reader, node, base, missing) for node in reader.sequence(nodes.get("mounts"))]
    values: dict[str, Any] = {
        "name": _name(reader, nodes.get("name"), path),
        "mounts": tuple(filter(os.path.exists, mounts)),
        "limits": Limits(**_section(reader, nodes.get("limits"), "limits", Limits._fields)),
        "rules": Rules(**_section(reader, nodes.get("rules"), "rules", Rules._fields)),
    }
    for key, node in nodes.items():
        if key in _CHOICES:
            values[key] = reader.choice(node, key, _CHOICES[key])
        elif key in ("games_per_bot", "workers"):
            most = MAX_WORKERS if key == "workers" else MAX_GAMES_PER_BOT
            values[key] = reader.whole(node, key, 1, most)
        elif key == "python":
            values[key] = _python(reader, node, base, missing)
        elif key == "seed" and not (node.text in ("null", "~") and not node.quoted):
            values[key] = reader.text(node, key)
            if len(values[key]) > MAX_SEED_CHARACTERS:
                reader.problem(node, f"seed passes the limit of {MAX_SEED_CHARACTERS} characters.")
    values["format"] = FORMATS[values.get("format", ROUND_ROBIN.name)]
    if with_bots and root.pairs is not None:
        values |= _line_up(reader, root, nodes, base, values["format"].has_field)
    reader.finish()
    values.setdefault("warnings", tuple(warnings))
    return Config(base=base, file=file, **values)


def conditions(path: Path | None) -> Config:
    """A competition's rules, limits and sandbox, or the defaults, for games outside it."""
    if path is None:
        return Config("", Path.cwd())
    return replace(load(path, with_bots=False, elsewhere=True), seed=None)


def trusting(config: Config) -> Config:
    """For one's own bot, on a machine that may have no sandbox."""
    return replace(config, sandbox="auto") if config.sandbox == "required" else config


def override(
    config: Config, workers: int | None, games: int | None, seed: str | int | None
) -> Config:
    for what, value, most in (
        ("workers", workers, MAX_WORKERS),
        ("games", games, MAX_GAMES_PER_BOT),
    ):
        if value is not None and not 1 <= value <= most:
            raise InputError(f"The number of {what} must be from 1 to {most:,}, not {value}.")
    text = config.seed if seed is None else str(seed)
    if seed is not None and not (text and text.isprintable() and len(text) <= MAX_SEED_CHARACTERS):
        raise InputError(f"The seed must be text of 1 to {MAX_SEED_CHARACTERS} characters.")
    return replace(
        config,
        workers=workers or config.workers,
        games_per_bot=games or config.games_per_bot,
        seed=text,
    )


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(yamlfile.MAX_BYTES + 1)
    except IsADirectoryError:
        raise InputError(
            f"{path} is a folder. Give a config, such as {path}/config.yaml."
        ) from None
    except OSError as error:
        beside = (str(other) for other in path.parent.glob("*.y*ml") if other != path)
        hint = did_you_mean(str(path), beside) if isinstance(error, FileNotFoundError) else ""
        raise InputError(f"Can't read the config {path}: {error.strerror}.{hint}") from None


def _line_up(
    reader: Reader, root: Node, nodes: dict[str, Node], base: Path, has_field: bool
) -> dict[str, Any]:
    warnings: list[str] = []
    bots: list[Entry] = []
    field: list[Entry] = []
    if "bots" in nodes:
        bots = lineup.read_bots(reader, nodes["bots"], base, warnings)
    elif "final" not in nodes:
        reader.problem(
            root, "`bots` is missing. Add a list, such as `bots: [heuristic, mybot.py]`."
        )
    if has_field and "field" in nodes:
        field = lineup.read_field(reader, nodes["field"], base, warnings)
        for name in {each.name for each in field} & {each.name for each in bots}:
            reader.problem(nodes["bots"], f"the name `{name}` is the field's. Rename that bot.")
    elif has_field:
        field = lineup.default_field()
    elif "field" in nodes:
        reader.problem(nodes["field"], "only a gauntlet has a field. Add `format: gauntlet`.")
    return {
        "bots": tuple(bots),
        "field": tuple(field),
        "final": _final(reader, nodes["final"], base) if "final" in nodes else None,
        "warnings": tuple(warnings),
        "passed_over": tuple(warnings),
    }


def _final(reader: Reader, node: Node, base: Path) -> Final | None:
    fields = reader.mapping(node, "final", ("of", "top"))
    if len(fields) < 2:
        reader.problem(node, "final needs both keys, as in `final: {of: results/cup, top: 4}`.")
        return None
    run = _path(reader, fields["of"], "of", base)
    if not is_run(run):
        reader.problem(
            fields["of"],
            f"{one_line(str(run))} is not a run. Give the folder that `arena run` wrote; paths "
            "start at the config's folder.",
        )
    return Final(run, reader.whole(fields["top"], "top", 1, lineup.MAX_BOTS))


def _path(reader: Reader, node: Node, what: str, base: Path) -> Path:
    text = reader.path(node, what).replace("\\", "/")
    return Path(os.path.abspath(base / os.path.expanduser(text)))


def _section(reader: Reader, node: Node | None, what: str, keys: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in reader.mapping(node, what, keys).items():
        if key == "deal_ms" and keyword(value.text or "") in ("none", "null", "~", "off"):
            continue
        if key in _RANGES:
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


def _name(reader: Reader, node: Node | None, path: Path) -> str:
    name = one_line(path.stem, MAX_NAME_CHARACTERS) if node is None else reader.text(node, "name")
    if node and len(name) > MAX_NAME_CHARACTERS:
        reader.problem(node, f"name passes the limit of {MAX_NAME_CHARACTERS} characters.")
    return one_line(name.strip())


def _mount(reader: Reader, node: Node, base: Path, missing: _Missing) -> Path:
    path = _path(reader, node, "a mount", base)
    top = path.parts[1] if len(path.parts) > 1 else ""
    if top in ("", "proc", "dev", "sys", "bot", "sdk") or path == Path("/tmp"):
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
    found = shutil.which(os.path.join(path, "bin", "python")) or shutil.which(path)
    found = found or ("/" not in text and shutil.which(text)) or ""
    if text and not found:
        missing(node, f"there is no program {one_line(text)}", "Give a Python's path")
    return found or None
