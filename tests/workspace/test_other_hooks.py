"""Other tools append to hooks, copy them, wrap them and replace them.

The guard is on, or says that it is off.
"""

import os
import shutil
import subprocess
import sys

import pytest
from programs import without_config_hooks

HOOKS = ("pre-commit", "prepare-commit-msg", "pre-applypatch", "pre-push")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def run(checkout, *command):
    done = subprocess.run(
        command, cwd=checkout.path, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout + done.stderr


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def append(checkout, hook, line):
    with open(checkout.path / ".git/hooks" / hook, "a") as file:
        file.write(f"{line}\n")


def assert_guarded(checkout):
    """Neither a commit nor a push of unplanned work goes through, and the tool knows that."""
    head = checkout.rev()
    for options in ((), ("--no-verify",)):
        assert (
            "commit refused"
            in checkout.try_git("commit", "--allow-empty", "-m", "x", *options).text
        )
        assert checkout.rev() == head
    checkout.commit({"stray": "x"}, hooks=False)
    done = checkout.try_git("push", "origin", "HEAD:refs/heads/stray")
    assert done.status and "push refused" in done.text
    checkout.git("reset", "-q", "--hard", head)
    assert checkout.next()["warnings"] == [] and checkout.wf("doctor")["ok"]


def assert_says_off(checkout):
    assert checkout.wf("doctor", status=1)["faults"][0]["code"] == "guard_off"
    assert "the guard is off" in checkout.next()["warnings"][0]


@pytest.fixture
def guarded(project):
    project.add_remote()
    return project


def test_added_lines_run_outlive_init_and_uninstall_and_do_not_undo_a_refusal(guarded):
    log = guarded.path.with_name("log")
    for hook in HOOKS:
        append(guarded, hook, f'echo "{hook} $(cat)" >>{log}')
    assert_guarded(guarded)
    guarded.wf("init"), guarded.wf("doctor", "--repair"), log.write_text("")

    guarded.merged(), guarded.git("push", "-q")
    ran = log.read_text().splitlines()
    assert ran[:2] == ["pre-commit ", "prepare-commit-msg "] and ran[2].startswith(
        "pre-push refs/heads/main"
    )

    guarded.wf("uninstall")
    assert (
        guarded.path / ".git/hooks/pre-push"
    ).read_text() == f'#!/bin/sh\necho "pre-push $(cat)" >>{log}\n'


def test_a_copy_of_the_hooks_in_another_folder_still_guards(guarded):
    copies = guarded.path.with_name("copies")
    copies.mkdir()
    for hook in HOOKS:
        shutil.copy(guarded.path / ".git/hooks" / hook, copies)
    guarded.git("config", "core.hooksPath", copies)
    assert_guarded(guarded)


@pytest.mark.parametrize("call, is_on", [('"$0.old" "$@" || exit', True), ('"$0.old" "$@"', False)])
def test_doctor_runs_a_wrapper_to_see_whether_it_heeds_the_guard(guarded, call, is_on):
    log = guarded.path.with_name("log")
    for hook in HOOKS:
        file = guarded.path / ".git/hooks" / hook
        file.rename(f"{file}.old")
        script(file, f"{call}\necho {hook} >>{log}")
    if not is_on:
        assert_says_off(guarded)
    assert guarded.wf("doctor", "--repair")["ok"]
    assert_guarded(guarded)
    log.write_text(""), guarded.completed()
    assert log.read_text() == "pre-commit\nprepare-commit-msg\n"


@pytest.mark.parametrize(
    "line", ["exit 0", '[ -n "$NEVER_SET" ] || exit 0', "while read -r x; do :; done", "wc -l"]
)
def test_a_line_that_leaves_or_takes_the_refs_before_the_guard_is_found_and_kept(guarded, line):
    file = guarded.path / ".git/hooks/pre-push"
    file.write_text(file.read_text().replace("\n", f"\n{line}\n", 1))
    assert_says_off(guarded)
    assert guarded.wf("doctor", "--repair")["ok"] and line in file.read_text()
    assert_guarded(guarded)


def test_doctor_s_probe_runs_none_of_the_user_s_hooks(plain):
    log = plain.path.with_name("log")
    script(plain.path / ".git/hooks/pre-commit", f"touch {log}")
    plain.init()
    append(plain, "pre-commit", f"touch {log}")
    assert plain.wf("doctor")["ok"] and not log.exists()


def test_doctor_does_not_run_a_hook_that_cannot_come_to_the_guard(project):
    log, folder = project.path.with_name("log"), project.path.with_name("theirs")
    folder.mkdir(), project.git("config", "core.hooksPath", folder)
    for hook in HOOKS:
        script(folder / hook, f"touch {log}")
    without_config_hooks(project)
    assert_says_off(project)
    assert not log.exists()


def test_a_hook_that_no_longer_runs_because_another_tool_overwrote_it_is_named(plain):
    script(plain.path / ".git/hooks/pre-push", "echo first"), plain.init()
    script(plain.path / ".git/hooks/pre-push", "echo second")
    assert "pre-push.replaced1" in plain.run("doctor", "--repair").out.replace("\n", "")
    assert "pre-push.replaced1" in plain.run("uninstall").out


@needs("bd")
@pytest.mark.parametrize("order", [("init", "bd"), ("bd", "init"), ("init", "bd", "init", "bd")])
def test_beads_and_the_guard_both_run(plain, order, monkeypatch):
    plain.add_remote()
    for tool in order:
        run(plain, "bd", "hooks", "install") if tool == "bd" else plain.wf(
            "init", "--approval", "relayed"
        )
    plain.approve()
    log, folder = plain.path.with_name("log"), plain.path.with_name("bin")
    folder.mkdir(), script(folder / "bd", f'echo "$3" >>{log}')
    monkeypatch.setenv("PATH", str(folder), prepend=":")
    assert_guarded(plain)
    log.write_text(""), plain.merged(), plain.git("push", "-q")
    assert {*log.read_text().split()} >= {"pre-commit", "prepare-commit-msg", "pre-push"}


@needs("lefthook")
@pytest.mark.parametrize(
    "order",
    [
        ("init", "install", "init", "install"),
        ("install", "init", "install -f"),
        ("install", "init"),
    ],
)
def test_lefthook_and_the_guard_both_run(plain, order):
    log = plain.path.with_name("log")
    jobs = "".join(
        f"{hook}:\n  commands:\n    log:\n      run: echo {hook} >>{log}\n" for hook in HOOKS
    )
    plain.commit({"lefthook.yml": jobs}), plain.add_remote()
    for step in order:
        plain.wf("init", "--approval", "relayed") if step == "init" else run(
            plain, "lefthook", *step.split()
        )
    plain.approve()
    assert_guarded(plain)

    aside = plain.add_worktree("aside")  # there lefthook would write its hooks again
    log.write_text(""), aside.merged(), plain.git("push", "-q")
    assert log.read_text().split() == ["pre-commit", "prepare-commit-msg", "pre-push"]
    assert_guarded(plain)
    assert plain.git("status", "--porcelain") == aside.git("status", "--porcelain") == ""

    plain.wf("uninstall")
    plain.git("commit", "--allow-empty", "-m", "Free")
    assert (
        plain.git("status", "--porcelain", "--ignored")
        == aside.git("status", "--porcelain", "--ignored")
        == ""
    )


@needs("lefthook")
def test_lefthook_that_comes_later_is_noticed_once(guarded):
    guarded.write({"lefthook.yml": "pre-push:\n  commands:\n    ok:\n      run: 'true'\n"})
    run(guarded, "lefthook", "install")
    assert_says_off(guarded)
    guarded.wf("init"), run(guarded, "lefthook", "install", "-f")
    assert_guarded(guarded)


@needs("git-lfs")
@pytest.mark.parametrize("order", [("init", "lfs"), ("lfs", "init")])
@pytest.mark.parametrize("landing", ["local", "forge"])
def test_large_files_are_pushed_whenever_git_lfs_was_adopted(plain, order, landing):
    remote = plain.add_remote()
    plain.git("remote", "set-url", "origin", remote.path.as_uri())
    for tool in order:
        plain.try_git("lfs", "install") if tool == "lfs" else plain.init("--landing", landing)
    task = plain.started("**")
    plain.git("lfs", "track", "*.bin"), plain.git("add", ".gitattributes")
    plain.commit({"model.bin": "weights\n"})
    plain.follow(until=("wait", "idle"))
    if landing == "local":
        plain.git("push", "-q")
    branch = "main" if landing == "local" else plain.show(task)["branch"]
    plain.git("clone", "-q", "--branch", branch, remote.path.as_uri(), "../fresh")
    assert plain.path.with_name("fresh").joinpath("model.bin").read_text() == "weights\n"


@pytest.mark.parametrize("gone", ["python", "package"])
def test_the_hooks_use_the_tool_on_path_when_their_own_is_gone(project, gone):
    common = project.path / ".git/hooks/workflow/common.sh"
    common.write_text(common.read_text().replace(f"\n{gone}=", f"\n{gone}=/gone", 1))
    assert shutil.which("git-workflow") == os.path.join(
        os.path.dirname(sys.executable), "git-workflow"
    )
    project.started()
    assert project.try_commit({"src/a.py": "1\n"}).status == 0
    assert "outside Step" in project.try_commit({"stray": "1\n"}).err
