"""Reads an entry's bot.yaml, or works out what a lone file's would say."""

import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

from arena.config import yamlfile
from arena.config.schema import Reader
from arena.config.yamlfile import Node
from arena.entries import contents, languages
from arena.entries.contents import MANIFESTS, BrokenEntry, Member
from arena.entries.entry import Manifest, default_name, name_problem, tidy_name
from arena.entries.finding import is_aside
from arena.errors import InputError
from arena.text import one_line

MAX_COMMAND_CHARACTERS = 8000

_SHELL_WORDS = ("&&", "||", "|", ";", ">", ">>", "<", "2>", "2>&1", "&")


def read_manifest(source: Path, members: list[Member]) -> Manifest:
    if source.is_dir() or source.suffix.lower() == ".zip":
        for member in members:
            if member.path.lower() in MANIFESTS and member.link is None:
                return _parse(member)
        members = [
            m for m in members if m.link is None and not is_aside(PurePath(m.path), is_folder=False)
        ]
        if source.is_dir() or len(members) != 1:
            raise BrokenEntry(
                "it has no bot.yaml at its top. Add one with a line such as `run: python bot.py`; "
                "or, if it holds several bots, name them all with /* after it."
            )
    path = members[0].path
    if path.lower() in MANIFESTS:
        raise BrokenEntry(f"{path} alone is no bot. Give the folder that holds it.")
    if language := languages.of_script(path):
        return language.manifest([f"./{path}" if path.startswith("-") else path])
    if not contents.is_program(members[0].head()):
        raise BrokenEntry(
            f"{one_line(path)} is not a .py or .js file, a program or a script that starts with "
            "#!. Put it in a folder with a bot.yaml that says how to build and run it."
        )
    return Manifest((f"./{path}",))


def identify(source: Path) -> Manifest:
    """Who an entry says it is. One that can't be read has its file's name, and runs nothing."""
    manifest = Manifest(run=())
    with suppress(BrokenEntry), contents.listing(source) as members:
        manifest = read_manifest(source, members)
    return replace(manifest, name=manifest.name or tidy_name(default_name(source)))


def _parse(member: Member) -> Manifest:
    reader = Reader(member.path)
    try:
        root = yamlfile.parse(member.head(), member.path)
        fields = reader.mapping(root, member.path, ("run", "build", "name", "author"))
        if "run" not in fields:
            reader.problem(root, "`run` is missing. Add a line such as `run: python bot.py`.")
        name = tidy_name(reader.text(fields["name"], "name")) if "name" in fields else ""
        if name and (problem := name_problem(name)):
            reader.problem(fields["name"], problem)
        authors = [reader.text(node, "author") for node in reader.sequence(fields.get("author"))]
        run, build = (_command(reader, fields.get(key), key) for key in ("run", "build"))
        reader.finish()
    except InputError as error:
        raise BrokenEntry(str(error)) from None
    return Manifest(run, build, name, one_line(", ".join(authors)))


def _command(reader: Reader, node: Node | None, what: str) -> tuple[str, ...]:
    if node is None:
        return ()
    if node.items is not None:
        words = [item.text or reader.text(item, f"each word of {what}") for item in node.items]
    else:
        text = reader.text(node, what)[: MAX_COMMAND_CHARACTERS + 1]
        try:
            words = shlex.split(text)
        except ValueError:
            reader.problem(node, f"{what} ends inside quotes or in a backslash. Close them.")
            return ()
        if any(word in _SHELL_WORDS and f" {word} " in f"{text} " for word in words):
            fixed = one_line(shlex.quote(text.strip()))
            reader.problem(node, f"no shell reads {what}. Write `{what}: sh -c {fixed}`.")
    if len(" ".join(words)) > MAX_COMMAND_CHARACTERS:
        reader.problem(node, f"{what} passes the limit of {MAX_COMMAND_CHARACTERS:,} characters.")
    if not words or not words[0]:
        reader.problem(node, f"{what} names no command. Write one, such as `python bot.py`.")
    return tuple(words)
