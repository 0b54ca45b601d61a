"""What `arena check` found, in the terminal."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

from arena.cli.terminal import paragraph, show, table, tell
from arena.common.text import count, one_line
from arena.devtools.check_result import CheckResult, Failure
from arena.host.player import Evidence

_OUTPUT_LINES = 20


def tick(checkup: CheckResult) -> None:
    tell(f"{'FAIL' if checkup.failure else 'ok':<4} {checkup.name}")


def show_steps(checkup: CheckResult) -> None:
    for remark in checkup.remarks:
        paragraph(remark)
    if checkup.packages:
        paragraph(f"Its packages: {', '.join(checkup.packages)}")
    for step, found in checkup.passed:
        show(f"ok    {step:<18} {found}")
    if checkup.failure:
        show(f"FAIL  {checkup.failure.step}\n")
        _show_failure(checkup.failure)
    show()
    for warning in checkup.other_warnings:
        paragraph(f"Warning: {warning}")
    if checkup.failure:
        show(f"{checkup.name} failed at: {checkup.failure.step}.")
    else:
        warnings = count(len(checkup.warnings), "warning")
        verdict = f"can play, but has {warnings}" if checkup.warnings else "is ready to play"
        show(f"{checkup.name} {verdict}. Its longest move took {checkup.longest_ms:,.1f} ms.")


def show_class(checkups: Sequence[CheckResult]) -> None:
    for checkup in checkups:
        if checkup.failure:
            show(f"{checkup.name} failed at: {checkup.failure.step}")
            _show_failure(checkup.failure)
            show()
        for warning in checkup.other_warnings:
            paragraph(f"{checkup.name}: {warning}")
            show()
    for name, number in Counter(checkup.name for checkup in checkups).items():
        if number > 1:
            show(f"Warning: {number} bots are named {name}. A run needs a name for each.\n")
    table(["bot", "result", "longest move", "hash", "problem"], map(_row, checkups), [0, 1, 3, 4])
    failed = sum(bool(checkup.failure) for checkup in checkups)
    show(f"\n{len(checkups) - failed} of {count(len(checkups), 'bot')} passed.")


def data(checkups: Sequence[CheckResult]) -> dict[str, Any]:
    """For `--json`."""
    bots = [each.as_data() for each in checkups]
    return {"ok": all(bot["ok"] for bot in bots), "bots": bots}


def show_evidence(evidence: Evidence, with_output: bool = True) -> None:
    show(f"  arena sent:    {one_line(evidence.request, 3000)}")
    show(f"  Its reply:     {evidence.reply or '(none)'}")
    if with_output:
        lines = [one_line(line, 300) for line in evidence.output.splitlines()[-_OUTPUT_LINES:]]
        show("  Its stderr:    " + ("".join(f"\n    {line}" for line in lines) or "(nothing)"))


def _show_failure(failure: Failure) -> None:
    show(f"  What happened: {textwrap.indent(failure.problem, '    ').lstrip()}")
    if failure.evidence:
        show_evidence(failure.evidence)
    if failure.fix:
        show(f"  Likely fix:    {failure.fix}")


def _row(checkup: CheckResult) -> list[str]:
    failure = checkup.failure
    result = f"FAIL: {failure.step}" if failure else "warning" if checkup.warnings else "ok"
    problem = (failure.cause or failure.problem) if failure else "".join(checkup.warnings[:1])
    longest = "" if checkup.longest_ms is None else f"{checkup.longest_ms:,.1f} ms"
    return [checkup.name, result, longest, checkup.hash[:12], one_line(problem.split("\n")[0], 50)]
