"""Many writers at once, over several worktrees, while Git repacks objects and refs."""

import json
import multiprocessing
import os
import shutil
from concurrent.futures import ProcessPoolExecutor

import pytest
import soak
from harness import STATE

from gitflow_state.actions.context import Context
from gitflow_state.errors import Conflict
from gitflow_state.rules import tasks

WRITERS, TURNS = 32, 20 if soak.IS_LONG else 3


def write(checkout, shared, writer):
    """Returns the id and revision of each acknowledged write.

    Every third turn contends for one Task.
    """
    acknowledged = []
    for turn in range(TURNS):
        if (writer + turn) % 3:
            answer = checkout.wf("task", "new", f"Task {writer}.{turn}")
        else:
            seen = checkout.show(shared)
            verb = (
                ["unblock"]
                if seen["status"] == "blocked"
                else ["block", "--reason", f"Writer {writer}"]
            )
            done = checkout.run(
                "task", *verb, "--id", shared, "--expected-revision", seen["revision"], "--json"
            )
            if done.status == 3 and json.loads(done.out)["error"]["code"] == "revision_conflict":
                continue
            assert done.status == 0, done.text
            answer = {"id": shared, "revision": seen["revision"] + 1}
        acknowledged.append((answer["id"], answer["revision"]))
    return acknowledged


def test_no_acknowledged_write_is_lost_among_32_writers_and_gc(project):
    checkouts = [project, *(project.add_worktree(f"tree{number}") for number in range(3))]
    shared, before, collections = project.wf("task", "new", "Shared")["id"], project.rev(STATE), 0
    with ProcessPoolExecutor(WRITERS, multiprocessing.get_context("fork")) as pool:
        writers = [
            pool.submit(write, checkouts[number % 4], shared, number) for number in range(WRITERS)
        ]
        while not all(writer.done() for writer in writers):
            collections += project.try_git("gc", "-q").status == 0
            for _ in range(20):
                project.try_git("pack-refs", "--all")
        acknowledged = [one for writer in writers for one in writer.result()]

    lines = [
        line.split()
        for line in project.git("log", "--format=%b", f"{before}..{STATE}").splitlines()
    ]
    assert sorted(acknowledged) == sorted(
        (line[1], int(line[2])) for line in lines if line[:1] == ["Record:"]
    )
    assert {task["id"] for task in project.wf("task", "list", "--all")["tasks"]} == {
        name for name, _ in acknowledged
    }
    assert project.wf("doctor")["ok"] and project.try_git("fsck", "--no-dangling").status == 0
    soak.tally(
        writes=len(acknowledged),
        conflicts=WRITERS * TURNS - len(acknowledged),
        collections=collections,
    )


def test_a_write_never_overwrites_a_state_that_moved_without_the_lock(project):
    other = project.git("commit-tree", "-p", STATE, "-m", "Fetched", f"{STATE}^{{tree}}")
    with Context(project.path) as ctx, pytest.raises(Conflict), ctx.transaction("task new") as tx:
        tasks.draft("Late", tx)
        project.git("update-ref", STATE, other)
    assert project.rev(STATE) == other


def test_an_object_whose_folder_gc_has_just_removed_is_not_lost(project, tmp_path):
    """Git then leaves the object out and exits 0.

    Here the empty blob, which every link is, goes missing once.
    """
    (shim := tmp_path / "git").write_text(
        f"""#!/bin/sh
        case "$*" in *unpack-objects*) mkdir {tmp_path}/struck 2>/dev/null && first=yes ;; esac
        [ "$first" ] || exec {shutil.which("git")} "$@"
        {shutil.which("git")} "$@" && rm .git/objects/e6/9de29bb2d1d6434b8b29ae775ad8c2e48c5391
        """
    )
    shim.chmod(0o755)
    project.wf(
        "task", "new", "Fix", "--path", "src", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    )
    assert (tmp_path / "struck").exists() and project.try_git("fsck", "--no-dangling").text == ""
