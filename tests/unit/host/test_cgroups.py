"""Tests cgroup v2 on a fake file tree, so that machines with only v1 can run them."""

import os

import pytest
from helpers import write

from arena.host.os.linux import cgroups


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """This process is in pod/job, of which a container sees only what lies inside /kube."""
    top = tmp_path / "fs"
    write(tmp_path / "cgroup", "0::/kube/pod/job\n")
    write(tmp_path / "mountinfo", f"9 1 0:7 /kube {top} rw shared:4 - cgroup2 none rw,nsdelegate\n")
    monkeypatch.setattr(cgroups, "_SELF", str(tmp_path))

    def fill(folder, **files):
        for name, text in files.items():
            write(top / folder / name.replace("_", ".", 1), f"{text}\n")
        return top / folder

    return fill


def test_the_limits_of_ancestor_groups_count(tree):
    tree("pod/job", cpu_max="max 100000", memory_max="max", pids_max="max")
    stat = "anon 400\nactive_file 100\ninactive_file 200"
    tree("pod", cpu_max="150000 100000", memory_max=1000, memory_current=700, memory_stat=stat)
    tree(".", pids_max=90, pids_current=20)
    limits = [*cgroups.core_quotas()], [*cgroups.memory()], [*cgroups.tasks_left()]
    assert limits == ([2], [(1000, 600)], [70])


@pytest.mark.parametrize(
    ("others", "offered", "subdivides"),
    [("", "cpu memory pids", True), ("\n1", "cpu memory pids", False), ("", "pids", False)],
    ids=["alone", "beside-a-shell", "no-memory"],
)
def test_arena_divides_only_a_group_that_it_has_to_itself(others, offered, subdivides, tree):
    procs = f"{os.getpid()}{others}"
    own = tree("pod/job", cgroup_procs=procs, cgroup_controllers=offered, cgroup_subtree_control="")
    assert cgroups.find_parent() == (
        cgroups.ParentCgroup(str(own), str(own)) if subdivides else None
    )
    assert (own / "arena/cgroup.procs").exists() == subdivides
    assert ("+memory +pids" in (own / "cgroup.subtree_control").read_text()) == subdivides


@pytest.mark.parametrize(("own_limit", "ran_out"), [(0, False), (1, True)])
def test_a_kill_is_attributed_to_the_limit_that_was_hit(own_limit, ran_out, tree):
    folder = tree("bot", memory_events=f"max 5\noom {own_limit}\noom_kill 2\noom_group_kill 0")
    group = cgroups.ControlGroup(folder, folder)
    assert (group.oom_kills(), group.hit_memory_limit()) == (2, ran_out)


def test_version_1_counts_its_kills_in_another_file(tree):
    memory = tree("memory", memory_oom_control="oom_kill_disable 0\nunder_oom 0\noom_kill 3")
    assert cgroups.ControlGroup(memory, tree("pids")).oom_kills() == 3
