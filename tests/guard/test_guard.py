"""Every route by which a commit is made, and every layer that catches the ones without a hook."""

import pytest
from harness import Checkout


def no_step(project):
    project.git("switch", "-qc", "loose")
    return "src/new.py", "no Step is running"


def out_of_scope(project):
    project.started("src/**")
    return "other/new.py", "outside Step S1"


def stale_map(project):
    project.started("src/**")
    project.git("switch", "-q", "main")
    project.commit({"README.md": "# Changed\n"}, hooks=False)
    project.git("switch", "-q", "-")
    project.git("merge", "-q", "--ff-only", "main")
    project.git("update-ref", "refs/remotes/origin/main", "main")
    return "src/new.py", "stale"


def donor(project, path):
    """A commit elsewhere that adds `path`."""
    here = project.branch
    project.git("switch", "-q", "--detach")
    commit = project.commit({path: "new\n"}, hooks=False)
    project.git("switch", "-q", here)
    return commit


@pytest.mark.parametrize("situation", [no_step, out_of_scope, stale_map])
def test_every_route_that_fires_a_hook_is_refused(project, situation):
    path, cause = situation(project)
    picked = donor(project, path)
    patch = project.git("format-patch", "--stdout", "-1", picked) + "\n"
    head = project.rev()

    def refused(*command, stdin=""):
        done = project.try_git(*command, stdin=stdin)
        assert done.status != 0 and cause in done.err, (command, done.text)
        assert project.rev() == head

    project.stage({path: "new\n"})
    for options in ([], ["-a"], [path], ["--amend"], ["--no-verify"], ["--no-verify", "-a"]):
        refused("commit", "-m", "x", *options)
    project.git("reset", "-q", "--hard")
    refused("cherry-pick", picked)
    project.git("reset", "-q", "--hard")
    refused("am", stdin=patch)
    project.git("am", "--abort")
    project.git("merge", "--no-commit", "--no-ff", donor(project, "src/fine.py"))
    project.stage({path: "smuggled\n"})
    refused("merge", "--continue")
    project.git("merge", "--abort")
    head = project.commit({path: "new\n"}, hooks=False)
    refused("revert", "--no-edit", "HEAD")


def test_commit_a_is_judged_on_the_index_that_git_really_commits(project):
    project.started("src/**")
    project.write({"src/app.py": "fine\n", "setup.cfg": "not fine\n"})
    assert "setup.cfg" in project.try_git("commit", "-am", "x").err
    project.git("commit", "-m", "x", "src/app.py")
    assert project.git("show", "--name-only", "--format=") == "src/app.py"


def test_what_a_later_hook_stages_is_judged_too(project):
    project.started("src/**")
    hook = project.path / ".git/hooks/pre-commit"
    hook.write_text(hook.read_text() + "echo more >>setup.cfg && git add setup.cfg\n")
    assert "setup.cfg" in project.try_commit({"src/a.py": "a\n"}).err


@pytest.mark.parametrize(
    "change",
    [
        ("mv", "setup.cfg", "src/setup.cfg"),
        ("mv", "src/app.py", "app.py"),
        ("rm", "setup.cfg"),
        ("update-index", "--chmod=+x", "setup.cfg"),
        ("update-index", "--add", "--cacheinfo", "160000," + "1" * 40 + ",vendor"),
    ],
)
def test_renames_deletions_modes_and_submodules_count(project, change):
    project.started("src/**")
    project.git(*change)
    assert "outside Step S1" in project.try_git("commit", "-m", "x").err


def test_forbidden_paths_win_and_mapped_files_must_be_targets(project):
    project.started("**", forbidden=["src/auth/**"])
    assert "forbidden" in project.try_commit({"src/auth/token.py": "x\n"}).err
    project.git("reset", "-q", "--hard")
    assert "knowledgeTargets" in project.try_commit({"README.md": "x\n"}).err


def test_only_the_running_step_s_paths_pass(project):
    project.started("src/**", "tests/**")
    assert project.try_commit({"tests/a.py": "a\n"}).status
    project.git("reset", "-q", "--hard")
    project.commit({"src/a.py": "a\n"})
    project.wf("step", "complete")
    assert "no Step" in project.try_commit({"src/b.py": "b\n"}).err


