"""Tell whether a file that a bot can't find was handed in under another encoding of its name."""

import posixpath
import unicodedata
from collections.abc import Iterable

from arena.common.text import one_line

# Windows's built-in zip tool writes names in the system's code page, without recording which one.
# The zip format then requires reading them as code page 437.
_CODE_PAGES = (850, 852, 866, 857, 737, 775, 862, 720, 874, 932, 936, 949, 950, 1258, 1252, 1251)


def explain_misencoded_name(missing: str, paths: Iterable[str]) -> str | None:
    """Explain the failure if one of `paths` is the file or module `missing`, encoded otherwise."""
    missing = missing.replace("\\", "/")
    shown = one_line(missing, 80)
    by_name = {name: path for path in paths for name in (posixpath.splitext(path)[0], path)}
    if missing.isascii() or missing in by_name:
        return None
    for page in _CODE_PAGES:
        misread = missing.encode(f"cp{page}", "replace").decode("cp437").replace("\\", "/")
        if path := by_name.get(misread):
            return (
                f"It asks for {shown}, but the zip has that name in the encoding cp{page} without "
                f"saying so, and it reads as {one_line(path, 80)}. Make the zip with `arena "
                "submit`, which writes names in UTF-8, or give the file a name in ASCII."
            )
    if any(unicodedata.normalize(form, missing) in by_name for form in ("NFC", "NFD")):
        return (
            f"It asks for {shown}, but the file's name encodes its accents in another Unicode "
            "form, which only macOS takes for the same. Give the file a name in ASCII."
        )
    return None
