"""The main job in each odd kind of repository.

Put another Git first on PATH to run them on that one.
"""

import os
import shutil

import pytest
from harness import STATE, Checkout

from gitflow_state.git.repo import Repo

ODD = "a b\n\udcff'\"$x*é"


def edited(number):
    return "".join("changed\n" if n == number else f"line {n}\n" for n in range(1, 21))


def created(folder, *options):
    if Checkout(folder).try_git("init", "-q", *options, "probe").status:
        pytest.skip(f"this Git lacks {options}")
    return Checkout.create(folder / "project", *options)


def cloned(folder, *options):
    source = Checkout.create(folder / "source")
    source.commit({"far/away.txt": "1\n"})
    source.git("config", "uploadpack.allowFilter", "true")
    source.git("clone", "-q", *options, source.path.as_uri(), folder / "project")
    return Checkout(folder / "project")


def sparse(folder, *options):
    project = cloned(folder, *options)
    project.git("sparse-checkout", "set", "--sparse-index", "src")
    return project


def with_submodule(folder):
    project, library = Checkout.create(folder / "project"), Checkout.create(folder / "library")
    project.git(
        "-c", "protocol.file.allow=always", "submodule", "-q", "add", library.path, "vendor/library"
    )
    project.git("commit", "-qm", "Add the library")
    return project


def split_index(folder):
    project = created(folder)
    project.git("update-index", "--split-index", "--index-version", "4")
    return project


def opinionated(folder):
    project = created(folder)
    for setting in (
        "color.ui=always",
        "diff.renames=copies",
        "diff.noprefix=true",
        "log.showSignature=true",
        "merge.ff=only",
        "log.decorate=full",
        "status.showUntrackedFiles=no",
        "status.branch=true",
        "core.abbrev=4",
        "log.follow=true",
        "core.logAllRefUpdates=false",
        "merge.conflictStyle=diff3",
        "format.pretty=oneline",
        "column.ui=always",
        "safe.bareRepository=explicit",
        "log.showRoot=false",
        "i18n.logOutputEncoding=UTF-16",
        "status.short=true",
    ):
        project.git("config", "--global", *setting.split("="))
    return project


KINDS = {
    "sha256": lambda folder: created(folder, "--object-format=sha256"),
    "reftable": lambda folder: created(folder, "--ref-format=reftable"),
    "sparse": sparse,
    "partial": lambda folder: sparse(folder, "--filter=blob:none", "--sparse"),
    "treeless": lambda folder: cloned(folder, "--filter=tree:0"),
    "shallow": lambda folder: cloned(folder, "--depth=1"),
    "borrowed objects": lambda folder: cloned(folder, "--reference", folder / "source"),
    "separate git dir": lambda folder: created(folder, f"--separate-git-dir={folder}/elsewhere"),
    "with a submodule": with_submodule,
    "inside a submodule": lambda folder: Checkout(with_submodule(folder).path / "vendor/library"),
    "worktree of a bare one": lambda folder: cloned(folder, "--bare").add_worktree(
        "tree", "--checkout"
    ),
    "split index": split_index,
    "odd folder name": lambda folder: Checkout.create(folder / ODD),
    "odd configuration": opinionated,
}


@pytest.mark.parametrize("kind", KINDS)
def test_two_tasks_that_change_one_file_are_guarded_merged_and_verified(tmp_path, kind):
    project = KINDS[kind](tmp_path)
    project.git("switch", "-q", "main")
    first = project.init().accepted({"src/app.py": edited(1)})
    project.started(title="Second")
    assert "commit refused" in project.try_commit({"setup.cfg": "1\n"}).err
    project.git("reset", "-q", "--hard")
    project.commit({"src/app.py": edited(20)})
    project.follow()

    assert project.show(first)["status"] == "merged" and "Accepted: Tester" in project.note("main")
    assert project.git("show", "main:src/app.py").count("changed") == 2
    assert project.wf("verify", "main", "--accepted")["ok"]
    project.git("update-ref", "-d", STATE)
    assert (
        project.wf("doctor", "--repair")["repaired"] and project.show(first)["status"] == "merged"
    )
    assert project.try_git("fsck", "--no-dangling").status == 0


