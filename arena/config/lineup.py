"""Turn a config's `bots`, `baselines` and `field` into uniquely named entries."""

import glob
import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from arena.common.disk import relative_path
from arena.common.errors import InputError
from arena.common.text import one_line, to_nfc
from arena.config import entry_loading, python_values
from arena.config.value_reader import Reader, to_json
from arena.config.yaml_tree import Node
from arena.entries import builtin, discovery, sources
from arena.entries.discovery import explain_not_found, is_entry, is_ignorable
from arena.entries.entry import MAX_NAME_CHARACTERS, Entry, name_problem, tidy_name
from arena.store import labels
from arena.store.plan import HandIn, SkippedEntry

MAX_BOTS = 256
_MAX_MATCHES = 10_000
_REMOVED = "its file was taken out of the competition's entries."
_WITHDRAWN = "the organiser has withdrawn it."
_GUESSED, _DECLARED, _IMPORTED, _LISTED = range(4)


@dataclass
class Context:
    """The state of reading one line-up. LineUp explains the three lists."""

    reader: Reader
    base: Path
    """The base folder for relative paths."""
    allow_empty: bool = False
    """Whether a glob may match nothing."""
    passed_over: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    withdrawn: list[SkippedEntry] = field(default_factory=list)


class _Mention(NamedTuple):
    """An entry, with the config's list item that names it or matches it by a glob."""

    entry: Entry
    item: Node
    globbed: bool

    @property
    def key(self) -> str:
        return to_nfc(self.entry.name)

    @property
    def priority(self) -> int:
        """The rank in a name clash: the bot with the higher priority keeps the name."""
        if not self.globbed:
            return _LISTED
        return _IMPORTED if self.entry.imported else _GUESSED if self.entry.optional else _DECLARED


def locate(text: str, base: Path) -> Entry | None:
    """Return the entry for the file or folder of this name, or else for the built-in bot."""
    for variant in (text, text.replace("\\", "/")):
        path = Path(os.path.abspath(base / os.path.expanduser(variant)))
        if os.path.exists(path):
            return _load_entry(path, base)
    name = text.strip().lower()
    return builtin_entry(name) if name in builtin.NAMES else None


def resolve_bot(
    text: str | os.PathLike[str],
    options: Mapping[str, Any] | None = None,
    argument: str = "options",
) -> Entry:
    """Return the bot that a command or API call names. `argument` labels `options` in errors."""
    entry = locate(os.fspath(text), Path.cwd()) if os.fspath(text) else None
    if entry is None:
        raise InputError(explain_not_found(os.fspath(text), Path.cwd()))
    return replace(entry, options=convert_options(options, argument))


def convert_options(options: Mapping[str, Any] | None, argument: str = "options") -> dict[str, Any]:
    """Validate options, and convert them to the JSON values that a bot is sent."""
    return dict(to_json(python_values.build_tree(options or {}, argument)))


def resolve_bots(texts: Sequence[str], options: Mapping[str, Any]) -> list[Entry]:
    """Return the bots on a command line, skipping ignorable files that a shell glob matched."""
    clutter = [t for t in texts if os.path.exists(t) and is_ignorable(Path(t), os.path.isdir(t))]
    kept = [text for text in texts if text not in clutter] or texts
    return [resolve_bot(text, options) for text in kept]


def builtin_entry(name: str) -> Entry:
    return Entry(name, builtin.path_of(name), builtin=True)


def read_bots(context: Context, nodes: dict[str, Node], reserved: list[str]) -> list[Entry]:
    """Read `bots` and `baselines`. `reserved` lists the names that the field's bots use."""
    reader, node, baselines = context.reader, nodes.get("bots"), nodes.get("baselines")
    mentions: list[_Mention] = []
    items = [(item, key is baselines) for key in (node, baselines) for item in reader.sequence(key)]
    for item, baseline in items:
        for each, globbed in _read_item(context, item):
            # An entry is optional if nobody declared it a bot, or if it was imported.
            optional = not baseline and (each.imported or (globbed and not is_entry(each.source)))
            each = replace(each, baseline=baseline, optional=optional)
            mentions.append(_Mention(each, item, globbed))
        if len(mentions) > MAX_BOTS:
            reader.problem(
                item, f"that exceeds the limit of {MAX_BOTS} bots. Split the tournament."
            )
            break
    if node and node.items == ():
        reader.problem(node, "bots is empty. List at least one, such as `- heuristic`.")
    for each, item, globbed in mentions:
        if each.name in reserved and not globbed:
            reader.problem(item, f"the name `{each.name}` is the field's. Rename that bot.")
    return _assign_names(context, mentions, reserved)


