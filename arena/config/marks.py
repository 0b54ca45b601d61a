"""Read a config's `marks`: the reference bots of a grading run, each with its mark."""

from arena.common.text import one_line
from arena.config import lineup
from arena.config.lineup import Context
from arena.config.yaml_tree import Node
from arena.entries.discovery import explain_not_found
from arena.entries.entry import Entry

DEFAULT = {"random": 50.0, "duck": 70.0, "heuristic": 100.0}
MAX_MARK = 1000
MAX_BOTS = 10
_EXAMPLE = "as in `marks: {random: 50, duck: 70, heuristic: 100}`"


def read_marks(context: Context, node: Node | None) -> tuple[tuple[Entry, float], ...]:
    """Return each bot with its mark."""
    if node is None:
        return tuple((lineup.builtin_entry(name), mark) for name, mark in DEFAULT.items())
    reader = context.reader
    if not 0 < len(node.pairs or ()) <= MAX_BOTS:
        reader.problem(node, f"marks must give 1 to {MAX_BOTS} bots a mark each, {_EXAMPLE}.")
        return ()
    found: list[tuple[Entry, float]] = []
    for key, value in node.pairs or ():
        if value.empty:
            hint = "Put a space after each colon, and write decimals with a point"
            reader.problem(
                key, f"`{one_line(key.text or '', 60)}` has no mark. {hint}, {_EXAMPLE}."
            )
            continue
        text, mark = reader.path(key, "a bot"), reader.number(value, "a mark", 0, MAX_MARK)
        if not (entry := text and lineup.locate(text, context.base)):
            reader.problem(key, explain_not_found(text, context.base))
        elif any(other.name == entry.name for other, _ in found):
            reader.problem(
                key, f"two bots under marks are named `{entry.name}`. Keep or rename one."
            )
        elif any(other == mark for _, other in found):
            reader.problem(value, f"two bots have the mark {mark:g}. Keep one, or change its mark.")
        else:
            found.append((entry, mark))
    if found and not any(mark for _, mark in found):
        reader.problem(node, f"marks needs a bot whose mark is above 0, {_EXAMPLE}.")
    return tuple(found)
