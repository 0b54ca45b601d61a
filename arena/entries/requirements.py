"""Read the Python packages that an entry asks for.

An entrant's file never reaches the installer, which would obey its options, links and variables.
Each line is parsed here, and rebuilt from only its name, extras and versions.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from arena.common.text import count, join_words, one_line
from arena.entries import contents
from arena.entries.contents import Member
from arena.entries.text_decoding import decode_text

MAX_BYTES = 256 * 1024
MAX_LINES = 300
PACKAGE_OF = {
    "sklearn": "scikit-learn",
    "cv2": "opencv-python-headless",
    "PIL": "pillow",
    "yaml": "pyyaml",
}
"""Maps an import name, which people list by mistake, to its package."""
_MAX_LINE_CHARACTERS = 300
_FILES = ("requirements.txt", "requirements.txt.txt", "requirement.txt", "pyproject.toml")
# Skip arena, which `pip freeze` lists: the SDK is provided, and the index's namesakes differ.
_PROVIDED = ("arena", "hearts-arena")
# Match a conda-installed package as `pip freeze` and `conda list --export` list it.
# The path is the folder of conda's build: under a channel's usual root, or NAME_TIME/work.
_CONDA_PATH = re.compile(r"\s*@\s*file:///\S*(/croot/|/conda|/ci[/_]|/bld/|_\d+/work\b)\S*$")
_CONDA_PIN = re.compile(r"^([\w.-]+)=([\w.]+)(=\w+)?$")
# Drop build labels and GPU libraries: a bot has no GPU, and the index decides PyTorch's build.
_BUILD_LABEL = re.compile(r"\+(cpu|cu\d+|rocm[\d.]+|xpu)\b")
_GPU_LIBRARY = re.compile(r"(nvidia|cuda)-.*|triton")
_SAFE = re.compile(r"[a-z0-9][a-z0-9-]*+(\[[a-z0-9,-]++\])?+([<>=!~]=?+[a-z0-9.*+!]++,?+)*+", re.I)
_ARCHIVE = re.compile(
    r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma|zst|egg)(\W|$)", re.IGNORECASE
)


@dataclass(frozen=True)
class Requirements:
    lines: tuple[str, ...] = ()
    """The requirements, each a name with any extras and versions."""
    unmet: tuple[str, ...] = ()
    """Sentences that say which requirements are ignored, and why."""


def read_requirements(folder: Path, run: tuple[str, ...], python_version: str) -> Requirements:
    """Read packages from the first to list any: script header, requirements.txt, pyproject.toml."""
    members = [member for member in contents.list_folder(folder) if member.link is None]
    if not any(m.path.lower().endswith(".py") for m in members) and "python" not in run[0]:
        return Requirements()
    started = {word.removeprefix("./") for word in run}
    scripts = [m for m in members if m.path in started and m.path.lower().endswith(".py")]
    folders = ["", *(script.path.rpartition("/")[0] + "/" for script in scripts)]
    by_name = {member.path.lower(): member for member in members}
    names = [(prefix + name).lower() for prefix in folders for name in _FILES]
    problems: list[str] = []
    for member in [*scripts, *(by_name[name] for name in names if name in by_name)]:
        try:
            if lines := _read_lines(member):
                return _filter_lines(lines, one_line(member.path), python_version, problems)
        except (ValueError, RecursionError) as error:
            problems.append(f"The packages in {one_line(member.path)} are not installed: {error}.")
    return Requirements(unmet=tuple(problems))


def _read_lines(member: Member) -> list[str]:
    name = member.path.lower()
    if member.size > MAX_BYTES and not name.endswith(".py"):
        raise ValueError(f"it exceeds the limit of {MAX_BYTES // 1024} KB")
    text = "\n".join(decode_text(member.head()[:MAX_BYTES]).replace("\xa0", " ").splitlines())
    if name.endswith(".txt"):
        joined = text.replace("\\\n", " ")
        lines = (re.split(r"(?:^|\s)#|\s--hash", line)[0] for line in joined.split("\n"))
        listed: object = [line.strip() for line in lines if line.strip()]
    elif name.endswith(".py"):
        listed = _parse_toml("\n".join(_script_header(text))).get("dependencies", [])
    else:
        project = _parse_toml(text).get("project")
        listed = project.get("dependencies", []) if isinstance(project, dict) else []
    if not (isinstance(listed, list) and all(isinstance(line, str) for line in listed)):
        raise ValueError('`dependencies` must be a list such as ["numpy"]')
    if len(listed) > MAX_LINES:
        raise ValueError(f"it exceeds the limit of {MAX_LINES} packages")
    return listed


def _script_header(script: str) -> Iterator[str]:
    """Yield the lines of TOML in a script's comments, as PEP 723 defines them."""
    lines = iter(script.split("\n"))
    if any(line.rstrip() == "# /// script" for line in lines):
        for line in lines:
            if line.rstrip() == "# ///" or not line.startswith("#"):
                return
            yield line[1:]


def _parse_toml(text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not TOML ({one_line(str(error), 80)})") from None


def _filter_lines(
    lines: list[str], where: str, python_version: str, unmet: list[str]
) -> Requirements:
    minor = python_version.rpartition(".")[0]
    environment = {"python_full_version": python_version, "python_version": minor}
    accepted, refused = set(), []
    for line in lines:
        try:
            accepted.update(_sanitize(line, environment))
        except (ValueError, KeyError):
            refused.append(f"`{one_line(line, 60)}`")
    if refused:
        unmet.append(
            f"{count(len(refused), 'line')} of {where} can't be used: {join_words(refused, 3)}. "
            "Give only names and versions, such as `numpy==2.1.0`; no link, path or option."
        )
    return Requirements(tuple(sorted(accepted)), tuple(unmet))


def _sanitize(line: str, environment: dict[str, str]) -> list[str]:
    """Rewrite a line safely, or drop it if it is not needed. Raise ValueError if it is unsafe."""
    if len(line) > _MAX_LINE_CHARACTERS:
        raise ValueError
    parsed = Requirement(_CONDA_PIN.sub(r"\1==\2", _CONDA_PATH.sub("", line)))
    name = canonicalize_name(PACKAGE_OF.get(parsed.name, parsed.name))
    if name in (*_PROVIDED, *sys.stdlib_module_names):
        return []
    if (parsed.marker and not parsed.marker.evaluate(environment)) or _GPU_LIBRARY.fullmatch(name):
        return []
    extras = ",".join(sorted(map(canonicalize_name, parsed.extras)))
    versions = _BUILD_LABEL.sub("", str(parsed.specifier))
    safe = f"{name}[{extras}]{versions}".replace("[]", "")
    if parsed.url or _ARCHIVE.search(f"{parsed.name} {safe}") or not _SAFE.fullmatch(safe):
        raise ValueError
    return [safe]