def read_field(context: Context, node: Node) -> list[Entry]:
    reader, own = context.reader, replace(context, allow_empty=False, withdrawn=[])
    groups = [_read_item(own, item) for item in reader.sequence(node)[:4]]
    entries = [e for group in groups for e, globbed in group if not globbed or is_entry(e.source)]
    if len(entries) != 3 and all(groups):
        reader.problem(node, "field must list three bots, such as [heuristic, heuristic, moon].")
    return as_field(entries)


def default_field() -> list[Entry]:
    return as_field([builtin_entry(name) for name in ("heuristic", "heuristic", "moon")])


def as_field(entries: list[Entry]) -> list[Entry]:
    return [
        replace(each, name=f"field-{n}", requested_name=each.name, ranked=False)
        for n, each in enumerate(entries, start=1)
    ]


def house_bots(present: int, taken: list[str]) -> list[Entry]:
    """Return enough copies of `heuristic` to fill a table."""
    names = (name for n in itertools.count(1) if (name := f"house-{n}") not in taken)
    filler = replace(builtin_entry("heuristic"), is_house=True)
    return [replace(filler, name=next(names)) for _ in range(4 - present)]


def _read_item(context: Context, item: Node) -> list[tuple[Entry, bool]]:
    """Return the entries of one list item, each with whether a glob found it."""
    reader, fields = context.reader, {"path": item}
    if item.pairs is not None:
        fields = reader.mapping(item, "a bot", ("path", "name", "author", "options"))
        if "path" not in fields:
            reader.problem(item, "this bot has no `path`. Write {name: bold, path: mybot.py}.")
            return []
    text = reader.path(fields["path"], "a bot")
    exact = locate(text, context.base) if text else None
    entries = [exact] if exact else []
    if text and not exact:
        entries = _expand_glob(context, fields["path"], text)
    if options := fields.get("options"):
        if options.pairs is None:
            reader.problem(options, "options must be a mapping, such as {risk: 0.8}.")
        else:
            entries = [replace(each, options=reader.typed(options)) for each in entries]
    if "author" in fields:
        author = one_line(reader.text(fields["author"], "author").strip())
        entries = [replace(each, author=author) for each in entries]
    if "name" in fields and (name := tidy_name(reader.text(fields["name"], "name"))):
        if problem := name_problem(name):
            reader.problem(fields["name"], problem)
        entries = [replace(each, name=name) for each in entries]
    return [(each, exact is None) for each in entries]


def _expand_glob(context: Context, node: Node, text: str) -> list[Entry]:
    reader, base = context.reader, context.base
    if not glob.has_magic(text):
        if (label := labels.read(base / text)) and label.withdrawn:
            return []
        reader.problem(node, explain_not_found(text, base))
        return []
    pattern = os.path.expanduser(text.replace("\\", "/"))
    matches = list(itertools.islice(glob.iglob(pattern, root_dir=base), _MAX_MATCHES))
    entries: list[Entry] = []
    for match in sorted(each.replace(os.sep, "/") for each in matches):
        path = Path(os.path.abspath(base / match))
        if is_ignorable(path, path.is_dir()) or path.name == os.path.basename(reader.label):
            continue
        if not discovery.may_be_entry(path):
            context.passed_over.append(f"{one_line(match)} is left out: it looks like no entry.")
        elif discovery.is_stray_copy(path):
            context.passed_over.append(
                f"{one_line(match)} is left out: its name marks it as a copy of another entry. "
                "Delete it, or rename it to enter it."
            )
        elif len(entries) <= MAX_BOTS:
            entries.append(_load_entry(path, base))
    if not entries and not context.allow_empty:
        reader.problem(
            node,
            f"`{one_line(text)}` matches no bot. Paths start at the config's folder, and a bot is "
            "a source file, a program, an archive or a folder.",
        )
    folder, names = os.path.split(pattern)
    context.withdrawn += [
        SkippedEntry(
            one_line(each.name),
            each.hash,
            _WITHDRAWN if each.withdrawn else _REMOVED,
            author=each.author,
            hand_in=each.hand_in,
        )
        for path, each in labels.read_all(base / folder).items()
        if fnmatch(path.name, names) and not os.path.lexists(path)
    ]
    return entries


