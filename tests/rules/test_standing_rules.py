"""What a standing rule authorizes, and all that it must leave to a person."""

import pytest
from everyday import CHECK, FIX, begun, feature, landed, light, shown
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import with_program

from gitflow_state.evidence.path_kinds import PathKinds
from gitflow_state.git.patterns import any_match, matches
from gitflow_state.model.project import Policy, StandingRule
from gitflow_state.state.everyday import SENSITIVE

ASKS = "awaiting_execution_authorization"
NAMES = ["a", "b.md", "ab", "*", "**", "*.md", "a*", "?", "a**", "[ab]"]
patterns = st.lists(st.sampled_from(NAMES), min_size=1, max_size=3).map("/".join)
PATHS = [
    "/".join(filter(None, (one, two, three)))
    for one in ("a", "ab", "b.md", "*.md")
    for two in ("", "a", "b.md", "c")
    for three in ("", "a", "b.md")
]


@pytest.fixture
def project(tmp_path):
    return light(tmp_path)


def add_rule(project, name, *options):
    return project.wf("policy", "standing", "add", name, *options)


@settings(derandomize=True, max_examples=1500, deadline=None, database=None)
@given(patterns, patterns)
def test_a_plan_that_a_rule_holds_can_change_nothing_outside_it(inner, outer):
    rule = StandingRule(name="r", paths=[outer], excepted=[], max_lines=None, accept="person")
    if rule.holds(inner):
        for path in PATHS:
            if matches(inner, path) and not any_match(rule.forbids([inner]), path):
                assert any_match(rule.paths, path), path


@pytest.mark.parametrize(
    "path",
    """.github/workflows/ci.yml a/.gitlab-ci.yml .circleci/config.yml .claude/settings.json
    svc/AGENTS.md CLAUDE.local.md tests/conftest.py jest.config.ts pyproject.toml web/package.json
    package-lock.json pnpm-lock.yaml uv.lock requirements-dev.txt requirements/base.in go.sum
    .gitattributes Makefile docker-compose.prod.yml tsconfig.build.json build.gradle.kts""".split(),  # noqa: SIM905
)
def test_everyday_excepts_what_a_caution_calls_sensitive(path):
    assert PathKinds(Policy(base="main").whole()).sensitivity(path) and any_match(SENSITIVE, path)


def test_everyday_holds_source_tests_and_changelogs():
    for path in ("src/app.py", "tests/test_app.py", "CHANGELOG.md", ".changeset/a.md", "docs/a.md"):
        assert not any_match(SENSITIVE, path)


def test_what_the_rule_excepts_is_forbidden_until_a_person_authorizes_it(project):
    task = begun(project, "src/**")["id"]
    refused = project.try_commit({"src/package.json": "{}"})
    assert "left out by the standing rule" in refused.err and "task plan --path" in refused.err
    asked = project.wf("task", "plan", "--path", "src/package.json")
    assert asked["status"] == ASKS and "May change: src/**, src/package.json" in shown(asked)
    assert project.approve(asked)["next"]["action"] == "work"
    project.git("commit", "-qm", "Work")
    assert "rule" not in project.show(task)["authorizations"][-1]


def test_a_plan_with_a_check_of_its_own_is_asked(project):
    asked = project.wf("task", "new", "Work", "--path=src/**", "--check=make evil")
    assert "Outside the rule everyday: it runs `make evil`" in shown(asked)
    assert project.wf("task", "new", "Work", "--path=src/**", f"--check={CHECK}")["status"] != ASKS


def test_no_rule_overrides_a_person_s_no_or_lifts_a_block(project):
    rejected = begun(project, "package.json")
    project.wf("reject", project.code(rejected), "Not", "now")
    plan = {"title": "Work", "steps": [{"title": "Work", "paths": ["src/**"]}]}
    assert project.wf("task", "plan", "--plan", "-", stdin=plan)["status"] == ASKS

    blocked = begun(project)["id"]
    project.wf("task", "block", "--reason", "Which way?")
    assert project.wf("task", "unblock", "--id", blocked)["status"] == ASKS
    assert project.wf("task", "plan", "--id", blocked, "--path", "docs/**")["status"] == ASKS


def test_work_that_outgrows_the_rule_in_several_commits_is_asked_and_keeps_them(project):
    task = begun(project)["id"]
    (project.path / ".git/info/attributes").write_text("*.txt -diff\n")
    for name in "abc":
        head = project.commit({f"src/{name}.txt": f"{name}\n" * 150})
    asked = project.wf("advance", "--summary", "Three lists")
    assert "450 changed lines, where the standing rule everyday allows 400" in shown(asked)
    assert project.wf("task", "plan", "--check", CHECK)["status"] == ASKS
    assert project.approve(project.next())["next"]["action"] == "work" and project.rev() == head
    assert "The agent's summary: Three lists" in shown(project.wf("advance"))
    assert "rule" not in project.show(task)


