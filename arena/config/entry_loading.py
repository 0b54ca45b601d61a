"""Open an entry, and return its files and its manifest: its bot.yaml, or a detected one."""

import shlex
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from arena.common.errors import InputError
from arena.common.text import join_paths, one_line
from arena.config import bot_commands, yaml_tree
from arena.config.value_reader import Reader
from arena.config.yaml_tree import Node
from arena.entries import bot_detection, build_artifacts, contents, repairs, sources
from arena.entries.contents import BrokenEntry, Member
from arena.entries.entry import Manifest, name_problem, tidy_name
from arena.entries.text_decoding import decode_text

KEYS = ("run", "build", "name", "author")
MAX_COMMAND_CHARACTERS = 8000

_SHELL_WORDS = ("&&", "||", "|", ";", ">", ">>", "<", "2>", "2>&1", "&")


@contextmanager
def open_entry(
    source: Path, private: Collection[Path] = ()
) -> Iterator[tuple[list[Member], Manifest]]:
    """Yield the checked files, readable within the block, and the manifest. Raise BrokenEntry."""
    if source.name.lower() in contents.MANIFESTS and not source.is_dir():
        raise BrokenEntry(f"{source.name} alone is no bot. Give the folder that holds it.")
    with ExitStack() as stack:
        yield interpret(sources.list_unchecked(source, stack, private), stack)


def interpret(listed: list[Member], stack: ExitStack) -> tuple[list[Member], Manifest]:
    """Find the bot among the listed files, and return its checked files and its manifest."""
    members, manifest, remarks, others = bot_detection.find(contents.validate(listed), stack)
    if isinstance(manifest, Member):
        manifest = _parse(manifest, [member.path for member in members])
        members = build_artifacts.exclude(members, manifest.build)
        manifest = repairs.fix_letter_case(manifest, members)
    warning = f"Also in it, and not played: {join_paths(others)}." if others else ""
    remarks = tuple(filter(None, [*remarks, *manifest.remarks, warning]))
    return contents.check_tree(members), replace(manifest, remarks=remarks, warning=warning)


def identify(source: Path) -> Manifest:
    """Return an entry's manifest. An unreadable entry gets its file's name and no command."""
    manifest = Manifest(run=())
    with suppress(BrokenEntry), open_entry(source) as (_, declared):
        manifest = declared
    return replace(manifest, name=manifest.name or tidy_name(sources.default_name(source)))


def _parse(member: Member, files: list[str]) -> Manifest:
    reader = Reader(member.path)
    try:
        text = bot_commands.escape_paths(decode_text(member.head()), files)
        root = yaml_tree.parse(text.encode(), member.path)
        fields = reader.mapping(root, member.path, KEYS)
        if "run" not in fields:
            reader.problem(root, "`run` is missing. Add a line such as `run: python bot.py`.")
        name = tidy_name(reader.text(fields["name"], "name")) if "name" in fields else ""
        if name and (problem := name_problem(name)):
            reader.problem(fields["name"], problem)
        authors = [reader.text(node, "author") for node in reader.sequence(fields.get("author"))]
        run, build = (_read_command(reader, fields.get(key), key) for key in ("run", "build"))
        reader.finish()
    except InputError as error:
        raise BrokenEntry(str(error)) from None
    author = one_line(", ".join(authors))
    return bot_commands.make_portable(Manifest(run, build, name, author), files)


def _read_command(reader: Reader, node: Node | None, what: str) -> tuple[str, ...]:
    if node is None:
        return ()
    if node.items is not None:
        words = [item.text or reader.text(item, f"each word of {what}") for item in node.items]
    else:
        text = reader.text(node, what)[: MAX_COMMAND_CHARACTERS + 1]
        try:
            words = bot_commands.split(text)
        except ValueError:
            reader.problem(node, f"{what} ends inside quotes or in a backslash. Close them.")
            return ()
        if any(word in _SHELL_WORDS and f" {word} " in f"{text} " for word in words):
            fixed = one_line(shlex.quote(text.strip()))
            reader.problem(node, f"no shell reads {what}. Write `{what}: sh -c {fixed}`.")
    if len(" ".join(words)) > MAX_COMMAND_CHARACTERS:
        reader.problem(node, f"{what} exceeds the limit of {MAX_COMMAND_CHARACTERS:,} characters.")
    if not words or not words[0]:
        reader.problem(node, f"{what} names no command. Write one, such as `python bot.py`.")
    return tuple(words)
