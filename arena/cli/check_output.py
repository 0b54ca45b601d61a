"""Print the results of `arena check`."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from arena.cli.terminal import echo, echo_err, echo_paragraph, echo_table
from arena.common.text import count, one_line
from arena.devtools.check_result import CheckResult, Failure
from arena.host.player import Evidence

_OUTPUT_LINES = 20


def show_status(result: CheckResult) -> None:
    echo_err(f"{'FAIL' if result.failure else 'ok':<4} {result.name}")


def show_steps(result: CheckResult) -> None:
    for remark in result.remarks:
        echo_paragraph(remark)
    if result.packages:
        echo_paragraph(f"Its packages: {', '.join(result.packages)}")
    for step, detail in result.passed:
        echo(f"ok    {step:<18} {detail}")
    if result.failure:
        echo(f"FAIL  {result.failure.step}\n")
        _show_failure(result.failure)
    echo()
    for warning in result.other_warnings:
        echo_paragraph(f"Warning: {warning}")
    if result.failure:
        echo(f"{result.name} failed at: {result.failure.step}.")
    else:
        warnings = count(len(result.warnings), "warning")
        verdict = f"can play, but has {warnings}" if result.warnings else "is ready to play"
        echo(f"{result.name} {verdict}. Its longest move took {result.longest_ms:,.1f} ms.")


def show_many(results: Sequence[CheckResult]) -> None:
    for result in results:
        if result.failure:
            echo(f"{result.name} failed at: {result.failure.step}")
            _show_failure(result.failure)
            echo()
        for warning in result.other_warnings:
            echo_paragraph(f"{result.name}: {warning}")
            echo()
    for name, number in Counter(result.name for result in results).items():
        if number > 1:
            echo(f"Warning: {number} bots are named {name}. A run needs a name for each.\n")
    echo_table(
        ["bot", "result", "longest move", "hash", "problem"], map(_row, results), [0, 1, 3, 4]
    )
    failed = sum(bool(result.failure) for result in results)
    echo(f"\n{len(results) - failed} of {count(len(results), 'bot')} passed.")


def show_evidence(evidence: Evidence, with_output: bool = True) -> None:
    echo(f"  arena sent:    {one_line(evidence.request, 3000)}")
    echo(f"  Its reply:     {evidence.reply or '(none)'}")
    if with_output:
        lines = [one_line(line, 300) for line in evidence.output.splitlines()[-_OUTPUT_LINES:]]
        echo("  Its stderr:    " + ("".join(f"\n    {line}" for line in lines) or "(nothing)"))


def _show_failure(failure: Failure) -> None:
    echo(f"  What happened: {textwrap.indent(failure.problem, '    ').lstrip()}")
    if failure.evidence:
        show_evidence(failure.evidence)
    if failure.fix:
        echo(f"  Likely fix:    {failure.fix}")


def _row(result: CheckResult) -> list[str]:
    failure = result.failure
    status = f"FAIL: {failure.step}" if failure else "warning" if result.warnings else "ok"
    problem = (failure.cause or failure.problem) if failure else "".join(result.warnings[:1])
    longest = "" if result.longest_ms is None else f"{result.longest_ms:,.1f} ms"
    return [result.name, status, longest, result.hash[:12], one_line(problem.split("\n")[0], 50)]
