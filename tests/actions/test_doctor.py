"""`doctor` finds each kind of damage without writing,
and `--repair` mends it without discarding a record.
"""

import os
import shutil
import subprocess

import pygit2
import pytest
from harness import STATE

from gitflow_state.state.layout import BACKUP_REF, NOTES_REF, entry_path, record_path


def leave_lock(project, name):
    (lock := project.path / ".git" / f"{name}.lock").touch()
    os.utime(lock, (0, 0))
    return lock


def tamper(project, path, data=None):
    """Commit a change to the state as another program would."""
    repo, index = pygit2.Repository(str(project.path)), pygit2.Index()
    index.read_tree(repo.references[STATE].peel().tree)
    index.add(pygit2.IndexEntry(path, repo.create_blob(data), 0o100644)) if data else index.remove(
        path
    )
    project.git(
        "update-ref",
        STATE,
        project.git("commit-tree", "-p", STATE, "-m", "Edit", index.write_tree(repo)),
    )


def records(project):
    return project.git("ls-tree", "-r", f"{STATE}:records")


def mended(project, *codes):
    before = project.git("for-each-ref")
    assert [fault["code"] for fault in project.wf("doctor", status=1)["faults"]] == [*codes]
    assert project.git("for-each-ref") == before
    said = project.wf("doctor", "--repair")["repaired"]
    assert len(said) >= len(codes) and project.wf("doctor") == {
        "ok": True,
        "faults": [],
        "repaired": [],
    }
    return " ".join(said)


def test_stale_locks_are_removed_and_named(project):
    locks = [leave_lock(project, name) for name in (STATE, "refs/heads/main", "packed-refs")]
    assert "refs/heads/main.lock" in mended(project, "stale_lock")
    assert not any(lock.exists() for lock in locks)


def test_a_lock_is_removed_also_before_there_is_any_state(plain):
    lock = leave_lock(plain, "config")
    assert plain.wf("doctor", "--repair")["repaired"] and not lock.exists()
    assert plain.wf("doctor", status=4)["error"]["code"] == "not_initialized"


def test_a_lock_that_a_live_git_holds_is_no_fault(project):
    (lock := project.path / ".git/packed-refs.lock").touch()
    holder = subprocess.Popen(["sh", "-c", 'sleep 0.3; rm "$0"', lock])
    assert project.wf("doctor", "--repair") == {"ok": True, "faults": [], "repaired": []}
    assert holder.wait() == 0


def test_the_lock_of_an_index_is_reported_but_left(project):
    lock = leave_lock(project, "index")
    assert [fault["code"] for fault in project.wf("doctor", "--repair", status=1)["faults"]] == [
        "index_locked"
    ]
    assert lock.exists()


def test_a_write_clears_the_lock_that_a_killed_write_left(project):
    leave_lock(project, STATE), leave_lock(project, BACKUP_REF)
    assert project.new_task()["revision"] == 1 and project.wf("doctor")["ok"]


def test_a_displaced_hook_comes_back_and_the_newcomer_still_runs(project):
    (project.path / ".git/hooks/pre-commit").write_text("#!/bin/sh\necho newcomer >&2\n")
    mended(project, "guard_off")
    assert "newcomer\ncommit refused" in project.try_commit({"src/a.py": "1\n"}).err


def test_hooks_follow_a_tool_that_has_moved(project, off_path):
    off_path()
    project.started()
    common = project.path / ".git/hooks/workflow/common.sh"
    common.write_text(common.read_text().replace("\npython=", "\npython=/moved"))
    assert "no longer installed" in project.try_commit({"src/a.py": "1\n"}).err
    mended(project, "hooks_outdated")
    project.git("commit", "-qm", "Work")


@pytest.mark.parametrize("damage", [("-d", NOTES_REF), (NOTES_REF, f"{NOTES_REF}~2")])
def test_missing_and_outdated_notes_are_written_again(project, damage):
    project.merged()
    told = [project.note(commit).splitlines()[:-1] for commit in ("HEAD", "HEAD^2")]
    project.git("update-ref", *damage)
    mended(project, "notes_missing")
    assert [project.note(commit).splitlines()[:-1] for commit in ("HEAD", "HEAD^2")] == told


@pytest.mark.parametrize("data", [None, b"not JSON"])
@pytest.mark.parametrize("path", ["agenda/ranking", "agenda/settings", "entry"])
def test_a_wrong_agenda_is_derived_again(project, path, data):
    task, tree = project.authorized(), project.rev(f"{STATE}^{{tree}}")
    tamper(project, entry_path(task) if path == "entry" else path, data)
    mended(project, "agenda_wrong")
    assert project.rev(f"{STATE}^{{tree}}") == tree


@pytest.mark.parametrize("how", ["deleted", "emptied"])
def test_a_deleted_state_is_restored_even_after_gc(project, how):
    project.authorized()
    state = project.rev(STATE)
    if how == "deleted":
        project.git("update-ref", "-d", STATE)
        project.git("gc", "-q", "--prune=now")
    else:
        (project.path / ".git" / STATE).write_text("")
    assert "doctor --repair" in project.wf("next", status=4)["error"]["hint"]
    assert state[:12] in mended(project, "state_deleted") and project.rev(STATE) == state


def test_a_rewound_state_is_restored(project):
    project.authorized()
    state = project.rev(STATE)
    project.git("update-ref", STATE, f"{STATE}~2")
    mended(project, "state_rewound")
    assert project.rev(STATE) == state


def test_what_was_written_after_a_rewind_is_kept_too(project):
    earlier = project.authorized()
    project.git("update-ref", STATE, f"{STATE}~2")
    later = project.new_task(title="Later")["id"]
    mended(project, "state_rewound")
    assert [project.show(task)["status"] for task in (earlier, later)] == [
        "authorized",
        "awaiting_execution_authorization",
    ]


def test_a_state_that_was_replaced_on_purpose_is_not_a_rewound_one(plain):
    remote = plain.add_remote()
    other = remote.clone("other").init()
    plain.init().wf("sync")
    other.wf("sync", "--join")
    assert other.wf("doctor")["ok"]


def test_a_removed_record_comes_back(project):
    task, before = project.authorized(), records(project)
    tamper(project, record_path(task))
    assert task in mended(project, "record_missing") and records(project) == before


def test_an_unreadable_record_is_kept_and_the_hint_leads_out(project):
    task = project.authorized()
    tamper(project, record_path(task), b"{")
    damaged = records(project)
    [fault] = project.wf("doctor", "--repair", status=1)["faults"]
    assert task in fault["lines"][0] and records(project) == damaged
    project.git(*fault["hint"].split("`")[1].split()[1:])
    assert project.wf("doctor")["ok"] and project.show(task)["status"] == "authorized"


def test_a_repository_that_has_moved_needs_no_repair(project):
    project.started()
    project.path = shutil.move(project.path, project.path.with_name("moved"))
    assert project.wf("doctor")["ok"] and project.next()["action"] == "work"
