"""`verify`: what covers each commit of a range, and with what proof."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from gitflow_state.actions.context import Context
from gitflow_state.audit import consistency, note_judge, shape
from gitflow_state.audit.auditor import Auditor
from gitflow_state.errors import BadInput, Broken
from gitflow_state.evidence import sizes
from gitflow_state.evidence.measuring import fork_point
from gitflow_state.formats.approvers import read_approvers
from gitflow_state.git import changes
from gitflow_state.git.batch import read_many
from gitflow_state.git.changes import Commit
from gitflow_state.git.repo import Repo
from gitflow_state.git.revisions import parse_range
from gitflow_state.guard.coverage import ACCEPTED, STARTED, UNCOVERED, Cover, Coverage
from gitflow_state.model.base import PROOFS
from gitflow_state.model.task import Task
from gitflow_state.rules import standing
from gitflow_state.rules.standing import Term
from gitflow_state.state import layout, local
from gitflow_state.state.bases import baseline, home_tip
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json, counted

if TYPE_CHECKING:
    from gitflow_state.state.record_types import RecordJson


class _Remembering(State):
    """Reads each record once, and many in one request."""

    def __init__(self, state: State) -> None:
        self._read: dict[str, bytes] = {}
        self._records: dict[str, RecordJson] = {}
        self._state = state
        super().__init__(state.repo, state.commit)

    def read_ahead(self, ids: set[str]) -> None:
        paths = [layout.record_path(name) for name in ids if shape.is_id(name)]
        found = read_many(self.repo, [f"{self.tree}:{path}" for path in paths])
        self._read = {name.partition(":")[2]: data for name, data in found.items()}

    def read(self, path: str) -> bytes | None:
        return self._read.pop(path, None) or self._state.read(path)

    def linked(self, kind: str, key: str = "") -> list[str]:
        return self._state.linked(kind, key)

    def record(self, record_id: str) -> RecordJson:
        if record_id not in self._records:
            self._records[record_id] = super().record(record_id)
        return self._records[record_id]


def verify(
    ctx: Context,
    commit_range: str | None = None,
    accepted: bool = False,
    approvers: str | None = None,
) -> Json:
    """Judge a range: by default HEAD back to the baseline, or under `landing: forge` to the home
    base.

    `approvers` is an allowed-signers file from outside the state. With it, only those keys'
    signatures count.
    """
    state, repo = _Remembering(ctx.state()), ctx.repo
    auditor = Auditor(Snapshot(state), read_approvers(approvers) if approvers else None)
    fault = auditor.project_fault or auditor.settings_fault()
    commits, warnings = _commits(auditor, commit_range)
    state.read_ahead({name for commit in commits for name in state.linked("commit", commit.id)})
    if fault:
        covers = {commit.id: Cover(UNCOVERED, "the policy is not believed") for commit in commits}
    else:
        covers = Coverage(
            state, commits, auditor.distrust, None if commit_range else repo.branch
        ).covers
        covers |= _outgrown(auditor.snapshot, commits, covers)
    judge = note_judge.NoteJudge(auditor)
    rows = list(_rows(auditor, judge, commits, covers, ACCEPTED if accepted else STARTED))
    if judge.vouched and (approvers or auditor.snapshot.project.policy.approval == "signed"):
        count = counted(len(judge.vouched), "note")
        warnings.append(
            f"only the state, and no signature, vouches for {count} in the words of another version"
        )
    ok = not fault and all(row["covered"] for row in rows)
    _require_depth(repo, commits, ok)
    return {
        "ok": ok,
        "commits": rows,
        "faults": [fault] if fault else [],
        "warnings": warnings,
        "shows": _shows(auditor, rows),
    }


def _commits(auditor: Auditor, commit_range: str | None) -> tuple[list[Commit], list[str]]:
    """List the commits to judge, and warnings about that choice.

    The baseline and the policy excuse commits, so with outside approvers they too need a signature.
    """
    state, project = auditor.snapshot.state, auditor.snapshot.project
    repo, warnings = state.repo, []
    if commit_range is None and not repo.head():
        return [], []
    try:
        tips, excluded = parse_range(repo, commit_range or "HEAD")
    except BadInput:
        _require_depth(repo, [], ok=False)
        raise
    if commit_range and not repo.git("rev-list", "-1", *tips, "--not", *excluded):
        hint = "give a range from the older commit to the newer, such as main..HEAD"
        raise BadInput("empty_range", f"{commit_range} holds no commit", hint=hint)
    if auditor.roots is None or auditor.vouches("projectHash", project.foundation_hash()):
        excluded += baseline(state, tips[0])
    else:
        state.settings["hookDirectories"] = []
        state.settings["openWork"] = []
        warnings.append("no key in the approvers file signed the baseline, so it excuses nothing")
    home = None
    if commit_range is None and project.policy.landing == "forge":
        home = home_tip(state)
    if home and repo.branch != project.policy.base and not repo.is_ancestor(tips[0], home):
        if auditor.roots is None or auditor.vouches("policyHash", project.policy.hash()):
            excluded.append(home)
    return changes.commits(repo, tips, excluded), warnings


def _rule_behind(snapshot: Snapshot, records: list[str]) -> Term | None:
    """Find the standing rule that authorized the Task among the records that cover a commit."""
    for record in map(snapshot.record, records):
        if isinstance(record, Task) and record.authorizations and record.authorizations[-1].rule:
            return standing.term_of(record.authorizations[-1], snapshot)
    return None


def _outgrown(
    snapshot: Snapshot, commits: list[Commit], covers: dict[str, Cover]
) -> dict[str, Cover]:
    """Measure the work under each rule with a limit, and uncover that which exceeds it."""
    by_task: dict[str, list[Commit]] = {}
    for commit in commits:
        for name in covers[commit.id].records:
            by_task.setdefault(name, []).append(commit)
    limited = []
    for name, own in by_task.items():
        term = _rule_behind(snapshot, [name])
        if term and term.rule.max_lines:
            limited.append((term.rule, own))
    if not limited:
        return {}
    state = snapshot.state
    found: dict[str, Cover] = {}
    between = {
        commit.id: commit
        for commit in commits
        if not any(name.startswith(Task.PREFIX) for name in covers[commit.id].records)
    }
    spans = [_with_gaps(own, between) for _, own in limited]
    ranges = [(fork_point(state, span, span[0].id, span[-1].id), span[0].id) for span in spans]
    for (rule, own), lines in zip(limited, sizes.changed_lines(state.repo, ranges), strict=True):
        if how := sizes.excess(rule.name, rule.max_lines, lines):
            cover = covers[own[0].id]
            outside = Cover(UNCOVERED, f"{cover.records[0]}: {how}", cover.records)
            found |= {commit.id: outside for commit in own}
    return found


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


def _rows(
    auditor: Auditor,
    judge: note_judge.NoteJudge,
    commits: list[Commit],
    covers: dict[str, Cover],
    least: int,
) -> Iterator[Json]:
    snapshot = auditor.snapshot
    notes = judge.notes_on(
        snapshot.state.repo.objects.id(layout.NOTES_REF), [commit.id for commit in commits]
    )
    proofs = cache(
        lambda name: [
            approval.proof for approval in consistency.approvals(snapshot.record(name), snapshot)
        ]
    )
    rules = cache(lambda names: _shown_rule(_rule_behind(snapshot, list(names))))
    early = _on_base(
        snapshot.state, [name for name, cover in covers.items() if cover.level == STARTED]
    )
    for commit in commits:
        cover = covers[commit.id]
        covered, reason = cover.level >= least, cover.reason
        if commit.id in early:
            covered, reason = False, f"{reason}, and yet on {snapshot.project.policy.base}"
        if (
            commit.id in notes
            and judge.standing(commit.id, notes[commit.id], cover.records) == note_judge.FORGED
        ):
            covered = False
            reason = (
                f"no record bears out its note, which is forged or edited; besides that, {reason}"
            )
        yield {
            "commit": commit.id,
            "subject": commit.subject,
            "covered": covered,
            "reason": reason,
            "proof": min(
                (proof for name in cover.records for proof in proofs(name)),
                key=PROOFS.index,
                default=None,
            ),
            "records": cover.records,
            "rule": rules(tuple(cover.records)),
        }


def _shown_rule(term: Term | None) -> Json | None:
    if term is None or term.approval is None:
        return None
    return {"name": term.rule.name, "approvedBy": term.approval.actor}


def _on_base(state: State, commits: list[str]) -> set[str]:
    """Those that the local base or the home base has."""
    if not commits:
        return set()
    return set(commits) - state.repo.only_in(
        commits, [state.repo.tip(state.settings["base"]), home_tip(state)]
    )


def _require_depth(repo: Repo, commits: list[Commit], ok: bool) -> None:
    """Refuse an answer that a shallow clone may have made wrong.

    A commit at its edge seems to add every file, and a replay needs the base that was accepted.
    """
    edge = set(local.read(f"{repo.common_dir}/shallow").split())
    if edge and (not ok or any(commit.id in edge for commit in commits)):
        raise Broken(
            "shallow_clone",
            "this clone is shallow, and lacks history that the answer depends on",
            hint="run `git fetch --unshallow`; in CI, set the fetch depth to 0",
        )


def _shows(auditor: Auditor, rows: list[Json]) -> str:
    if auditor.roots is not None:
        return "that keys in the approvers file signed for each covered commit"
    if auditor.snapshot.project.policy.approval == "signed" and all(
        row["proof"] in (None, "signed") for row in rows
    ):
        return (
            "that the approvers whom the state itself lists signed; --approvers FILE checks against"
            " your own list"
        )
    return "that the history is consistent with the records, not who approved them"