def test_reftables_one_lock_is_cleared_only_after_a_kill_or_on_request(tmp_path):
    project = KINDS["reftable"](tmp_path).init()
    (lock := project.path / ".git/reftable/tables.list.lock").touch()
    os.utime(lock, (0, 0))
    assert (
        "doctor --repair" in project.refused("task", "new", "Blocked", status=4)["hint"]
        and lock.exists()
    )
    assert project.wf("doctor", "--repair")["repaired"] and project.new_task()["revision"] == 1


def test_odd_file_names_are_judged_recorded_and_shown(plain):
    plain.commit({f"docs/{ODD}/architecture.md": "1\n", f"docs/adr/{ODD}.md": "1\n"})
    task = plain.init().started()
    refusal = plain.try_commit({f"lib/{ODD}": "1\n"})
    assert refusal.status and "a b\\n\\udcff" in refusal.err
    plain.approve(allowed := plain.wf("allow", "--reason", "Odd"))
    plain.git("commit", "-qm", ODD)
    plain.commit({f"src/{ODD}": "1\n", "src/-n": "1\n", "src/:(top)x": "1\n"}, ODD)
    plain.follow()

    assert f"src/{ODD}" in [file["path"] for file in plain.show(task)["result"]["stat"]]
    for command in (
        ["verify", "--accepted"],
        ["doctor"],
        ["show", task],
        ["show", allowed["id"]],
        ["log"],
        ["status"],
    ):
        assert plain.run(*command).status == 0


def test_an_odd_branch_name_can_be_a_tasks(project):
    project.git("switch", "-qc", branch := "é/\udcff'$x%20")
    task = project.merged()
    assert project.show(task)["branch"] == branch and project.wf("doctor")["ok"]


def test_a_submodules_pointer_is_a_path_like_any_other(tmp_path):
    project = with_submodule(tmp_path).init()
    project.started()
    Checkout(project.path / "vendor/library").commit({"new": "1\n"})
    project.git("config", "diff.ignoreSubmodules", "all")
    project.git("add", "vendor/library")
    assert "vendor/library" in project.try_commit({"src/a.py": "1\n"}).err


def test_a_partial_clone_fetches_the_blobs_that_judging_a_merge_needs(tmp_path):
    source = Checkout.create(tmp_path / "source").init()
    first = source.accepted({"src/app.py": edited(1)})
    source.merged({"src/app.py": edited(20)}, title="Second")
    source.wf("task", "merge", "--id", first)
    source.git("config", "uploadpack.allowFilter", "true")
    source.git(
        "clone",
        "-q",
        "--filter=blob:none",
        "--no-checkout",
        source.path.as_uri(),
        tmp_path / "clone",
    )
    clone = Checkout(tmp_path / "clone")
    clone.git("fetch", "-q", "origin", f"{STATE}:{STATE}")
    assert clone.wf("verify", "--accepted")["ok"]


def test_without_git_the_error_says_so(project, tmp_path):
    assert shutil.which("git", path=os.fspath(tmp_path)) is None
    assert (
        project.wf("next", status=4, env={"PATH": str(tmp_path)})["error"]["code"] == "git_missing"
    )


def test_an_open_repository_sees_refs_that_were_moved_and_packed_within_a_second(plain):
    commits = [plain.commit({"a": str(number)}) for number in range(4)]
    with Repo(plain.path) as repo:
        for commit in commits:
            plain.git("branch", "-f", "other", commit)
            repo.reread()
            assert repo.tip("other") == commit
            plain.git("pack-refs", "--all")
        for commit in commits:
            plain.git("branch", "-f", "other", commit)
            plain.git("pack-refs", "--all")
            repo.reread()
            assert repo.tip("other") == commit
        plain.git("switch", "-q", "other")
        repo.reread()
        assert repo.branch == "other"
