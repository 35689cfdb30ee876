"""Whose yes a decision needs: a peer's, the owners', and never that of one person alone.

A name is only a claim, and an author can give a false one. So under signatures two different keys
must have signed, whatever the names say.
"""

from collections.abc import Iterable

from gitflow_state.git.patterns import any_match
from gitflow_state.model.base import Record
from gitflow_state.model.exception import Exemption
from gitflow_state.model.project import Owners, Policy
from gitflow_state.model.redaction import Redaction
from gitflow_state.model.task import ReviewOutcome, Task
from gitflow_state.values import listed

SECOND_KEY = "the signature of a second approver"
ON_THE_FORGE = "an approval of its pull request"


def among(name: str, names: Iterable[str]) -> bool:
    """Compare names as forges and mail do, without regard to case."""
    return name.casefold() in (other.casefold() for other in names)


def approver_names(policy: Policy) -> list[str]:
    return [name for line in policy.approvers for name in line.split()[0].strip('"').split(",")]


def logins(policy: Policy) -> list[str]:
    """List those whose approval of a pull request counts."""
    return [*policy.reviewers, *(name for owners in policy.owners for name in owners.names)]


def authors(task: Task) -> list[str]:
    """List every name under which a Task's work was done."""
    work = task.result or task.work
    found = [step.evidence.actor for step in task.steps if step.evidence]
    return [*found, *(work.authors if work else []), *filter(None, [task.signed_at_home])]


def is_taken_for_author(task: Task, policy: Policy, clone: str | None) -> bool:
    """In a Task's own clone a signer is its author, unless another approver is known to be."""
    approvers = approver_names(policy)
    return task.home == clone and not any(among(name, approvers) for name in authors(task))


def owners_of(table: list[Owners], paths: Iterable[str]) -> list[tuple[Owners, str]]:
    """List the owners of these paths, each with the first of its paths."""
    found: dict[int, str] = {}
    for path in paths:
        matching = {one.section: n for n, one in enumerate(table) if any_match(one.paths, path)}
        for number in matching.values():
            found.setdefault(number, path)
    return [(table[number], path) for number, path in found.items() if table[number].names]


def lacking_owners(
    policy: Policy, paths: Iterable[str], given: list[str], own: list[str]
) -> list[str]:
    """Say whose yes is missing for these paths. `own` are the names of the author.

    An author's yes counts only where a path has too few other owners, and then never alone.
    """
    found = []
    for owners, path in owners_of(policy.owners, paths):
        others = [name for name in owners.names if not among(name, own)]
        if len(others) >= owners.count:
            found += _short_of(owners.count, others, given, path)
            continue
        authoring = [name for name in owners.names if name not in others]
        found += _short_of(len(others), others, given, path)
        found += _short_of(owners.count - len(others), authoring, given, path)
        if all(among(name, own) for name in given):
            found.append("someone other than the author")
    return list(dict.fromkeys(found))


def _short_of(count: int, names: list[str], given: list[str], path: str) -> list[str]:
    silent = [name for name in names if not among(name, given)]
    missing = count - (len(names) - len(silent))
    return [f"{missing} of the owners of {path} ({listed(silent)})"] if missing > 0 else []


def wants_two_keys(policy: Policy) -> bool:
    return policy.approval == "signed" and (policy.review == "peer" or bool(policy.owners))


def is_final(review: ReviewOutcome, policy: Policy) -> bool:
    """Does an approving review lead to the acceptance? Otherwise a person's is still to come."""
    if policy.acceptance == "forge":
        return review.independence == "forge"
    return policy.review != "peer" or (review.is_signed and not review.is_self)


def known_paths(record: Record) -> list[str]:
    """List the paths that a record itself says it changes. `verify` goes by the commits."""
    if isinstance(record, Exemption):
        return [edit.path for edit in record.changes]
    if isinstance(record, Task) and (work := record.result or record.work):
        return [*work.owned, *(file.path for file in work.stat)]
    return []


def needs_others(policy: Policy, paths: list[str]) -> bool:
    return policy.review == "peer" or bool(owners_of(policy.owners, paths))


def lacking(record: Record, given: list[str], policy: Policy, paths: list[str]) -> list[str]:
    """Say what the acceptance of a Task, or another decision, lacks if these said yes."""
    if policy.acceptance == "forge" and isinstance(record, Task):
        owning = record.acceptance.owning_authors if record.acceptance else []
        return lacking_owners(policy, paths, [*given, *owning], owning)
    if not wants_two_keys(policy):
        return []
    keys, own = set(given), []
    if isinstance(record, Task):
        keys.update(_earlier_signers(record))
        own = authors(record)
    elif isinstance(record, Exemption):
        own = record.authors
    if isinstance(record, Task | Exemption) and not needs_others(policy, paths):
        return []
    if isinstance(record, Redaction) and not record.signatures:
        return []
    found = lacking_owners(policy, paths, given, own)
    if given and len(keys) < 2 and not found:
        found.append(SECOND_KEY)
    return found


def _earlier_signers(task: Task) -> list[str]:
    """List who has signed this very Task's Plan or review. A rule's approver has not."""
    found = [
        one.actor for one in task.authorizations[-1:] if one.proof == "signed" and not one.rule
    ]
    if task.review and task.review.is_signed:
        found.append(task.review.reviewer)
    return found
