import pytest
from harness import plan

from gitflow_state.rules.knowledge_scan import category_of


@pytest.mark.parametrize(
    ("path", "category"),
    {
        "README.rst": "product",
        "docs/architecture.md": "architecture",
        "docs/adr/0001-testing.md": "decisions",
        "CONTRIBUTING.md": "conventions",
        "web/AGENTS.md": "agent-instructions",
        "INSTALL": "build",
        "tests/README.md": "testing",
        "docs/runbook.md": "operations",
        "package.json": None,
        "uv.lock": None,
        "CHANGELOG.md": None,
        "docs/release-notes.md": None,
        "vendor/x/README.md": None,
        "src/design.py": None,
    }.items(),
)
def test_scan_proposes_documents_only(path, category):
    assert category_of(path) == category


def test_gaps_and_conflicts_are_shown_and_symlinks_refused(plain):
    (plain.path / "ARCHITECTURE.md").symlink_to("README.md")
    plain.git("add", "."), plain.commit({"docs/vision.md": "v\n"})
    plain.init()
    assert "architecture" in plain.wf("project-memory", "show")["gaps"]
    plain.refused(
        "project-memory", "classify", "ARCHITECTURE.md", "--category", "architecture", status=2
    )
    answer = plain.wf("project-memory", "classify", "docs/vision.md", "--role", "canonical")
    assert answer["conflicts"] == [
        {"category": "product", "paths": ["README.md", "docs/vision.md"]}
    ]
    assert (
        plain.approve(answer)["status"] == "approved" and plain.git("status", "--porcelain") == ""
    )


def test_changed_content_needs_reconcile_but_no_approval(project):
    project.commit({"README.md": "new\n"}, hooks=False)
    assert project.wf("project-memory", "show")["changed"] == ["README.md"]
    assert project.wf("project-memory", "reconcile")["status"] == "approved"
    assert not project.wf("project-memory", "show")["stale"]


def test_no_plan_is_bound_to_an_unapproved_map(plain):
    plain.wf("reject", plain.code(plain.wf("init", "--approval", "relayed")), "--reason", "Wrong")
    assert plain.refused("task", "new", "X", "--path", "src")["code"] == "knowledge_map_unapproved"
    assert plain.next()["action"] == "plan"
    assert plain.approve(plain.wf("project-memory", "scan"))["status"] == "approved"


def test_rebind_keeps_completed_evidence_and_records_both_bindings(project):
    task = project.started("README.md", "src/**")
    project.commit({"README.md": "one\n"}), project.commit({"README.md": "two\n"})
    assert project.refused("task", "knowledge-rebind")["code"] == "step_in_progress"
    project.wf("step", "complete")
    assert project.refused("step", "start")["code"] == "knowledge_stale"
    before = project.show(task)

    assert project.wf("task", "knowledge-rebind")["status"] == "awaiting_execution_authorization"

    after = project.show(task)
    [rebind] = after["knowledgeRebinds"]
    assert after["steps"] == before["steps"]
    assert (rebind["fromKnowledgeMapHash"], rebind["toKnowledgeMapHash"]) == (
        before["knowledgeMapHash"],
        after["knowledgeMapHash"],
    )
    assert rebind["toKnowledgeMapRevision"] > rebind["fromKnowledgeMapRevision"]
    assert rebind["previousPlanHash"] == before["authorizations"][0]["binds"]["planHash"]
    assert rebind["reboundPlanHash"] == project.next()["requiredHumanGate"]["planHash"]
    assert project.refused("step", "start")["code"] == "not_authorized"
    assert project.refused("task", "knowledge-rebind")["code"] == "knowledge_unchanged"
    project.wf("task", "block", "--reason", "Wait")
    assert project.refused("task", "knowledge-rebind")["code"] == "task_blocked"


def test_reclassifying_a_canonical_file_stales_a_running_task(project):
    project.started()
    asked = project.wf("project-memory", "classify", "README.md", "--role", "supporting")
    project.commit({"src/a": "a"})
    project.approve(asked)
    assert "stale" in project.try_commit({"src/b": "b"}).err
    assert [a["action"] for a in project.follow(until=["work"])] == [
        "refresh",
        "approve",
        "work",
    ]


def test_running_tasks_do_not_stale_each_other(project):
    other = project.add_worktree("other")
    task = other.started("src/**")
    project.merged({"README.md": "changed\n"}, "README.md", title="Docs")
    other.commit({"src/a": "a"})
    other.follow()
    assert project.show(task)["status"] == "merged" and project.show(task)["knowledgeRebinds"] == []


@pytest.mark.parametrize(
    ("path", "targets"),
    [
        ("**", []),
        ("./*.md", []),
        ("**/*.md", []),
        ("docs/**", ["docs/design.md"]),
        ("docs", ["docs/design.md"]),
        ("docs/AGENTS.md", ["docs/AGENTS.md"]),
    ],
)
def test_targets_are_the_mapped_files_that_a_step_names(plain, path, targets):
    plain.commit({"docs/design.md": "d\n", "docs/AGENTS.md": "a\n"})
    assert plain.show(plain.init().new_task(path)["id"])["knowledgeTargets"] == targets


def test_listed_targets_must_change_before_review(project):
    project.started(
        ["src/**", "README.md"], knowledgeImpact="update", knowledgeTargets=["README.md"]
    )
    project.commit({"src/a": "a"})
    assert project.refused("step", "complete")["code"] == "knowledge_target_unchanged"
    project.commit({"README.md": "told\n"})
    assert project.wf("step", "complete")["status"] == "awaiting_review"


def test_a_merge_that_adds_a_document_proposes_it_and_blocks_nothing(project):
    project.merged({"docs/architecture.md": "a\n"}, "docs/**")
    gate = project.next()["requiredHumanGate"]
    assert (
        gate["kind"] == "knowledge_map_approval"
        and "+ docs/architecture.md (architecture, canonical)" in gate["shows"]
    )
    project.approve(project.wf("task", "new", "--plan", "-", stdin=plan()))
    assert (
        project.next()["action"] == "start_step"
        and project.next()["waitingGates"][0]["id"] == gate["id"]
    )


def test_a_listed_target_may_change_although_no_step_names_it(project):
    project.started("src/**", knowledgeImpact="update", knowledgeTargets=["README.md"])
    assert project.next()["knowledgeTargets"] == ["README.md"]
    project.commit({"src/a": "a"})
    assert project.refused("step", "complete")["code"] == "knowledge_target_unchanged"
    project.commit({"README.md": "told\n"}), project.follow()
    assert project.wf("verify", "--accepted")["ok"]