def _load_entry(path: Path, base: Path) -> Entry:
    label = labels.find(path)
    if label and (label.person or label.hand_in.entry):
        # Keep the recorded problem only if the file is unchanged: the organiser may have fixed it.
        problem = label.problem if label.problem and sources.digest(path) == label.hash else ""
        name, author, imported = tidy_name(label.name), one_line(label.author), bool(label.person)
        return Entry(
            name, path, author=author, hand_in=label.hand_in, imported=imported, problem=problem
        )
    manifest = entry_loading.identify(path)
    hand_in = label.hand_in if label else HandIn(source=one_line(relative_path(base, path), 1000))
    return Entry(manifest.name, path, author=manifest.author, hand_in=hand_in)


def _assign_names(context: Context, mentions: list[_Mention], reserved: list[str]) -> list[Entry]:
    """Give each entry a unique name. A clash that a glob caused never stops the run."""
    mentions, base = _drop_duplicates(mentions), context.base
    priorities = defaultdict(list, {name: [_LISTED] for name in reserved})
    for each in mentions:
        priorities[each.key].append(each.priority)
    by_name: dict[str, _Mention] = {}
    for each in mentions:
        entry = each.entry
        if each.globbed and sum(priority >= each.priority for priority in priorities[each.key]) > 1:
            name = _choose_new_name(entry, {*priorities, *by_name})
            origin = _describe_origin(entry, base)
            context.renamed.append(f"{origin} plays as {name}, since another bot is {entry.name}.")
            each = each._replace(entry=replace(entry, name=name, requested_name=entry.name))
        if other := by_name.get(each.key):
            context.reader.problem(
                each.item,
                f"two bots are named `{entry.name}`: {_describe_origin(other.entry, base)} ("
                f"{other.item.where}) and {_describe_origin(entry, base)}. Name one with "
                "`{name: ..., path: ...}`.",
            )
        by_name.setdefault(each.key, each)
    return [each.entry for each in by_name.values()]


def _drop_duplicates(mentions: list[_Mention]) -> list[_Mention]:
    """Drop a glob's match if the file is also listed by itself, or by an earlier glob."""
    uses = Counter(each.key for each in mentions)
    baselines = {(each.key, each.entry.source) for each in mentions if each.entry.baseline}
    listed = {each.entry.source for each in mentions if not each.globbed}
    seen = set()
    kept = []
    for each in mentions:
        source = each.entry.source
        is_repeat = each.globbed and (source in listed or (uses[each.key] > 1 and source in seen))
        if each.entry.baseline or not (is_repeat or (each.key, source) in baselines):
            kept.append(each)
        seen.add(source)
    return kept


def _choose_new_name(entry: Entry, taken: set[str]) -> str:
    stem = one_line(sources.default_name(entry.source), 30)
    preferred = [stem] if to_nfc(stem) != to_nfc(entry.name) else [one_line(entry.source.name, 30)]
    suffixes = itertools.chain(preferred, map(str, itertools.count(2)))
    names = (f"{entry.name[: MAX_NAME_CHARACTERS - len(end) - 3]} ({end})" for end in suffixes)
    return next(name for name in names if to_nfc(name) not in taken)


def _describe_origin(each: Entry, base: Path) -> str:
    return "the built-in" if each.builtin else one_line(relative_path(base, each.source))
