"""Who stands behind a commit, by the records that cover it."""

from gitflow_state.audit import consistency, verdicts
from gitflow_state.model.base import PROOFS, Approval
from gitflow_state.model.exception import Exemption
from gitflow_state.model.task import Task
from gitflow_state.rules import quorum
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json

_NOT_INDEPENDENT = (None, "claimed", "self-reviewed")


def _names(approvals: list[Approval | None]) -> str | None:
    names = [name for one in approvals if one for name in one.actors]
    return ", ".join(dict.fromkeys(names)) or None


def behind(snapshot: Snapshot, names: tuple[str, ...]) -> Json:
    """Give a row of `verify` its people, its proof and its rule."""
    records = [snapshot.record(name) for name in names]
    proofs = [one.proof for record in records for one in consistency.approvals(record, snapshot)]
    allowed = [record.approval for record in records if isinstance(record, Exemption)]
    found: Json = {
        "proof": min(proofs, key=PROOFS.index, default=None),
        "rule": None,
        "authorizer": _names(allowed),
        "reviewer": None,
        "review": None,
        "acceptor": _names(allowed),
        "pullRequest": None,
    }
    reviews = [record.review for record in records if isinstance(record, Exemption)]
    if reviews and all(reviews) and (review := reviews[0]):
        found |= {"reviewer": review.reviewer, "review": "forge", "pullRequest": review.id}
    if (term := verdicts.rule_behind(snapshot, names)) and term.approval:
        found["rule"] = {"name": term.rule.name, "approvedBy": term.approval.actor}
    for task in records:
        if isinstance(task, Task):
            found["authorizer"] = _names([*task.authorizations[-1:]])
            found["acceptor"] = _names([task.acceptance])
            found["pullRequest"] = task.acceptance and task.acceptance.pull_request
            if review := task.review:
                found["reviewer"] = review.reviewer
                is_author = quorum.among(review.reviewer, quorum.authors(task))
                is_self = review.is_self or (is_author and review.independence == "person")
                found["review"] = "self-reviewed" if is_self else review.independence
    return {**found, "reviewed": found["review"] not in _NOT_INDEPENDENT}
