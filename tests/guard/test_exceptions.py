def edited(text, number):
    return text.replace(f"line {number}\n", f"LINE {number}\n")


def fix(project, number):
    files = {"setup.cfg": edited((project.path / "setup.cfg").read_text(), number)}
    project.stage(files)
    project.approve(project.wf("allow", "--reason", "Fix a typo"))
    return project.commit(files)


def test_a_typo_takes_two_commands_and_no_new_tracked_file(plain):
    plain.at_terminal("init", "--no-light")
    tracked = plain.git("ls-files")
    plain.write({"README.md": "# Exemplary\n"})
    plain.git("add", "README.md")
    assert "README.md" in plain.at_terminal("allow", "--reason", "Typo").out
    plain.git("commit", "-qm", "Typo")
    assert plain.git("ls-files") == tracked and plain.wf("verify", "--accepted")["ok"]


def test_an_exception_covers_only_the_blobs_that_were_shown(project):
    project.stage({"setup.cfg": "shown\n"})
    asked = project.wf("allow", "--reason", "Small")
    assert project.try_git("commit", "-m", "unapproved").status
    project.approve(asked)
    assert project.try_commit({"setup.cfg": "swapped\n"}).status
    assert project.try_commit({"setup.cfg": "shown\n", "more": "x\n"}).status
    project.commit({"more": None})


def test_squashed_and_rebased_exceptions_stay_covered(project):
    teammate = project.add_remote().clone("teammate")
    teammate.commit({"setup.cfg": edited((teammate.path / "setup.cfg").read_text(), 20)})
    teammate.git("push", "-q")
    fix(project, 1), fix(project, 8)
    project.git("reset", "--soft", "HEAD~2")
    project.git("commit", "-qm", "Both")
    project.git("pull", "-q", "--rebase")
    project.git("push", "-q")
    assert "exception" in project.wf("verify", "HEAD~..HEAD", "--accepted")["commits"][0]["reason"]


def test_an_exception_counts_once_in_a_history(project):
    original = (project.path / "setup.cfg").read_text()
    first = fix(project, 1)
    project.merged({"setup.cfg": original}, "setup.cfg")
    assert project.try_git("cherry-pick", first).status
    again = project.commit({"setup.cfg": edited(original, 1)}, hooks=False)
    for arguments in ((), ("HEAD~..HEAD",)):
        assert [
            r["commit"]
            for r in project.wf("verify", *arguments, status=1)["commits"]
            if not r["covered"]
        ] == [again]


def test_commits_that_exist_can_be_allowed_and_get_a_note(project):
    project.commit({"a": "1\n"}, hooks=False), project.commit({"a": "2\n"}, hooks=False)
    project.approve(project.wf("allow", "--reason", "Made in an IDE", "--commit", "HEAD~2..HEAD"))
    assert project.wf("verify", "--accepted")["ok"] and "Exception: Made in an IDE" in project.note(
        "HEAD~"
    )
    project.git(
        "rebase", "-q", "--force-rebase", "--committer-date-is-author-date", "--signoff", "HEAD~2"
    )
    assert project.wf("verify", "--accepted")["ok"]


def test_a_conflict_in_a_pull_is_resolved_under_an_exception(project):
    teammate = project.add_remote().clone("teammate")
    teammate.commit({"setup.cfg": "theirs\n"})
    teammate.git("push", "-q")
    fix(project, 1)
    assert project.try_git("pull", "--no-rebase").status
    assert project.try_commit({"setup.cfg": "resolved\n"}).status
    project.approve(project.wf("allow", "--reason", "Resolve the pull"))
    project.git("commit", "-q", "--no-edit")
    project.git("push", "-q")


def test_allow_needs_something_to_allow(project):
    assert project.refused("allow", "--reason", "x")["code"] == "nothing_staged"
    assert (
        project.refused("allow", "--reason", "x", "--commit", "nowhere", status=2)["code"]
        == "unknown_revision"
    )


def test_an_allowed_commit_can_be_reworded_and_squashed_into_a_step_s_work(project):
    fix(project, 1)
    project.git("commit", "-q", "--amend", "-m", "Better words")
    project.started("src/**")
    project.commit({"src/a": "a"}), fix(project, 9)
    project.git("reset", "-q", "--soft", "main"), project.git("commit", "-qm", "Both")
    project.follow()
    assert project.wf("verify", "--accepted")["ok"]
