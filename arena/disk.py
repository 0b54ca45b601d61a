"""Files on disk."""

_CLUTTER = frozenset(
    ".git .hg .svn .venv .idea .vscode .mypy_cache .pytest_cache .ruff_cache .ipynb_checkpoints "
    "__pycache__ __MACOSX .DS_Store Thumbs.db desktop.ini".split()
)


def is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith("._")
