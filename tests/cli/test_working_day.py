"""Eleven ordinary jobs, with a count of what they cost the person and the agent."""

import re
import subprocess

from everyday import FIX, Day, feature
from harness import Checkout

SOURCE = ("src/**", "tests/**")


def a_fix(day):
    day.new("Fix the sum", *SOURCE)
    assert "merged into main" in day.finish(FIX, "add() subtracted")


def a_feature_that_needs_more_files(day):
    day.new("Add pi", "src/pi.sh")
    day.project.commit({"src/pi.sh": feature("pi")["src/pi.sh"]})
    day.call("task", "plan", "--path", "tests/pi.sh", "--reason", "Its test")
    day.call("task", "plan", "--path", "CHANGELOG.md", "--reason", "Its entry")
    day.finish({**feature("pi"), "CHANGELOG.md": "# Changelog\n\n- pi\n"})


def a_rename(day):
    day.new("Rename pi.sh", *SOURCE)
    day.project.git("mv", "src/pi.sh", "src/constants.sh")
    day.finish({"tests/pi.sh": '. src/constants.sh\ntest "$(pi)" = 1\n'})


def a_dependency_bump(day):
    day.new("Bump left-pad", "package.json")
    assert "Outside the rule everyday: it may change package.json" in day.screen
    day.answer()
    day.finish({"package.json": '{"name": "calc", "version": "1.0.0", "left-pad": 2}\n'})


def two_changes_of_mind(day):
    day.new("Add e", *SOURCE)
    for value in (1, 2):
        day.project.commit(feature("e", value))
        day.advance(f"e is {value}")
        day.answer("reject", f"Make it {value + 1}")
        day.advance()
    day.finish(feature("e", 3))


def a_hotfix_during_a_task(day):
    day.new("Add tau", *SOURCE)
    day.project.write({"src/tau.sh": "half done\n"})
    day.call("step", "pause")
    day.new("Hotfix", *SOURCE)
    assert "Add tau" in day.finish(feature("hot"))
    assert (day.project.path / "src/tau.sh").read_text() == "half done\n"
    day.finish(feature("tau"))


def three_hand_edits(day):
    day.by_hand("echo typo >>README.md && git commit -qam 'Fix a typo'")
    day.by_hand("echo more >>README.md && git commit -qa --amend -m 'Fix two typos'")
    day.by_hand("git revert --no-edit HEAD")


def a_spike(day):
    day.call("task", "new", "Would a cache help?", "--spike")
    day.project.commit(feature("cache"))
    day.call("task", "new", "Add a cache", "--adopt", "--start")
    day.advance("It helps")
    day.answer()
    day.advance()


def two_worktrees_on_one_file(day):
    places = []
    for name in ("one", "two"):
        task = day.new(f"Note {name}", "CHANGELOG.md", options=())
        said = day.call("step", "start", "--worktree", "--id", task)
        places.append(Checkout(re.search(r" in (/\S+)", said)[1]))
    first, second = places
    for place in places:
        place.commit({"CHANGELOG.md": f"# Changelog\n\n- {place.path.name}\n"})
    day.advance(at=first), day.answer(), day.advance(at=first)
    day.advance(at=second), day.answer()
    assert "conflicts with main in CHANGELOG.md" in day.advance(at=second)
    subprocess.run(["git", "merge", "main"], cwd=second.path, capture_output=True)
    day.finish({"CHANGELOG.md": "# Changelog\n\n- both\n"}, at=second)


def an_undo(day):
    day.call("task", "revert")
    assert "exactly" in day.advance()
    day.answer()
    day.advance()


def an_unattended_milestone(day):
    names = [f"part{number}" for number in range(5)]
    tasks = [day.new(f"Add {name}", *feature(name), options=()) for name in names]
    day.call("milestone", "new", "Five parts", "--task", *tasks, "--unattended")
    day.answer()
    day.advance()
    for name in names:
        assert f"Task: Add {name}" in day.screen
        day.project.commit(feature(name))
        day.advance(f"Added {name}")
    assert "Accept this Milestone?" in day.screen
    day.answer()


JOBS = {
    a_fix: 1,
    a_feature_that_needs_more_files: 1,
    a_rename: 1,
    a_dependency_bump: 2,
    two_changes_of_mind: 3,
    a_hotfix_during_a_task: 2,
    three_hand_edits: 3,
    a_spike: 1,
    two_worktrees_on_one_file: 3,
    an_undo: 1,
    an_unattended_milestone: 2,
}


def test_a_small_fix_takes_one_answer_three_calls_and_little_reading(tmp_path):
    day = Day(tmp_path)
    a_fix(day)
    assert (day.answers, day.calls) == (1, 3) and len(day.told) < 3000


def test_a_day_of_eleven_jobs_takes_twenty_answers_and_no_refusal(tmp_path):
    day = Day(tmp_path)
    for job, most in JOBS.items():
        before = day.answers
        job(day)
        assert day.answers - before <= most, job.__name__
    assert day.answers <= 20 and day.calls <= 70
    assert len(day.told) <= 11_000 * 3  # the characters of a token, as docs/solo.md has measured
    project = day.project
    assert project.wf("verify", "--accepted")["ok"] and project.next()["action"] == "idle"
    assert project.git("branch", "--format=%(refname:short)") == "main"
    assert len(project.git("worktree", "list").splitlines()) == 1
