"""A kill or a full disk at any write leaves the old state or the new one,
and the same command then finishes.
"""

import json
import random
import shutil
import signal
import subprocess

import pytest
import soak
from faults import WORK_TREE, Saboteur
from harness import STATE, Checkout
from teamwork import member, reachable

from gitflow_state.git.repo import Repo
from gitflow_state.state.reader import State

NEW_TASK = ("task", "new", "Fix", "--path", "src")
SECRET = "correct horse"


def init(project):
    (hook := project.path / ".git/hooks/pre-commit").write_text("#!/bin/sh\necho mine ran >&2\n")
    hook.chmod(0o755)
    return "init", "--approval", "relayed"


def task_new(project):
    return NEW_TASK


def authorize(project):
    return "approve", project.code(project.new_task())


def reject(project):
    return "reject", project.code(project.new_task()), "--reason", "No"


def step_start(project):
    return "step", "start", "--id", project.authorized()


def step_start_aside(project):
    return *step_start(project), "--worktree"


def step_complete(project):
    project.started({"paths": ["src"], "checks": ["true"]})
    project.commit({"src/limit.py": "1\n"})
    return "step", "complete"


def step_pause(project):
    return "step", "pause", "--id", project.started()


def review(project):
    return "review", "submit", "--id", project.completed(), "--verdict", "APPROVED"


def accept(project):
    return "approve", project.code(project.wf(*review(project)))


def cancel(project):
    return "task", "cancel", "--id", project.started(), "--reason", "No"


def allow(project):
    project.stage({"setup.cfg": "1\n"})
    return "allow", "--reason", "A typo"


def policy(project):
    return "approve", project.code(project.wf("policy", "set", "review", "strict"))


def refresh(project):
    task = project.completed()
    project.git("-c", "core.hooksPath=/dev/null", "commit", "-q", "--amend", "-m", "Reworded")
    return "refresh", "--id", task


def merge(project):
    return "task", "merge", "--id", project.accepted()


def merge_on_a_moved_base(project):
    command = merge(project)
    project.merged({"src/other.py": "1\n"}, title="Other")
    return command


def milestone_authorize(project):
    members = [word for title in "AB" for word in ("--task", project.new_task(title=title)["id"])]
    return "approve", project.code(project.wf("milestone", "new", "Release", *members))


def milestone_validate(project):
    project.wf("milestone", "new", "Release", "--task", project.new_task()["id"], "--check", "true")
    project.follow(lambda answer: {"src/limit.py": "1\n"}, until=["validate"])
    return "milestone", "validate"


def sync(project):
    """Each side has a Task that the other lacks."""
    remote = project.add_remote()
    project.wf("sync")
    member(remote, "other").completed(title="Theirs")
    Checkout(project.path.with_name("other")).wf("sync")
    project.completed()
    return ("sync",)


def first_sync(project):
    project.merged()
    project.add_remote()
    project.wf("sync")
    shutil.rmtree(project.path)
    Checkout(project.path.with_name("project-origin.git")).clone("project")
    return ("sync",)


def redact(project):
    project.merged(objective=SECRET)
    return "approve", project.code(project.wf("redact", "--stdin", stdin=SECRET))


SCENES = [
    redact,
    merge,
    merge_on_a_moved_base,
    sync,
    first_sync,
    accept,
    step_complete,
    review,
    refresh,
    allow,
    policy,
    cancel,
    step_pause,
    milestone_authorize,
    milestone_validate,
    init,
    task_new,
    authorize,
    reject,
    step_start,
    step_start_aside,
]
QUICK = [init, step_start, accept, merge_on_a_moved_base, sync, redact]


def outline(project):
    """What the records say, without the ids, times and hashes in which two runs differ."""
    with Repo(project.path) as repo:
        state = repo.objects.id(STATE) and State(repo)
        records = [state.record(name) for name in state.ids()] if state else []
    return sorted(
        (r["kind"], r["status"], r["revision"], [s["status"] for s in r.get("steps", [])])
        for r in records
    )


def outcome(project):
    records = [(kind, status, steps) for kind, status, _, steps in outline(project)]
    return records, project.rev("main^{tree}")


def tidy_up_after_git(project):
    """When Git itself dies in a checkout, the work tree is half written,
    and a person has to undo that.
    """
    said = project.run("doctor", "--repair", "--json").out
    for lock in project.path.glob(".git/**/index.lock"):
        assert str(lock) in said
        lock.unlink()
    for lock in project.path.glob(".git/worktrees/*/locked"):
        assert str(lock.parent) in said or not lock.read_text()
        shutil.rmtree(lock.parent)
    project.git("reset", "-q", "--hard")
    project.git("clean", "-qfd")


