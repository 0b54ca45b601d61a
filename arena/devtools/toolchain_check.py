"""Find which languages work on this machine, by building and starting their starter bots."""

from arena.common.text import main_error_line, one_line
from arena.devtools import starters
from arena.entries.entry import Entry
from arena.entries.languages import LANGUAGES, Language
from arena.host.build import can_start
from arena.host.entry_installation import admit
from arena.host.workspace import Workspace
from arena.store.plan import BotVersion


def find_problems(workspace: Workspace) -> dict[Language, str]:
    """Return what is wrong with each language's toolchain, or "" if it works."""
    errors, bots = {}, []
    runtime = workspace.runtime
    for language in LANGUAGES:
        path, program = workspace.folder / "starters" / language.name, language.programs[0]
        if can_start(runtime.program(path, [program], workspace.limits), runtime.sandbox):
            starters.create_bot(path, language.name, "")
            bots += admit(workspace, [Entry(language.name, path)])
        else:
            errors[language.name] = f"install {language.to_install}"
    for failure in workspace.install_and_test([b for b in bots if isinstance(b, BotVersion)]):
        errors[failure.name] = one_line(f"{failure.reason} {main_error_line(failure.output)}", 300)
    return {language: errors.get(language.name, "") for language in LANGUAGES}