@pytest.mark.parametrize(
    "make", [lambda p, files: p.commit(files, hooks=False), Checkout.commit_like_an_ide]
)
def test_a_commit_made_without_hooks_is_caught_by_every_later_layer(project, make):
    project.add_remote()
    project.started("src/**")
    good = project.commit({"src/a.py": "a\n"})
    project.git("push", "-q", "origin", "HEAD")
    bad = make(project, {"setup.cfg": "sneaked\n"})
    rows = project.wf("verify", status=1)["commits"]
    assert {row["commit"]: row["covered"] for row in rows} == {bad: False, good: True}
    project.git("branch", "-f", "main", "HEAD")  # the local base excuses nothing

    assert "setup.cfg" in project.refused("step", "complete")["message"]
    assert bad[:12] in project.try_git("push", "origin", "HEAD").err
    assert not any(row["covered"] for row in project.wf("verify", status=1)["commits"])
    answer = project.next()
    assert (
        answer["action"] == "plan" and f"git rebase --onto {bad[:12]}~ {bad[:12]}" in answer["why"]
    )
    project.git("rebase", "--onto", f"{bad}~", bad)
    assert project.wf("step", "complete")["status"] == "awaiting_review"


def test_undoing_a_sneaked_change_does_not_hide_it(project):
    project.started("src/**")
    project.commit({"secret": "x\n"}, hooks=False)
    project.commit({"secret": None, "src/a.py": "a\n"}, hooks=False)
    assert project.refused("step", "complete")["code"] == "path_out_of_scope"


def test_a_clean_merge_and_a_rebase_pass_the_hooks_and_are_judged_later(project):
    project.started("src/**")
    project.commit({"src/a.py": "a\n"})
    foreign = donor(project, "other/x.py")
    project.git("merge", "-q", "--no-ff", "--no-edit", foreign)
    assert foreign[:12] in project.refused("step", "complete")["message"]
    project.git("reset", "-q", "--hard", "HEAD~")
    project.git("rebase", "-q", "--apply", "--onto", donor(project, "other/y.py"), "HEAD~")
    assert "other/y.py" in project.refused("step", "complete")["message"]


def test_only_accepted_work_reaches_the_remote_s_base(project):
    project.add_remote()
    project.started("src/**")
    project.commit({"src/first.py": "1\n"})
    project.commit({"src/second.py": "2\n"})
    project.wf("step", "complete")
    assert "may not go to refs/heads/main" in project.try_git("push", "origin", "HEAD:main").err
    project.wf("verify", "--accepted", status=1)
    project.approve(project.wf("review", "submit", "--verdict", "APPROVED"))
    assert project.try_git("push", "origin", "HEAD~:main").status  # half of what was accepted
    project.wf("task", "merge")
    project.git("push", "-q", "origin", "main")
    assert "remove commits" in project.try_git("push", "--force", "origin", "main~:main").err


def test_a_tag_cannot_carry_an_uncovered_commit_out(project):
    project.add_remote()
    project.git("tag", "-am", "old", "v1")
    project.git("push", "-q", "origin", "v1")
    project.git("tag", "-am", "new", "v2", donor(project, "x"))
    assert "refs/tags/v2" in project.try_git("push", "origin", "v2").err


def test_a_remote_that_is_ahead_means_fetch_first(project):
    teammate = project.add_remote().clone("teammate")
    teammate.commit({"theirs": "x\n"})
    teammate.git("push", "-q")
    project.merged()
    assert "fetch first" in project.try_git("push", "--force", "origin", "main").err
    project.git("pull", "-q", "--no-rebase", "--no-edit")
    project.git("push", "-q")


def test_ungoverned_branches_are_left_alone_but_do_not_reach_the_base(project):
    project.add_remote()
    project.approve(project.wf("policy", "set", "ungoverned", "wip/*", "main"))
    assert project.try_commit({"x": "x\n"}).status
    project.git("switch", "-qc", "wip/idea")
    project.commit({"x": "x\n"})
    project.git("push", "-q", "origin", "HEAD")
    assert project.try_git("push", "origin", "HEAD:main").status


def test_stash_tags_and_bisect_stay_usable(project):
    project.merged()
    project.write({"setup.cfg": "draft\n"})
    for command in (
        "stash",
        "tag -am v1 v1",
        "bisect start HEAD HEAD~",
        "bisect reset",
        "stash pop",
    ):
        project.git(*command.split())
    assert project.git("status", "--porcelain") == " M setup.cfg"


def test_hooks_work_without_the_user_s_shell_set_up(project):
    project.started("src/**")
    bare = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(project.path.with_name("home")),
        "PYTHONHOME": "/nowhere",
    }
    project.stage({"src/a.py": "a\n"})
    project.git("commit", "-qm", "x", env=bare)
    project.stage({"b": "b\n"})
    assert "outside Step" in project.try_git("commit", "-qm", "x", env=bare).err


def test_hooks_fail_closed_when_the_state_is_gone(project):
    project.git("update-ref", "-d", "refs/workflow/state")
    assert "no workflow state" in project.try_commit({"x": "x\n"}).err
    assert "doctor --repair" in project.refused("init", status=4)["hint"]
