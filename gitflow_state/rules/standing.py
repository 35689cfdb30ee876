"""Standing rules: which are in force, whose approval each rests on, and which Plans they cover."""

from dataclasses import dataclass, field
from itertools import pairwise

from gitflow_state.model.base import PROOFS, Approval
from gitflow_state.model.project import Policy, StandingRule
from gitflow_state.model.task import Task
from gitflow_state.rules import quorum, succession
from gitflow_state.rules.world import World
from gitflow_state.values import Json, listed

INDEPENDENT = ("isolated", "sealed", "person")


@dataclass
class Term:
    """The policies during which a rule rested on one approval, and the change that ended that."""

    rule: StandingRule
    approval: Approval | None
    policies: list[Policy] = field(default_factory=list)
    ended_by: Approval | None = None


def _goes_on(rule: StandingRule, old: Policy, new: Policy) -> bool:
    """Does a rule outlast a change unasked? A change to who may approve shows it again."""
    same_approvers = (old.approval, old.approvers) == (new.approval, new.approvers)
    return same_approvers and rule in old.standing and rule in new.standing


def terms(world: World) -> list[Term]:
    """List the term of every rule that there has been, oldest first."""
    policies = succession.policies(world.project)
    found = [Term(rule, None, [policies[0]]) for rule in policies[0].standing]
    for change, (old, new) in zip(world.project.changes, pairwise(policies), strict=True):
        for term in found:
            if term.ended_by is None and _goes_on(term.rule, old, new):
                term.policies.append(new)
            elif term.ended_by is None:
                term.ended_by = change.approval
        begun = [rule for rule in new.standing if not _goes_on(rule, old, new)]
        found += [Term(rule, change.approval, [new]) for rule in begun]
    if first := world.knowledge.first_approval:
        for term in found[: len(policies[0].standing)]:
            if any(policy.hash() == first.binds.get("policyHash") for policy in term.policies):
                term.approval = first
    return found


def _why_dormant(term: Term, world: World) -> str | None:
    """Say why a rule of the policy authorizes nothing for now."""
    policy, proposed, approval = world.project.policy, world.project.proposed, term.approval
    if proposed and not _goes_on(term.rule, policy, proposed):
        return "a change to the policy is waiting"
    names = quorum.approver_names(policy)
    if (
        approval is None
        or PROOFS.index(approval.proof) < PROOFS.index(policy.approval)
        or (approval.proof == "signed" and approval.actor not in names)
    ):
        return "the rule lacks the proof that the policy now asks for, so remove and add it again"
    return None


def _misfit(task: Task, term: Term, world: World) -> str | None:
    """Say why a rule does not cover a Task's Plan."""
    if task.base_branch:
        return f"it lands on {task.base_branch}"
    if outside := [path for path in task.all_paths() if not term.rule.holds(path)]:
        return f"it may change {listed(outside, 3)}, which the rule leaves out"
    budget = world.project.policy.token_budget
    if budget and (task.token_budget or 0) > budget:
        return f"it raises the budget of {budget:,} tokens"
    checks = world.project.policy.checks
    if own := [f"`{check}`" for check in task.all_checks() if check not in checks]:
        return f"it runs {listed(own, 2)}, which is no check of the policy"
    return _why_dormant(term, world)


def _current(world: World) -> list[Term]:
    """List the rules in force that are for Plans."""
    if not world.project.policy.standing:
        return []
    return [term for term in terms(world) if term.ended_by is None and not term.rule.login]


def for_bots(world: World) -> list[Term]:
    """List the rules in force that are for a login."""
    current = (term for term in terms(world) if term.ended_by is None and term.rule.login)
    return [term for term in current if not _why_dormant(term, world)]


def misfits(task: Task, world: World) -> dict[str, str]:
    """Say by each rule's name why it does not cover a Task's Plan."""
    found = {term.rule.name: _misfit(task, term, world) for term in _current(world)}
    return {name: why for name, why in found.items() if why}


def covering(task: Task, world: World) -> list[Term]:
    """List the rules that may authorize a Task, those that ask no one first."""
    was_refused = any(
        incident.kind == "rejection" and incident.text.startswith(("the Plan:", "the spec:"))
        for incident in task.history
    )
    if was_refused or task.needs_person or task.run_id:  # a run's gate approves its spec too
        return []
    fitting = [term for term in _current(world) if not _misfit(task, term, world)]
    return sorted(fitting, key=lambda term: term.rule.accept != "automatic")


def share(term: Term, binds: Json) -> Approval:
    """Return a Task's share in the approval of a rule."""
    assert term.approval
    changes: Json = {"binds": binds, "signature": None, "cosigners": [], "rule": term.rule.name}
    return term.approval.model_copy(update=changes)


def term_of(share: Approval, world: World) -> Term | None:
    """Find the term whose approval a Task holds a share in."""
    own = {"binds", "signature", "cosigners", "superseded_at", "rule", "pull_request"}
    for term in terms(world):
        if term.rule.name == share.rule and term.approval:
            if term.approval.model_dump(exclude=own) == share.model_dump(exclude=own):
                return term
    return None


def deserves_automatic(task: Task) -> bool:
    """Has a Result passing checks, an independent review, no caution, and no person's no?"""
    result = task.result
    assert result
    return (
        (result.is_exact_revert or result.is_exact_backport or not task.original)
        and bool(task.passed_checks())
        and result.review.independence in INDEPENDENT
        and not result.cautions
        and not any(incident.kind in ("rejection", "block") for incident in result.history)
    )


def automatic_acceptance(task: Task, world: World) -> Approval | None:
    """Return the acceptance of a Result that its rule accepts by itself."""
    if not task.rule or task.rule.accept != "automatic" or not deserves_automatic(task):
        return None
    term = task.authorization and term_of(task.authorization, world)
    if not term or term.ended_by or _why_dormant(term, world) or task.was_accepted:
        return None
    return share(term, task.acceptance_binds())
