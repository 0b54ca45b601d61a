"""What an entry is called and how it is built and run."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from arena.config import yamlfile
from arena.config.schema import Reader
from arena.config.yamlfile import Node
from arena.disk import is_clutter
from arena.entries import contents
from arena.entries.contents import MANIFESTS, BrokenEntry, Member
from arena.errors import InputError
from arena.text import one_line

MAX_NAME_CHARACTERS = 80
MAX_COMMAND_CHARACTERS = 8000

_INTERPRETERS = {".py": "python", ".js": "node", ".mjs": "node", ".cjs": "node"}
_READING_MATTER = (".md", ".txt", ".rst", ".pdf", ".html", ".pyc", ".log", ".csv", ".png", ".jpg")
_SHELL_WORDS = ("&&", "||", "|", ";", ">", ">>", "<", "2>", "2>&1", "&")


@dataclass(frozen=True)
class Manifest:
    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    name: str = ""
    author: str = ""


def default_name(source: Path) -> str:
    return source.name if source.is_dir() else source.stem


def tidy_name(name: str) -> str:
    """The name as every output shows it. Leaves room for `name_problem` to see a long one."""
    return one_line(name.strip(), 10 * MAX_NAME_CHARACTERS)


def name_problem(name: str) -> str | None:
    if not name or name[0] in "=+-@":
        return f"the name `{name}` can't be empty or start with =, +, - or @. Choose another."
    if len(name) > MAX_NAME_CHARACTERS:
        return f"the name `{name[:20]}...` passes the limit of {MAX_NAME_CHARACTERS} characters."
    return None


def is_no_entry(path: Path) -> bool:
    """True of what a glob may pass over in silence."""
    name = path.name.lower()
    if is_clutter(path.name) or name.startswith(".") or name.endswith("~"):
        return True
    # Notepad saves bot.py as bot.py.txt.
    return not (path.is_dir() or Path(path.stem).suffix.lower() in _INTERPRETERS) and (
        name.endswith(_READING_MATTER) or name in ("readme", "license", "__init__.py")
    )


def is_entry(path: Path) -> bool:
    """True of what has the form of a bot, whether or not it works."""
    try:
        if path.is_dir():
            return any(name.lower() in MANIFESTS for name in os.listdir(path))
        if path.suffix.lower() in (*_INTERPRETERS, ".zip"):
            return True
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return contents.is_program(file.read(4))
    except PermissionError:
        return True


def read_manifest(source: Path, members: list[Member]) -> Manifest:
    if source.is_dir() or source.suffix.lower() == ".zip":
        for member in members:
            if member.path.lower() in MANIFESTS and member.link is None:
                return _parse(member)
        members = [
            m for m in members if m.link is None and not is_no_entry(Path("/nowhere", m.path))
        ]
        if source.is_dir() or len(members) != 1:
            raise BrokenEntry(
                "it has no bot.yaml at its top. Add one with a line such as `run: python bot.py`; "
                "or, if it holds several bots, name them all with /* after it."
            )
    path = members[0].path
    if path.lower() in MANIFESTS:
        raise BrokenEntry(f"{path} alone is no bot. Give the folder that holds it.")
    interpreter = _INTERPRETERS.get(Path(path).suffix.lower())
    if interpreter:
        return Manifest((interpreter, f"./{path}" if path.startswith("-") else path))
    if not contents.is_program(members[0].head()):
        raise BrokenEntry(
            f"{one_line(path)} is not a .py or .js file, a program or a script that starts with "
            "#!. Put it in a folder with a bot.yaml that says how to build and run it."
        )
    return Manifest((f"./{path}",))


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
