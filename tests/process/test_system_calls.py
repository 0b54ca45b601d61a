"""Tests every rule of the system call filters on a real process, with no sandbox as the control."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from collections import Counter
from functools import cache

import pytest
from helpers import ROOT, needs, output_of, write
from machines import CONFINED, NOBODY, runtime_of

from arena.host.sandbox import syscall_numbers, syscall_rules

pytestmark = [
    pytest.mark.skipif(platform.machine() != "x86_64", reason="some calls exist only on x86-64"),
    needs("cc"),
]
if sys.platform != "linux":
    pytest.skip("the calls are Linux's", allow_module_level=True)

import probes  # noqa: E402

# Later than some systems' headers, and the same on every processor.
RECENT = {"fchmodat2": 452, "setxattrat": 463}


@cache
def numbers_in(header):
    wants = [f"-D__ARCH_WANT_{each}" for each in ("SYS_CLONE3", "MEMFD_SECRET")]
    macros = subprocess.check_output(
        ["cc", "-E", "-dM", *wants, "-"], input=f"#include <{header}>", text=True
    )
    values = dict(re.findall(r"#define __NR(\w+) (?:__NR)?(\w+)", macros))
    numbers = {name[1:]: values.get(value, value) for name, value in values.items()}
    return RECENT | {name: int(value) for name, value in numbers.items() if value.isdigit()}


@pytest.fixture(scope="module")
def effects(tmp_path_factory):
    """Return a function that gives the probes that take effect under a kind of sandbox.

    The probes act on a file and a process of the bot's user.
    """

    @cache
    def effects_under(kind):
        folder = tmp_path_factory.mktemp("probes")
        shutil.copy(ROOT / "tests/probes.py", folder)
        # In the bot's own folder, so that it can be opened.
        target = write(folder / "target", "some text")
        user = NOBODY if os.geteuid() == 0 and kind != "off" else None
        if user:
            folder.chmod(0o755)
            os.chown(target, user, user)
        names = [*probes.IN_BOTH, *(probes.WITHOUT_NAMESPACES if kind != "bubblewrap" else ())]
        with subprocess.Popen(["sleep", "60"], user=user, group=user, process_group=0) as victim:
            probe_input = json.dumps([numbers_in("sys/syscall.h"), "target", victim.pid, names])
            try:
                command = ["python", "probes.py", probe_input]
                prepared = runtime_of(kind, tmp_path_factory, groups=False)
                return set(json.loads(output_of(command, folder, prepared, TMPDIR=str(folder))))
            finally:
                victim.kill()

    return effects_under


def assert_refused(name, kind, effects):
    assert name not in effects(kind)
    if name not in effects("off"):
        pytest.skip("on this kernel it has no effect with no sandbox either")


@pytest.mark.parametrize("name", probes.IN_BOTH)
@pytest.mark.parametrize("kind", CONFINED)
def test_both_sandboxes_refuse_the_call(kind, name, effects):
    assert_refused(name, kind, effects)


@pytest.mark.parametrize("name", probes.WITHOUT_NAMESPACES)
@pytest.mark.parametrize("kind", [kind for kind in CONFINED if kind != "bubblewrap"])
def test_landlock_refuses_the_calls_that_namespaces_would_contain(kind, name, effects):
    assert_refused(name, kind, effects)


@pytest.mark.parametrize(
    ("rules", "tried"),
    [
        (syscall_rules.base_rules(has_group=False), probes.IN_BOTH),
        (
            [*syscall_rules.WITHOUT_NAMESPACES, *syscall_rules.ASK_LAUNCHER],
            probes.WITHOUT_NAMESPACES,
        ),
    ],
    ids=["both", "landlock"],
)
def test_no_rule_lacks_a_probe(rules, tried):
    assert Counter(rule.call for rule in rules) <= Counter(name.split()[0] for name in tried)


@pytest.mark.parametrize(
    ("column", "header"), [(0, "sys/syscall.h"), (1, "asm-generic/unistd.h")], ids=["x86", "arm"]
)
def test_the_call_numbers_match_the_kernels_headers(column, header):
    ours = {name: both[column] for name, both in syscall_numbers._NUMBERS.items()}
    assert ours == {name: numbers_in(header).get(name) for name in ours}


THIRTY_TWO_BITS = r"""
#include <stdio.h>
int main(void) {
    int pid;
    __asm__ volatile("int $0x80" : "=a"(pid) : "a"(20));
    printf("%d", pid > 0);
}
"""


@pytest.mark.parametrize("kind", [*CONFINED, "off"])
def test_the_calls_of_another_processor_are_refused(kind, tmp_path, tmp_path_factory):
    subprocess.run(["cc", write(tmp_path / "a.c", THIRTY_TWO_BITS)], cwd=tmp_path, check=True)
    tmp_path.chmod(0o755)
    output = output_of(["./a.out"], tmp_path, runtime_of(kind, tmp_path_factory))
    assert output == ("1" if kind == "off" else "0")