@pytest.mark.parametrize("fault", ["kill", "fill_disk"])
@pytest.mark.parametrize("scene", SCENES if soak.IS_LONG else QUICK)
def test_an_interrupted_command_loses_nothing_and_can_be_run_again(tmp_path, scene, fault):
    project = Checkout.create(tmp_path / "root/project")
    command = scene(project if scene is init else project.init())
    old = outline(project)
    saboteur = Saboteur(tmp_path / "root", project, command, tmp_path / "saboteur")
    before = project.try_git("rev-parse", "-q", "--verify", STATE).out.split()
    done, points = saboteur.survey()
    assert done.status == 0, done.out
    new, wanted, last = outline(project), outcome(project), project.rev(STATE)
    whole = [old]  # a command may be several transitions
    for commit in project.git("rev-list", last, *(f"^{commit}" for commit in before)).split():
        project.git("update-ref", STATE, commit)
        whole.append(outline(project))
    if scene is redact:  # its other commits are the old history, rewritten
        whole = [old, new]
    most = 3 if not soak.IS_LONG else len(points) if fault == "kill" else 10
    for point in random.Random(soak.SEED).sample(points, min(most, len(points))):
        saboteur.rewind()
        done = getattr(saboteur, fault)(point)
        try:
            found = outline(project)
            assert found in whole
            assert done.status != 0 or found == new, "an acknowledged write is lost"
            assert done.status <= 0 or json.loads(done.out)["error"]["hint"]
            saboteur.let_a_minute_pass()
            if in_checkout := bool(point.syscall and point.what in WORK_TREE):
                tidy_up_after_git(project)
            if found != new or {"init", "merge", "sync"} & {*command}:
                again = project.run(*command)
                if helped := bool(again.status and point.syscall and "lock" in again.err):
                    project.run("doctor", "--repair")
                    again = project.run(*command)
                assert again.status == 0, again.text
                in_checkout |= helped
            assert outcome(project) == wanted
            if command == ("sync",):
                assert project.git("ls-remote", "origin", STATE).split()[0] == project.rev(STATE)
            project.wf("doctor", *["--repair"] * bool(point.syscall or scene is redact))
            assert scene is not redact or SECRET not in reachable(project)
            assert project.try_git("fsck", "--no-dangling").status == 0
            if scene is init:
                assert "mine ran\ncommit refused" in project.try_commit({"src/a.py": "1\n"}).err
        except AssertionError as error:
            error.add_note(f"at {point}, which ended with {done}")
            raise
        if fault == "fill_disk":
            soak.tally(full_disks=1)
        elif done.status == -signal.SIGKILL:
            soak.tally(
                kills=1, kills_inside_git=bool(point.syscall), kills_that_needed_help=in_checkout
            )


def confined(project, mounts, script):
    if (
        not shutil.which("bwrap")
        or subprocess.run(["bwrap", "--dev-bind", "/", "/", "true"]).returncode
    ):
        pytest.skip("needs bubblewrap")
    command = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        *map(str, mounts),
        "--chdir",
        project.path,
        "sh",
        "-c",
        script,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return [json.loads(answer) for answer in done.stdout.split("\f") if answer.strip()]


def test_a_read_only_git_directory_can_be_read_and_a_write_names_the_remedy(project):
    task, git_dir = project.started(), project.path / ".git"
    script = (
        'for c in next verify doctor "step pause"; do git workflow $c --json; printf "\\f"; done'
    )
    upcoming, verified, examined, paused = confined(
        project, ["--ro-bind", git_dir, git_dir], script
    )
    assert upcoming["id"] == task and verified["ok"] and examined["ok"]
    assert paused["error"]["code"] == "git_dir_read_only" and "writable" in paused["error"]["hint"]


def test_a_disk_that_is_really_full_is_named_and_the_write_succeeds_once_there_is_room(
    project, tmp_path
):
    (small := tmp_path / "small").mkdir()
    write = f'git workflow {" ".join(NEW_TASK)} --json; printf "\\f"'
    script = (
        f"cp -a . {small}; cd {small}; cat /dev/zero >fill; {write}; rm fill; {write}; git workflow"
        " doctor --json"
    )
    failed, written, examined = confined(project, ["--size", 2 << 20, "--tmpfs", small], script)
    assert "No space left" in failed["error"]["message"]
    assert written["revision"] == 1 and examined["ok"]