def test_a_rebind_needs_no_one_only_after_a_change_that_a_person_allowed(project):
    task = begun(project, start=False)["id"]
    project.stage({"README.md": "# Allowed\n"})
    project.approve(project.wf("allow"))
    project.git("commit", "-qm", "Reword")
    assert project.wf("refresh", "--id", task)["status"] == "authorized"
    project.commit({"README.md": "# Smuggled\n"}, hooks=False)
    assert project.wf("task", "plan", "--id", task, "--path", "lib/**")["status"] == ASKS
    assert project.wf("task", "plan", "--id", task, "--path", "docs/**")["status"] == ASKS


def test_an_automatic_rule_accepts_only_clean_independently_reviewed_work(project):
    project.approve(
        add_rule(project, "small", "--path", "src/**", "tests/**", "--accept=automatic")
    )
    task = begun(project)["id"]
    project.commit(FIX)
    assert project.wf("advance")["status"] == "merged"
    assert "Accepted: by the standing rule small, approved by Tester" in project.note()
    assert project.wf("why")["task"]["id"] == task and project.wf("verify", "--accepted")["ok"]

    begun(project, title="Untested")
    project.commit({"src/pi.sh": "pi() { :; }\n"})
    assert [one["kind"] for one in project.wf("advance")["cautions"]] == ["checks_blind"]
    project.wf("task", "cancel")
    begun(project, title="Claimed")
    project.commit(feature("e"))
    project.wf("step", "complete")
    claimed = project.wf("review", "submit", "--verdict", "APPROVED")
    assert claimed["status"] == "awaiting_final_acceptance"


def test_a_rule_that_covers_nothing_or_everything_is_refused_or_flagged(project):
    adding = ("policy", "standing", "add", "r")
    nothing = project.refused(*adding, "--path=docs/**", "--except=docs", status=2)
    assert "covers nothing" in nothing["message"]
    project.refused(*adding, "--path=src", "--max-lines=0", status=2)
    project.refused("policy", "set", "standing", "x", status=2)
    assert "no file matches it" in shown(add_rule(project, "r", "--path=scr/**"))
    everything = add_rule(project, "r", "--path=**", "--accept=automatic")
    assert everything["next"]["requiredHumanGate"]["cautions"][0]["kind"] == "wide_scope"
    assert begun(project, "package.json")["status"] == ASKS  # no one has said yes


def test_removing_a_rule_leaves_its_work_covered_and_authorizes_no_more(project):
    landed(project, FIX)
    asked = project.wf("policy", "standing", "remove", "everyday")
    assert begun(project, start=False)["status"] == ASKS
    project.approve(asked)
    rows = project.wf("verify", "--accepted")["commits"]
    assert rows[-1]["rule"] == {"name": "everyday", "approvedBy": "Tester"}


def test_a_fetched_rule_counts_in_a_clone_once_a_person_has_seen_it_there(project):
    other = project.add_remote().clone("other")
    project.wf("sync"), other.wf("sync")
    first = begun(other, start=False)
    assert first["status"] == ASKS and "Standing rule everyday" in shown(first)
    other.approve(first)
    assert begun(other, start=False)["status"] == "authorized"


def test_under_a_rule_codex_s_checks_stay_in_its_sandbox(project, monkeypatch):
    begun(project)
    project.commit(FIX)
    agent = {"CODEX_THREAD_ID": "1", "PATH": "/usr/bin:/bin"}
    assert project.refused("advance", env=agent)["code"] == "sandbox_unavailable"
    with_program(project, "codex", 'echo "$1 $3" >>../entered; shift 4; exec "$@"', monkeypatch)
    project.wf("step", "complete", env={"CODEX_THREAD_ID": "1"})
    assert project.path.with_name("entered").read_text() == "sandbox :workspace\n" * 3


def test_a_milestone_s_rejection_holds_for_its_members(project):
    task = begun(project, "src/a.sh", start=False)["id"]
    project.wf("reject", project.code(project.wf("milestone", "new", "All", "--task", task)), "No")
    project.wf("milestone", "cancel")
    assert project.wf("task", "plan", "--id", task, "--path", "src/a.sh")["status"] == ASKS


@pytest.mark.parametrize("path", ["app/[id]/package.json", ".chglog/config.yml", ".github/**"])
def test_a_plan_that_names_what_is_excepted_is_asked(project, path):
    assert begun(project, path)["status"] == ASKS
