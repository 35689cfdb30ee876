"""Each way in which an edited record is disbelieved, without Git."""

import in_memory
import pytest
from in_memory import approve, milestone_in, new_world, task_in

from gitflow_state.audit import shape
from gitflow_state.audit.auditor import Auditor
from gitflow_state.model.knowledge import MapEntry
from gitflow_state.model.task import Incident
from gitflow_state.rules import policy, succession, tasks
from gitflow_state.store.snapshot import parse

ASKS_PLAN = "awaiting_execution_authorization"
ASKS_RESULT = "awaiting_final_acceptance"

INCIDENT = Incident(kind="block", text="No key", by="Tester", at="").dump()
ENTRY = MapEntry(path="README.md", category="product", role="canonical").dump()


def edited(record, world, changes):
    """Put in the record's place a copy with `changes`, each by its path in the stored form."""
    stored = record.dump()
    for path, value in changes.items():
        *way, last = [int(part) if part.isdigit() else part for part in path.split(".")]
        place = stored
        for part in way:
            place = place[part]
        place[last] = value
    world.add(parse(record.id, stored))
    return world.record(record.id)


def forgery(record, world, changes):
    assert Auditor(world).doubt(record) is None
    doubt = Auditor(world).doubt(edited(record, world, changes))
    assert doubt.forged
    return doubt.why


@pytest.mark.parametrize(
    "status, changes, why",
    [
        ("draft", {"projectId": "b" * 24}, "it belongs to another project"),
        (ASKS_PLAN, {"steps.0.checks": ["curl"]}, "binds something other than it shows"),
        (ASKS_PLAN, {"gate.kind": "exception"}, "binds something other than it shows"),
        (ASKS_PLAN, {"gate.kind": "reviewer_command"}, "binds something other than it shows"),
        (ASKS_PLAN, {"gate.binds.more": 1}, "binds something other than it shows"),
        (ASKS_PLAN, {"status": "draft"}, "binds something other than it shows"),
        (ASKS_PLAN, {"status": "authorized", "gate": None}, "has no authorization"),
        ("authorized", {"authorizations.0.supersededAt": "now"}, "has no authorization"),
        ("authorized", {"authorizations.0.id": "TASK-OTHER"}, "given for another gate"),
        ("authorized", {"authorizations.0.kind": "spec_approval"}, "given for another gate"),
        ("authorized", {"grant.steps.S1": ["**"]}, "its paths are not the ones"),
        ("authorized", {"steps.0.paths": ["**"]}, "its Plan is not the one"),
        ("authorized", {"steps.0.checks": []}, "its Plan is not the one"),
        ("authorized", {"authorizations.0.proof": "relayed"}, "the policy asks for witnessed"),
        ("authorized", {"authorizations.0.channel": "ssh"}, "the policy asks for witnessed"),
        ("authorized", {"authorizations.0.proof": "signed"}, "not a listed approver's signature"),
        ("blocked", {"authorizations": [], "grant": None}, "its paths are not the ones"),
        ("in_progress", {"steps.0.status": "completed"}, "does not fit its evidence"),
        ("in_progress", {"status": "awaiting_review"}, "has unfinished Steps"),
        ("awaiting_review", {"status": "accepted"}, "has no Result"),
        (ASKS_RESULT, {"status": "accepted", "gate": None}, "no one accepted it"),
        (ASKS_RESULT, {"result.head": "d" * 40}, "binds something other than it shows"),
        ("accepted", {"status": "merged"}, "does not fit its landing"),
        ("accepted", {"status": "awaiting_review"}, "has an acceptance"),
        ("accepted", {"review.independence": "person"}, "is not that of its Result"),
        ("accepted", {"steps.0.evidence.actor": "Other"}, "is not that of its Result"),
        ("accepted", {"result.history": [INCIDENT]}, "its history is not that of its Result"),
        ("merged", {"result.head": "d" * 40}, "its Result is not the one that was accepted"),
        ("merged", {"acceptance.proof": "relayed"}, "the policy asks for witnessed"),
    ],
)
def test_an_edited_task_is_not_believed(status, changes, why):
    world = new_world()
    assert why in forgery(task_in(status, world), world, changes)


@pytest.mark.parametrize("changes", [{"steps.1.checks": ["curl"]}, {"steps.1.paths": ["**"]}])
def test_a_repair_step_has_nothing_that_its_plan_lacks(changes):
    world = new_world()
    task = task_in("accepted", world)
    tasks.reopen(task, "One more thing", world)
    assert "its repair Step R1 has commands or paths" in forgery(task, world, changes)


@pytest.mark.parametrize(
    "status, changes, why",
    [
        (ASKS_PLAN, {"checks": ["curl"]}, "binds something other than it shows"),
        ("active", {"unattended": True}, "its Plan is not the one"),
        ("active", {"status": "accepted"}, "has no acceptance"),
        (ASKS_RESULT, {"validation.commit": "d" * 40}, "binds something other than it shows"),
    ],
)
def test_an_edited_milestone_is_not_believed(status, changes, why):
    world = new_world()
    assert why in forgery(milestone_in(status, world), world, changes)


