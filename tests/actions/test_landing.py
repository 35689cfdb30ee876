import pytest

COUNTED = {"paths": ["src/**"], "checks": ["echo >>../runs; test ! -f poison"]}


def runs(project):
    """Count them: on the work, without its source, and again on each new base."""
    return len(project.path.with_name("runs").read_text())


def move_base(project, files):
    """Someone's exception lands on main while the Task waits."""
    project.git("switch", "-q", "main")
    project.stage(files)
    project.approve(project.wf("allow", "--reason", "Urgent"))
    project.commit(files)
    project.git("switch", "-q", "-")


def test_a_moved_base_is_merged_in_and_checked_again(project):
    task = project.accepted(None, COUNTED)
    move_base(project, {"README.md": "moved\n"})
    assert project.wf("task", "merge")["status"] == "merged"
    assert (
        runs(project) == 3 and project.branch == "main" and project.wf("verify", "--accepted")["ok"]
    )
    assert project.wf("task", "merge", "--id", task)["commit"] == project.rev()


def test_a_failed_landing_check_opens_a_repair_and_leaves_the_base(project):
    project.accepted(None, COUNTED)
    move_base(project, {"poison": ""})
    base = project.rev("main")
    assert project.wf("task", "merge", status=1)["next"]["step"]["id"] == "R1"
    assert project.rev("main") == base


def test_a_conflict_is_repaired_reviewed_and_accepted_again(project):
    project.accepted({"src/app.py": "ours\n"})
    move_base(project, {"src/app.py": "theirs\n", "elsewhere": "x\n"})
    assert project.wf("task", "merge", status=1)["error"]["code"] == "merge_conflict"
    assert project.git("status", "--porcelain") == ""
    project.wf("step", "start")
    assert project.refused("step", "complete")["code"] == "conflict_unresolved"
    assert project.try_git("merge", "main").status
    project.commit({"src/app.py": "both\n"})
    assert [a["action"] for a in project.follow()] == ["work", "review", "approve", "merge", "idle"]
    assert (
        project.git("show", "main:src/app.py") == "both"
        and project.wf("verify", "--accepted")["ok"]
    )


@pytest.mark.parametrize(
    "rewrite", [("rebase", "-q", "main"), ("merge", "-q", "--no-edit", "main")]
)
def test_an_accepted_task_that_was_rebased_keeps_its_acceptance(project, rewrite):
    text = (project.path / "src/app.py").read_text()
    task = project.accepted({"src/app.py": text.replace("line 2\n", "two\n")}, COUNTED)
    move_base(project, {"src/app.py": text.replace("line 19\n", "nineteen\n")})
    project.git(*rewrite)
    assert [a["action"] for a in project.follow()] == ["refresh", "merge", "idle"]
    assert (
        runs(project) == 3
        and project.wf("verify", "--accepted")["ok"]
        and task in project.note("main^2")
    )


def test_an_old_acceptance_never_covers_new_content(project):
    project.accepted()
    project.stage({"src/limit.py": "LIMIT = 2\n"})
    project.git("-c", "core.hooksPath=/dev/null", "commit", "-q", "--amend", "--no-edit")
    project.wf("verify", "--accepted", status=1)
    assert project.wf("task", "merge", status=1)["error"]["code"] == "content_changed"
    assert "approve" in [a["action"] for a in project.follow()]


def test_a_step_stays_traceable_through_an_amend(project):
    task = project.started("src/**", "lib/**")
    project.commit({"src/a": "a"}), project.wf("step", "complete"), project.wf("step", "start")
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    assert task in project.wf("verify")["commits"][0]["reason"]
    project.commit({"lib/b": "b"}), project.wf("step", "complete")
    assert "Step: S1" in project.note("HEAD~") and "Step: S1" not in project.note()


def test_pull_rebase_after_a_merge_keeps_the_work_covered(project):
    teammate = project.add_remote().clone("teammate")
    teammate.commit({"theirs": "x\n"}), teammate.git("push", "-q")
    task = project.merged()
    project.git("pull", "-q", "--rebase")
    assert task in project.wf("verify", "--accepted", "origin/main..")["commits"][0]["reason"]
    project.git("push", "-q")


