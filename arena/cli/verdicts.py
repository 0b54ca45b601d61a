"""What `arena check` found, in the terminal."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from arena.cli.terminal import paragraph, show, table, tell
from arena.host.player import Evidence
from arena.text import count, one_line
from arena.workshop.check import Checkup, Failure

_OUTPUT_LINES = 20


def tick(report: Checkup) -> None:
    tell(f"{'FAIL' if report.failure else 'ok':<4} {report.name}")


def show_steps(report: Checkup) -> None:
    for step, found in report.passed:
        show(f"ok    {step:<18} {found}")
    if report.failure:
        show(f"FAIL  {report.failure.step}\n")
        _show_failure(report.failure)
    show()
    for warning in report.warnings:
        paragraph(f"Warning: {warning}")
    if report.failure:
        show(f"{report.name} failed at: {report.failure.step}.")
    else:
        show(f"{report.name} is ready to play. Its longest move took {report.longest_ms:,.1f} ms.")


def show_class(reports: Sequence[Checkup]) -> None:
    for report in reports:
        if report.failure:
            show(f"{report.name} failed at: {report.failure.step}")
            _show_failure(report.failure)
            show()
        for warning in report.warnings:
            paragraph(f"{report.name}: {warning}")
            show()
    for name, number in Counter(report.name for report in reports).items():
        if number > 1:
            show(f"Warning: {number} bots are named {name}. A run needs a name for each.\n")
    table(["bot", "result", "longest move", "hash", "problem"], map(_row, reports), [0, 1, 3, 4])
    failed = sum(bool(report.failure) for report in reports)
    show(f"\n{len(reports) - failed} of {count(len(reports), 'bot')} passed.")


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


def _row(report: Checkup) -> list[str]:
    failure = report.failure
    result = f"FAIL: {failure.step}" if failure else "warning" if report.warnings else "ok"
    problem = failure.problem if failure else "".join(report.warnings[:1])
    longest = "" if report.longest_ms is None else f"{report.longest_ms:,.1f} ms"
    return [report.name, result, longest, report.hash[:12], one_line(problem.split("\n")[0], 50)]
