"""A Task is bound to the root's documents, and to those of the parts that it may change."""

import pytest

DOCUMENTS = dict.fromkeys(
    ["AGENTS.md", "docs/architecture.md", "services/a/AGENTS.md", "services/b/AGENTS.md"], "Rules\n"
)


@pytest.fixture
def monorepo(plain):
    plain.commit(DOCUMENTS)
    return plain.init()


def reword(project, path):
    project.stage({path: "Other rules\n"})
    project.approve(project.wf("allow"))
    project.git("commit", "-qm", "Reword")


def test_another_service_s_instructions_are_neither_read_nor_in_the_way(monorepo):
    task = monorepo.authorized("services/a/src/**")
    read = ["AGENTS.md", "README.md", "docs/architecture.md", "services/a/AGENTS.md"]
    assert monorepo.next()["read"] == read
    reword(monorepo, "services/b/AGENTS.md")
    assert monorepo.next()["action"] == "start_step"
    monorepo.approve(monorepo.wf("task", "plan", "--id", task, "--path", "services/b/**"))
    assert "services/b/AGENTS.md" in monorepo.wf("step", "start")["next"]["read"]
    assert "on the Knowledge Map" in monorepo.try_commit({"services/b/AGENTS.md": "Mine\n"}).err


@pytest.mark.parametrize("path", ["AGENTS.md", "docs/architecture.md", "services/a/AGENTS.md"])
def test_its_own_and_the_root_s_documents_still_make_it_stale(monorepo, path):
    monorepo.authorized("services/a/src/**")
    reword(monorepo, path)
    assert monorepo.next()["action"] == "refresh"