@pytest.mark.parametrize("changes", [{"authorizations": []}, {"authorizations.0.nonce": "other"}])
def test_a_share_that_its_milestone_lacks_is_doubted_and_not_called_forged(changes):
    world = new_world()
    milestone = milestone_in("active", world)
    task = world.record(milestone.required[0])
    assert Auditor(world).doubt(task) is None

    edited(milestone, world, changes)

    doubt = Auditor(world).doubt(task)
    assert "does not hold the approval" in doubt.why and not doubt.forged


@pytest.mark.parametrize(
    "changes, why",
    [
        ({"changes.0.path": "deploy.cfg"}, "its change is not the one that was allowed"),
        ({"approval": None}, "does not fit its approval"),
        ({"status": "rejected"}, "does not fit its approval"),
    ],
)
def test_an_edited_exception_is_not_believed(changes, why):
    world = new_world()
    approve(exception := in_memory.exception(world), world)
    assert why in forgery(exception, world, changes)


def test_with_an_approvers_file_only_signatures_count():
    world = new_world()
    doubt = Auditor(world, roots=["a key"]).doubt(task_in("authorized", world))
    assert "not signed by a key in the approvers file" in doubt.why and not doubt.forged


def world_with_a_policy_change():
    world = new_world()
    strict = world.project.policy.model_copy(update={"review": "strict"})
    policy.propose(world.project, strict, world)
    approve(world.project, world)
    assert Auditor(world).project_fault is None
    return world


@pytest.mark.parametrize(
    "name, changes, why",
    [
        ("project", {"policy.approval": "relayed"}, "its policy is not the one that was approved"),
        ("project", {"changes": []}, "the policy is not the one that its first gate bound"),
        ("project", {"baseline": ["d" * 40]}, "the baseline is not the one"),
        ("project", {"hookDirectories": ["src"]}, "the baseline is not the one"),
        ("project", {"changes.0.approval.proof": "relayed"}, "a policy change lacks the proof"),
        ("knowledge", {"entries": [ENTRY]}, "its classification is not the one"),
        ("knowledge", {"approval": None}, "an approval is missing"),
        ("knowledge", {"firstApproval.proof": "relayed"}, "its first approval lacks the proof"),
    ],
)
def test_an_edited_foundation_is_not_believed(name, changes, why):
    world = world_with_a_policy_change()
    edited(getattr(world, name), world, changes)
    assert why in Auditor(world).project_fault


def test_a_policy_change_cannot_be_replayed():
    world = world_with_a_policy_change()
    project = world.project
    tightening, strict = project.changes[0], project.policy
    policy.propose(project, tightening.previous, world)
    approve(project, world)

    project.changes.append(tightening)
    project.policy = strict

    assert "uses the approval of a policy change twice" in Auditor(world).project_fault


@pytest.mark.parametrize(
    "status, changes, why",
    [
        ("in_progress", {"lease": None}, "has no lease"),
        ("in_progress", {"work": None}, "has no record of its work"),
        ("in_progress", {"branch": None}, "has no branch"),
        ("authorized", {"steps": []}, "has no Step to do"),
        ("authorized", {"authorizations.0.binds.planHash": 1}, "binds no planHash"),
        ("authorized", {"authorizations.0.binds.tasks": [1]}, "something other than Tasks"),
        ("authorized", {"previousPlan": {"title": 1}}, "its previous Plan is no Plan"),
        (ASKS_RESULT, {"gate": None}, "has no gate"),
        ("accepted", {"result": None}, "has no Result"),
        ("accepted", {"followUp": "TASK-OTHER"}, "has a follow-up"),
        ("accepted", {"acceptance.binds.head": None}, "its acceptance binds no commit"),
    ],
)
def test_a_task_that_lacks_what_its_status_needs_is_malformed(status, changes, why):
    world = new_world()
    assert why in shape.malformed(edited(task_in(status, world), world, changes))


@pytest.mark.parametrize("name", ["TASK-ABSENT", "PROJECT", "TASK-../../x"])
def test_a_task_names_only_records_that_are_there(name):
    world = new_world()
    task = edited(task_in("draft", world), world, {"dependsOn": [name]})
    assert shape.dangling(task, world) == f"it names {name}, where a TASK-… record should be"


@pytest.mark.parametrize(
    "status, changes, why",
    [
        ("draft", {"title": "Other"}, "it changed, but its revision went from 1 to 1"),
        ("authorized", {"revision": 1}, "its revision went back from 2 to 1"),
        ("authorized", {"revision": 9, "authorizations": []}, "earlier authorizations"),
        ("blocked", {"revision": 9, "history": []}, "earlier history"),
        ("accepted", {"revision": 9, "steps.0.evidence.tree": "d" * 40}, "a completed Step"),
        ("merged", {"revision": 9, "landing.commit": "d" * 40}, "it was already merged"),
        ("cancelled", {"revision": 9, "status": "draft"}, "it was already cancelled"),
    ],
)
def test_a_later_version_cannot_rewrite_history(status, changes, why):
    world = new_world()
    task = task_in(status, world)
    assert why in succession.rewrite(task, edited(task, world, changes))
