"""Which languages work on this machine, judged by building and greeting their starters."""

from arena.common.text import one_line, telling_line
from arena.devtools import starters
from arena.entries.entry import Entry
from arena.entries.languages import LANGUAGES, Language
from arena.host.admission import admit
from arena.host.build import can_start
from arena.host.workspace import Workspace
from arena.store.plan import BotVersion


def problems(workspace: Workspace) -> dict[Language, str]:
    """What is wrong, or nothing, for each language."""
    found, bots = {}, []
    runtime = workspace.runtime
    for language in LANGUAGES:
        path, program = workspace.folder / "starters" / language.name, language.programs[0]
        if can_start(runtime.program(path, [program], workspace.limits), runtime.sandbox):
            starters.bot(path, language.name, "")
            bots += admit(workspace, [Entry(language.name, path)])
        else:
            found[language.name] = f"install {language.to_install}"
    for failure in workspace.try_out([each for each in bots if isinstance(each, BotVersion)]):
        found[failure.name] = one_line(f"{failure.reason} {telling_line(failure.output)}", 300)
    return {language: found.get(language.name, "") for language in LANGUAGES}