def test_an_interrupted_merge_is_finished_without_a_second_commit(project):
    task = project.accepted()
    before = project.rev("refs/workflow/state")
    landed = project.wf("task", "merge")["commit"]
    project.git("update-ref", "refs/workflow/state", before)
    assert project.wf("task", "merge", "--id", task)["commit"] == landed == project.rev("main")


def test_the_base_moves_in_the_worktree_that_holds_it_and_keeps_its_edits(project):
    other = project.add_worktree("other")
    other.accepted({"src/app.py": "new\n"})
    project.write({"src/app.py": "unsaved\n"})
    assert other.refused("task", "merge")["code"] == "dirty_tree"
    project.git("restore", "."), project.write({"setup.cfg": "unsaved\n"})
    other.wf("task", "merge")
    assert (project.path / "src/app.py").read_text() == "new\n" and project.git(
        "status", "-s"
    ) == " M setup.cfg"


def test_a_stacked_task_cannot_land_the_unaccepted_one_beneath_it(project):
    lower = project.completed()
    project.git("switch", "-qc", "upper")
    upper = project.accepted({"lib/a": "a"}, "lib/**", title="Upper")
    assert project.refused("task", "merge")["code"] == "unaccepted_commit"
    assert [a["id"] for a in project.follow() if a["action"] == "merge"] == [lower, upper]
    assert project.wf("verify", "--accepted")["ok"]


@pytest.mark.parametrize(
    "mishap", ["branch -m renamed", "switch -q main;branch -D task/rate-limiting"]
)
def test_a_renamed_or_deleted_branch_is_no_dead_end(project, mishap):
    task = project.completed()
    for command in mishap.split(";"):
        project.git(*command.split())
    project.follow()
    assert project.show(task)["status"] == "merged" and (project.path / "src/limit.py").exists()


def test_in_the_middle_of_a_rebase_next_says_to_finish_it(project):
    project.started()
    project.commit({"src/app.py": "ours\n"})
    move_base(project, {"src/app.py": "theirs\n"})
    assert project.try_git("rebase", "main").status
    assert (project.next()["action"], project.next()["command"]) == (
        "resolve",
        ["git", "rebase", "--continue"],
    )
    project.stage({"src/app.py": "both\n"}), project.git("rebase", "--continue")
    assert project.follow()[-1]["action"] == "idle"


def test_work_that_was_reset_away_is_not_merged_as_if_it_were_there(project):
    project.started({"paths": ["src/**"], "checks": ["true"]}, "lib/**")
    project.commit({"src/a": "a"}), project.wf("step", "complete"), project.wf("step", "start")
    project.git("reset", "-q", "--hard", "main"), project.commit({"lib/a": "a"})
    assert project.wf("step", "complete", status=1)["error"]["code"] == "work_lost"
    gate = project.follow(until=["approve"])[-1]["requiredHumanGate"]
    assert "Completed, but no change of it is left: Step S1" in gate["shows"]


def test_the_checks_of_a_rewritten_step_run_again_at_the_end(project):
    project.started({"paths": ["src/**"], "checks": ["grep -q good src/a"]}, "lib/**")
    project.commit({"src/a": "good"}), project.wf("step", "complete"), project.wf("step", "start")
    (
        project.git("reset", "-q", "--hard", "main"),
        project.commit({"src/a": "bad", "lib/a": "a"}, hooks=False),
    )
    assert project.wf("step", "complete", status=1)["next"]["step"]["id"] == "R1"


def test_a_clone_without_a_task_s_commits_waits_for_them(project):
    remote = project.add_remote()
    task = project.started("src/**", "lib/**")
    project.commit({"src/a": "a"}), project.wf("step", "complete"), project.wf("sync")
    other = remote.clone("other")
    other.wf("sync")
    assert "lacks the commits" in other.follow(record=task)[-1]["why"]
    project.git("push", "-q", "origin", "HEAD"), other.git("fetch", "-q")
    other.follow(lambda answer: {"lib/a": "a"}, record=task)
    assert other.git("show", "main:src/a") == "a"


