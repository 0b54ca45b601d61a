"""The Python packages that an entry asks for.

An entrant's file never reaches the installer, which would obey its options, links and variables.
Each line is parsed here, and only a name with its extras and versions is written anew.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from arena.common.text import count, listing, one_line
from arena.entries import contents
from arena.entries.contents import Member
from arena.entries.text_decoding import text_of

MAX_BYTES = 256 * 1024
MAX_LINES = 300
PACKAGE_OF = {
    "sklearn": "scikit-learn",
    "cv2": "opencv-python-headless",
    "PIL": "pillow",
    "yaml": "pyyaml",
}
"""By the name that it is imported under, which people list by mistake."""
_MOST_LINE_CHARACTERS = 300
_FILES = ("requirements.txt", "requirements.txt.txt", "requirement.txt", "pyproject.toml")
# `pip freeze` lists arena itself. Its SDK is always there, and the index has others of these names.
_PROVIDED = ("arena", "hearts-arena")
# As `pip freeze` and `conda list --export` write a package that conda has installed.
# The path is the folder of conda's build: under a channel's usual root, or NAME_TIME/work.
_CONDA_PATH = re.compile(r"\s*@\s*file:///\S*(/croot/|/conda|/ci[/_]|/bld/|_\d+/work\b)\S*$")
_CONDA_PIN = re.compile(r"^([\w.-]+)=([\w.]+)(=\w+)?$")
# A bot has no GPU. The index decides which build of PyTorch it gets, and what that build needs.
_BUILD_LABEL = re.compile(r"\+(cpu|cu\d+|rocm[\d.]+|xpu)\b")
_GPU_LIBRARY = re.compile(r"(nvidia|cuda)-.*|triton")
_SAFE = re.compile(r"[a-z0-9][a-z0-9-]*+(\[[a-z0-9,-]++\])?+([<>=!~]=?+[a-z0-9.*+!]++,?+)*+", re.I)
_ARCHIVE = re.compile(
    r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma|zst|egg)(\W|$)", re.IGNORECASE
)


@dataclass(frozen=True)
class Wanted:
    lines: tuple[str, ...] = ()
    """Each is a name, with any extras and versions."""
    unmet: tuple[str, ...] = ()
    """A sentence for what is passed over."""


def of(folder: Path, run: tuple[str, ...], python_version: str) -> Wanted:
    """From the first that lists any: the script's own header, requirements.txt, pyproject.toml."""
    members = [member for member in contents.everything_in(folder) if member.link is None]
    if (
        not any(member.path.lower().endswith(".py") for member in members)
        and "python" not in run[0]
    ):
        return Wanted()
    started = {word.removeprefix("./") for word in run}
    scripts = [m for m in members if m.path in started and m.path.lower().endswith(".py")]
    homes = ["", *(script.path.rpartition("/")[0] + "/" for script in scripts)]
    by_name = {member.path.lower(): member for member in members}
    names = [(home + name).lower() for home in homes for name in _FILES]
    unread: list[str] = []
    for member in [*scripts, *(by_name[name] for name in names if name in by_name)]:
        try:
            if lines := _lines(member):
                return _sifted(lines, one_line(member.path), python_version, unread)
        except (ValueError, RecursionError) as error:
            unread.append(f"The packages in {one_line(member.path)} are not installed: {error}.")
    return Wanted(unmet=tuple(unread))


def _lines(member: Member) -> list[str]:
    name = member.path.lower()
    if member.size > MAX_BYTES and not name.endswith(".py"):
        raise ValueError(f"it passes the limit of {MAX_BYTES // 1024} KB")
    text = "\n".join(text_of(member.head()[:MAX_BYTES]).replace("\xa0", " ").splitlines())
    if name.endswith(".txt"):
        lines = (
            re.split(r"(?:^|\s)#|\s--hash", line)[0]
            for line in text.replace("\\\n", " ").split("\n")
        )
        listed: object = [line.strip() for line in lines if line.strip()]
    elif name.endswith(".py"):
        listed = _toml("\n".join(_header(text))).get("dependencies", [])
    else:
        project = _toml(text).get("project")
        listed = project.get("dependencies", []) if isinstance(project, dict) else []
    if not (isinstance(listed, list) and all(isinstance(line, str) for line in listed)):
        raise ValueError('`dependencies` must be a list such as ["numpy"]')
    if len(listed) > MAX_LINES:
        raise ValueError(f"it passes the limit of {MAX_LINES} packages")
    return listed


def _header(script: str) -> Iterator[str]:
    """The TOML in a script's comments, as PEP 723 has it."""
    lines = iter(script.split("\n"))
    if any(line.rstrip() == "# /// script" for line in lines):
        for line in lines:
            if line.rstrip() == "# ///" or not line.startswith("#"):
                return
            yield line[1:]


def _toml(text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not TOML ({one_line(str(error), 80)})") from None


def _sifted(lines: list[str], where: str, python_version: str, unmet: list[str]) -> Wanted:
    minor = python_version.rpartition(".")[0]
    environment = {"python_full_version": python_version, "python_version": minor}
    taken, refused = set(), []
    for line in lines:
        try:
            taken.update(_plain(line, environment))
        except (ValueError, KeyError):
            refused.append(f"`{one_line(line, 60)}`")
    if refused:
        unmet.append(
            f"{count(len(refused), 'line')} of {where} can't be used: {listing(refused, 3)}. Give "
            "only names and versions, such as `numpy==2.1.0`; no link, path or option."
        )
    return Wanted(tuple(sorted(taken)), tuple(unmet))


def _plain(line: str, environment: dict[str, str]) -> list[str]:
    """Nothing for what this machine does not need. Raises ValueError for what can't be allowed."""
    if len(line) > _MOST_LINE_CHARACTERS:
        raise ValueError
    wanted = Requirement(_CONDA_PIN.sub(r"\1==\2", _CONDA_PATH.sub("", line)))
    name = canonicalize_name(PACKAGE_OF.get(wanted.name, wanted.name))
    if name in (*_PROVIDED, *sys.stdlib_module_names) or (
        wanted.marker and not wanted.marker.evaluate(environment)
    ):
        return []
    if _GPU_LIBRARY.fullmatch(name):
        return []
    extras = ",".join(sorted(map(canonicalize_name, wanted.extras)))
    versions = _BUILD_LABEL.sub("", str(wanted.specifier))
    plain = f"{name}[{extras}]{versions}".replace("[]", "")
    if wanted.url or _ARCHIVE.search(f"{wanted.name} {plain}") or not _SAFE.fullmatch(plain):
        raise ValueError
    return [plain]
