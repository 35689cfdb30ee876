"""What covers each commit, once all that only its real content can tell has been checked too.

A record says which paths it changes, how large it is and when it was signed. Here none of that is
taken on its word.
"""

from collections.abc import Iterable

from gitflow_state.audit.auditor import Auditor
from gitflow_state.evidence import sizes
from gitflow_state.evidence.measuring import fork_point
from gitflow_state.git import changes
from gitflow_state.git.changes import Commit
from gitflow_state.guard.coverage import ACCEPTED, UNCOVERED, Cover, Coverage
from gitflow_state.model.base import Record
from gitflow_state.model.exception import Exemption
from gitflow_state.model.project import Policy
from gitflow_state.model.task import Task
from gitflow_state.rules import quorum, standing, succession
from gitflow_state.rules.standing import Term
from gitflow_state.state.bases import all_bases, home_tip, local_tip
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import listed


def judge(
    auditor: Auditor, commits: list[Commit], branch: str | None = None, onto: str | None = None
) -> Coverage:
    snapshot = auditor.snapshot
    coverage = Coverage(snapshot.state, commits, auditor.distrust, branch, onto)
    covers = coverage.covers
    by_record: dict[str, list[Commit]] = {}
    for commit in commits:
        for name in covers[commit.id].records:
            by_record.setdefault(name, []).append(commit)
    faults = _outgrown(snapshot, commits, covers, by_record)
    decided = {name: own for name, own in by_record.items() if covers[own[0].id].level == ACCEPTED}
    faults |= _not_by_its_bot(snapshot, decided)
    faults |= _without_quorum(auditor, decided)
    faults |= _signed_too_late(auditor, commits, decided, onto)
    for name, why in faults.items():
        for commit in by_record[name]:
            covers[commit.id] = Cover(UNCOVERED, f"{name}: {why}", covers[commit.id].records)
    return coverage


def on_a_base(state: State, commits: Iterable[str], bases: list[str] | None = None) -> set[str]:
    """Keep the commits that one of these bases has, here or at home. By default any will do."""
    if not (names := set(commits)):
        return set()
    bases = bases or all_bases(state)
    tips = [find(state, base) for base in bases for find in (local_tip, home_tip)]
    return names - state.repo.only_in(names, tips)


def rule_behind(snapshot: Snapshot, records: Iterable[str]) -> Term | None:
    """Find the standing rule on which one of the records that cover a commit rests."""
    for record in map(snapshot.record, records):
        share = None
        if isinstance(record, Task) and record.authorizations:
            share = record.authorizations[-1]
        elif isinstance(record, Exemption):
            share = record.approval
        if share and share.rule:
            return standing.term_of(share, snapshot)
    return None


def _outgrown(
    snapshot: Snapshot,
    commits: list[Commit],
    covers: dict[str, Cover],
    by_record: dict[str, list[Commit]],
) -> dict[str, str]:
    """Measure the work under each rule with a limit."""
    terms = {name: rule_behind(snapshot, [name]) for name in by_record}
    limited = {name: term.rule for name, term in terms.items() if term and term.rule.max_lines}
    if not limited:
        return {}
    state = snapshot.state
    between = {
        commit.id: commit
        for commit in commits
        if not any(name.startswith(Task.PREFIX) for name in covers[commit.id].records)
    }
    spans = [_with_gaps(by_record[name], between) for name in limited]
    ranges = [(fork_point(state, span, span[0].id, span[-1].id), span[0].id) for span in spans]
    counts = zip(limited.items(), sizes.changed_lines(state.repo, ranges), strict=True)
    found = {name: sizes.excess(rule.name, rule.max_lines, lines) for (name, rule), lines in counts}
    return {name: how for name, how in found.items() if how}


def _with_gaps(own: list[Commit], others: dict[str, Commit]) -> list[Commit]:
    """Add to a Task's commits the merges and exceptions that lie between two of them."""
    ids, span = {commit.id for commit in own}, []
    for commit in own:
        span.append(commit)
        gap, parent = [], commit.first_parent
        while commit is not own[-1] and parent in others:
            gap.append(others[parent])
            parent = others[parent].first_parent
        if parent in ids:
            span += gap
    return span


def _not_by_its_bot(snapshot: Snapshot, decided: dict[str, list[Commit]]) -> dict[str, str]:
    """No one has signed the record of a bot's work, so it only tells of what has landed.

    Only the policy's own base counts, since anyone may make a branch that is named like another.
    """
    found, base = {}, snapshot.project.policy.base
    for name, own in decided.items():
        if name.startswith(Exemption.PREFIX) and (term := rule_behind(snapshot, [name])):
            if outside := term.rule.outside(changes.paths_in(own)):
                found[name] = f"the rule {term.rule.name} leaves out {listed(outside, 3)}"
            elif len(on_a_base(snapshot.state, (one.id for one in own), [base])) < len(own):
                found[name] = f"it tells of a bot's pull request, but {base} lacks this commit"
    return found


def _without_quorum(auditor: Auditor, decided: dict[str, list[Commit]]) -> dict[str, str]:
    current = auditor.snapshot.project.policy
    if not quorum.wants_two_keys(current) and current.acceptance != "forge":
        return {}
    found = {}
    for name, own in decided.items():
        record, paths = auditor.snapshot.record(name), changes.paths_in(own)
        if all(_lacking(auditor, record, one, paths) for one in auditor.policies_for(record)):
            found[name] = f"it lacks {'; '.join(_lacking(auditor, record, current, paths))}"
    return found


def _lacking(auditor: Auditor, record: Record, policy: Policy, paths: list[str]) -> list[str]:
    approval = succession.decision(record)
    assert approval
    if isinstance(record, Exemption) and approval.rule:
        return []  # `ci` has asked the forge for its owners
    if isinstance(record, Task):
        if policy.acceptance == "forge" and approval.proof != "forge":
            return [quorum.ON_THE_FORGE]
        if policy.review == "peer" and policy.acceptance == "gate":
            if not _is_peer_reviewed(auditor, record):
                return ["a review that another approver has signed"]
    given = [] if approval.rule else approval.actors
    return quorum.lacking(record, given, policy, paths)


def _is_peer_reviewed(auditor: Auditor, task: Task) -> bool:
    assert task.result
    answered = auditor.signed_round(task)
    if answered is None or answered.change_hash != task.result.change_hash():
        return False
    return not quorum.among(task.result.review.reviewer, quorum.authors(task))


def _signed_too_late(
    auditor: Auditor, commits: list[Commit], decided: dict[str, list[Commit]], onto: str | None
) -> dict[str, str]:
    """An expired key counts only for what had reached a base while it was valid."""
    if not auditor.has_expiring_keys:
        return {}
    snapshot, arrivals = auditor.snapshot, changes.arrivals(commits)
    bases = [snapshot.project.policy.base, onto] if onto else None
    landed = on_a_base(snapshot.state, (own[0].id for own in decided.values()), bases)
    latest: dict[str | None, int] = {}  # a commit's own date is its maker's word
    for commit in reversed(commits):
        latest[commit.id] = max([commit.time, *(latest.get(one, 0) for one in commit.parents)])
    found = {}
    for name, own in decided.items():
        when = latest[arrivals[own[0].id].id] if own[0].id in landed else None
        if signer := auditor.expired_signer(snapshot.record(name), when):
            found[name] = f"the key of {signer} expired before it reached a base"
    return found