def test_another_task_s_rebased_work_is_not_taken_for_this_one_s(project):
    teammate = project.add_remote().clone("teammate")
    teammate.commit({"theirs": "x\n"}), teammate.git("push", "-q")
    project.merged()
    task = project.started("lib/**", title="Second")
    project.commit({"lib/a": "a"})
    for command in ("switch -q main", "pull -q --rebase", "switch -q -", "rebase -q main"):
        project.git(*command.split())
    assert [a["action"] for a in project.follow()] == ["work", "review", "approve", "merge", "idle"]
    assert project.show(task)["result"]["files"] == 1
    project.git("push", "-q")


def test_merging_again_says_so_if_the_base_has_lost_the_landing(project):
    task = project.merged()
    project.git("reset", "-q", "--hard", "HEAD^")
    assert project.refused("task", "merge", "--id", task)["code"] == "landing_missing"


def test_why_finds_a_squash_while_the_accepted_commits_still_exist(project):
    task = project.accepted()
    project.git("switch", "-q", "main"), project.git("merge", "-q", "--squash", "-")
    (
        project.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", "Squashed"),
        project.wf("refresh"),
    )
    assert project.wf("why", "HEAD")["task"]["id"] == task


def test_the_base_is_not_moved_under_a_rebase_or_by_a_squash_setting(project):
    project.merged()
    other = project.add_worktree("other")
    other.accepted({"src/more.py": "x\n"})
    assert project.try_git("rebase", "--exec", "false", "HEAD~").status
    assert other.refused("task", "merge")["code"] == "operation_in_progress"
    project.git("rebase", "--abort"), project.git("config", "branch.main.mergeOptions", "--squash")
    assert other.wf("task", "merge")["commit"] == project.rev("main")


def test_a_renamed_base_is_named_again_and_the_work_goes_on(project):
    task = project.accepted()
    project.git("branch", "-m", "main", "trunk")
    assert project.next()["command"][2:5] == ["policy", "set", "base"]
    project.wf("policy", "set", "base", "trunk"), project.follow()
    assert project.show(task)["landing"]["commit"] == project.rev("trunk")


def test_finished_work_can_be_reworded_and_keeps_its_acceptance(project):
    project.accepted()
    project.git("commit", "-q", "--amend", "-m", "Better words")
    assert [a["action"] for a in project.follow()] == ["refresh", "merge", "idle"]


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_was_told_to_overlook_gives_no_evidence(project, mark):
    project.started({"paths": ["src/**"], "checks": ["grep -q good src/app.py"]})
    project.commit({"src/a": "a"}), project.git("update-index", mark, "src/app.py")
    project.write({"src/app.py": "good\n"})
    assert project.refused("step", "complete")["code"] == "dirty_tree"


def test_work_that_landed_rebased_and_was_reverted_does_not_return_unasked(project):
    teammate = project.add_remote().clone("teammate")
    teammate.commit({"theirs": "x\n"}), teammate.git("push", "-q")
    accepted = project.show(project.merged())["result"]["head"]
    project.git("pull", "-q", "--rebase"), project.git("push", "-q")
    project.merged({"src/limit.py": None}, title="Take it out"), project.git("push", "-q")
    project.git("merge", "-q", "--no-edit", accepted)
    assert (
        project.try_git("push").status
        and not project.wf("verify", "--accepted", "HEAD~..HEAD", status=1)["ok"]
    )


def test_a_dependency_that_a_rebase_changed_counts_once_a_person_allows_it(project):
    teammate = project.add_remote().clone("teammate")
    teammate.commit({"src/limit.py": "theirs\n"}), teammate.git("push", "-q")
    project.authorized("lib/**", dependsOn=[project.merged()])
    assert project.try_git("pull", "--rebase").status
    project.stage({"src/limit.py": "both\n"}), project.git("rebase", "--continue")
    assert project.next()["action"] == "resolve"
    project.approve(project.wf("allow", "--reason", "Resolved", "--commit", "HEAD"))
    assert project.next()["action"] == "start_step"


def test_a_step_starts_in_the_middle_of_the_merge_that_it_must_conclude(project):
    project.accepted({"src/app.py": "ours\n"})
    move_base(project, {"src/app.py": "theirs\n"})
    project.wf("task", "merge", status=1), project.try_git("merge", "main")
    assert project.follow(lambda answer: {"src/app.py": "both\n"})[-1]["action"] == "idle"
