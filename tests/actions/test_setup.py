import os
import shutil
import subprocess
import sys

import pytest
from harness import STATE, Checkout
from programs import without_config_hooks

from gitflow_state.guard import wiring
from gitflow_state.state.layout import FORMAT


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def is_guarded(checkout):
    done = checkout.try_git("commit", "--allow-empty", "-m", "probe")
    return done.status != 0 and "commit refused" in done.text


def files_under(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_init_makes_no_commit_no_push_and_no_edit_and_is_safe_to_repeat(plain):
    head = plain.commit({"AGENTS.md": "Mine.\n"})
    remote = plain.add_remote()
    refs = remote.git("for-each-ref")
    Checkout(plain.path / "src").init()
    state = plain.rev(STATE)
    assert plain.wf("init")["created"] is False and plain.rev(STATE) == state
    assert (
        plain.rev(),
        plain.git("status", "--porcelain", "--ignored"),
        remote.git("for-each-ref"),
    ) == (
        head,
        "",
        refs,
    )
    assert plain.try_git("log").err == "" and plain.try_git("config", "core.hooksPath").out == ""


def test_an_empty_repository_gets_its_root_commit_for_free(tmp_path):
    empty = Checkout(tmp_path)
    empty.git("init", "-q", "-b", "trunk", "new")
    project = Checkout(tmp_path / "new").init()
    assert project.wf("verify")["ok"]
    project.new_task()
    assert "commit_root" in [
        answer["action"] for answer in project.follow(lambda answer: {"src/a": "a"})
    ]
    assert project.wf("verify", "--accepted")["ok"] and is_guarded(project)


@pytest.mark.parametrize("bare", [False, True])
def test_init_in_a_linked_worktree_guards_every_checkout(plain, bare):
    if bare:
        plain.git("clone", "-q", "--bare", ".", "../bare.git")
        plain = Checkout(plain.path.with_name("bare.git"))
    one, two = plain.add_worktree("one"), plain.add_worktree("two")
    one.init()
    assert is_guarded(one) and is_guarded(two) and one.rev(STATE) == two.rev(STATE)
    two.merged()
    assert plain.wf("verify", "--accepted", "main")["ok"]


def test_without_init_or_a_repository_the_error_says_what_to_do(plain, tmp_path):
    for command in (("next",), ("status",), ("task", "new", "X", "--path", "a")):
        assert "git workflow init" in plain.refused(*command, status=4)["hint"]
    assert (
        plain.refused("next", "--repo", tmp_path / "home", status=4)["code"] == "not_a_repository"
    )
    assert not (plain.path / ".git/workflow").exists()


def test_an_existing_hook_runs_once_with_its_input_and_still_blocks(plain):
    plain.add_remote()
    hooks, log = plain.path / ".git/hooks", plain.path.with_name("log")
    script(hooks / "helper.sh", f'echo "${{0##*/}} $1 $(cat)" >>{log}')
    script(hooks / "pre-push", '. "$(dirname "$0")/helper.sh"; exit 1')
    before = files_under(hooks), (plain.path / ".git/config").read_text()
    plain.init().wf("init")

    assert plain.try_git("push", "origin", "main:copy").status
    assert (
        log.read_text()
        == f"pre-push origin refs/heads/main {plain.rev()} refs/heads/copy {'0' * 40}\n"
    )

    plain.wf("uninstall")
    assert (files_under(hooks), (plain.path / ".git/config").read_text()) == before
    assert plain.rev(STATE) and not is_guarded(plain) and not hooks.with_name("hooks.user").exists()


def test_an_orphaned_hook_says_how_to_remove_it(project, off_path):
    off_path()
    common = project.path / ".git/hooks/workflow/common.sh"
    common.write_text(common.read_text().replace(sys.executable, "/gone/python"))
    assert (
        "delete the folder .git/hooks/workflow"
        in project.try_git("commit", "--allow-empty", "-m", "x").err
    )
    shutil.rmtree(common.parent)
    project.git("commit", "--allow-empty", "-m", "x")


def test_next_and_doctor_say_when_the_guard_is_off_and_no_step_starts(project):
    project.authorized()
    project.git("config", "core.hooksPath", "/dev/null")
    assert "the guard is off" in project.next()["warnings"][0]
    assert project.wf("doctor", status=1)["faults"][0]["code"] == "guard_off"
    assert project.refused("step", "start")["code"] == "guard_off"


def test_a_global_hooks_directory_is_left_untouched_and_still_runs(plain, home):
    script(home / "hooks/pre-commit", "echo global hook ran >&2")
    plain.git("config", "--global", "core.hooksPath", home / "hooks")
    without_config_hooks(plain)
    before = files_under(home / "hooks")
    assert any(wiring.line("pre-commit") in line for line in plain.wf("init")["setUp"])
    assert files_under(home / "hooks") == before
    assert "global hook ran" in plain.try_git("commit", "--allow-empty", "-m", "x").err


@pytest.mark.parametrize("first", ["husky", "init"])
def test_husky_s_files_get_a_line_that_the_first_gate_allows(plain, first):
    """husky points core.hooksPath at an ignored .husky/_,
    whose scripts run the tracked .husky/HOOK.
    """
    teammate, log = plain.clone("teammate"), plain.path.with_name("log")
    plain.add_remote()
    without_config_hooks(plain)
    if first == "init":
        plain.init()
    for hook in wiring.HOOKS:
        script(
            plain.path / ".husky/_" / hook,
            f'[ ! -f .husky/{hook} ] || exec sh -e .husky/{hook} "$@"',
        )
    plain.write({".husky/_/.gitignore": "*\n"}), plain.git("config", "core.hooksPath", ".husky/_")
    if first == "husky":
        plain.commit({".husky/pre-push": f"cat >{log}\n"})
        plain.init()
    assert wiring.line("pre-push") in "".join(plain.wf("doctor", status=1)["faults"][0]["lines"])

    lines = {f".husky/{hook}": wiring.line(hook) + "\n" for hook in wiring.HOOKS}
    lines[".husky/pre-push"] += f"cat >{log}\n" * (first == "husky")
    assert plain.try_commit(
        {**lines, ".husky/pre-commit": lines[".husky/pre-commit"] + "true\n"}
    ).status
    plain.commit(lines)
    plain.git("push", "-q")

    assert (
        plain.wf("doctor")["ok"]
        and is_guarded(plain)
        and (first == "init" or "refs/heads/main" in log.read_text())
    )
    assert (
        subprocess.run(["sh", "-ec", lines[".husky/pre-commit"]], cwd=teammate.path).returncode == 0
    )


@pytest.mark.parametrize(
    "order", [("pre-commit", "init", "pre-commit"), ("init", "pre-commit", "init")]
)
def test_the_pre_commit_framework_and_the_guard_both_run(plain, order):
    hook = "{id: hello, name: framework ran, entry: 'true', language: system, always_run: true}"
    plain.commit({".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]\n"})
    for tool in order:
        if tool == "init":
            plain.wf("init", "--approval", "relayed")
        else:
            subprocess.run(
                [sys.executable, "-m", "pre_commit", "install"],
                cwd=plain.path,
                check=True,
                capture_output=True,
            )
    plain.approve(), plain.started()
    assert (
        "framework ran" in plain.try_commit({"src/a": "a"}).text
        and plain.git("log", "-1", "--format=%s") == "Work"
    )
    assert "commit refused" in plain.try_commit({"b": "b"}).text and plain.next()["warnings"] == []


def test_a_manager_that_displaces_the_hook_is_noticed_and_then_chained(project):
    """lefthook renames the hook that it finds to HOOK.old, and writes its own."""
    hook = project.path / ".git/hooks/pre-commit"
    hook.rename(f"{hook}.old")
    script(hook, "echo lefthook ran >&2")
    assert "the guard is off" in project.next()["warnings"][0]
    project.wf("init")
    assert "lefthook ran" in project.try_git(
        "commit", "--allow-empty", "-m", "x"
    ).err and is_guarded(project)


def test_a_newer_format_is_refused_with_the_upgrade_step(project):
    blob = project.git("hash-object", "-w", "--stdin", stdin=f"{FORMAT + 1}\n")
    rows = [
        row for row in project.git("ls-tree", STATE).split("\n") if not row.endswith("\tformat")
    ]
    tree = project.git("mktree", stdin="\n".join([*rows, f"100644 blob {blob}\tformat\n"]))
    project.git("update-ref", STATE, project.git("commit-tree", "-p", STATE, "-m", "future", tree))
    for command in ("next", "init", "doctor --repair", "gateway handshake", "task new X"):
        error = project.refused(*command.split(), status=4)
        assert error["code"] == "unsupported_schema" and "upgrade" in error["hint"]
    assert is_guarded(project)


def test_reads_write_nothing(project):
    task = project.completed()
    os.utime(project.path / "src/app.py")  # makes the index worth refreshing
    before = files_under(project.path)
    for command in (
        "next",
        "status",
        f"show {task}",
        "task list",
        "verify",
        "lease show",
        "project-memory show",
    ):
        project.wf(*command.split())
    assert files_under(project.path) == before


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_with_a_read_only_git_directory_reads_work_and_a_write_names_the_remedy(project):
    project.authorized()
    git_dir = project.path / ".git"
    jail = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--ro-bind",
        git_dir,
        git_dir,
        "git",
        "-C",
        project.path,
        "workflow",
    ]
    assert subprocess.run([*jail, "next"], capture_output=True).returncode == 0
    done = subprocess.run([*jail, "step", "start"], capture_output=True, text=True)
    assert done.returncode == 4 and "writable" in done.stderr
