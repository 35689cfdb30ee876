"""`verify`: what covers each commit of a range, and with what proof."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from typing import TYPE_CHECKING

from gitflow_state.actions.context import Context
from gitflow_state.audit import note_judge, people, shape, verdicts
from gitflow_state.audit.auditor import Auditor
from gitflow_state.audit.selection import Selection
from gitflow_state.errors import BadInput, Broken
from gitflow_state.formats.approvers import read_approvers
from gitflow_state.git import changes
from gitflow_state.git.batch import read_many
from gitflow_state.git.changes import Commit
from gitflow_state.git.repo import Repo
from gitflow_state.git.revisions import parse_range
from gitflow_state.guard.coverage import ACCEPTED, STARTED, UNCOVERED, Cover
from gitflow_state.state import layout, local
from gitflow_state.state.bases import all_bases, base_tip, baseline, home_tip, is_base
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json, counted, listed

if TYPE_CHECKING:
    from gitflow_state.state.record_types import RecordJson


NOTHING: Json = {
    "ok": True,
    "commits": [],
    "faults": [],
    "warnings": [],
    "hints": [],
    "shows": "nothing, since the base has these commits already",
    "isAudit": False,
}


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
    since: str | None = None,
    until: str | None = None,
    paths: Sequence[str] = (),
    reviewed: bool = False,
) -> Json:
    """Judge a range: by default HEAD back to the baseline, or under `landing: forge` to the home
    base.

    `approvers` is an allowed-signers file from outside the state. With it, only those keys'
    signatures count. `since`, `until` and `paths` choose among the commits, for an audit.
    """
    roots = read_approvers(approvers) if approvers else None
    least = ACCEPTED if accepted or reviewed else STARTED
    result = judge_range(ctx, commit_range, least, roots, Selection(since, until, paths))
    for row in result["commits"] if reviewed else []:
        if row["covered"] and row["records"] and not row["reviewed"]:
            row["fails"], result["ok"] = True, False
            row["reason"] += "; it has no independent review"
    result["isAudit"] |= reviewed
    return result


def judge_range(
    ctx: Context,
    commit_range: str | None,
    least: int,
    roots: list[str] | None,
    selection: Selection,
    onto: str | None = None,
) -> Json:
    """Answer as `verify` does. `onto` is the base to which the commits are to go."""
    state, repo = _Remembering(ctx.state()), ctx.repo
    auditor = Auditor(Snapshot(state), roots)
    fault = auditor.project_fault or auditor.settings_fault()
    commits, warnings = _commits(auditor, commit_range, selection)
    state.read_ahead({name for commit in commits for name in state.linked("commit", commit.id)})
    if fault:
        covers = {commit.id: Cover(UNCOVERED, "the policy is not believed") for commit in commits}
    else:
        branch = None if commit_range else repo.branch
        covers = verdicts.judge(auditor, commits, branch, onto).covers
    arrivals = changes.arrivals(commits)
    judge = note_judge.NoteJudge(auditor)
    rows = list(_rows(auditor, judge, selection.of(commits, arrivals), covers, least))
    for row in rows:
        row["date"] = datetime.fromtimestamp(arrivals[row["commit"]].time).astimezone().isoformat()
    if judge.vouched and (roots or auditor.snapshot.project.policy.approval == "signed"):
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
        "hints": _hints(state, rows),
        "shows": _shows(auditor, rows),
        "isAudit": selection.is_narrow,
    }


def _commits(
    auditor: Auditor, commit_range: str | None, selection: Selection
) -> tuple[list[Commit], list[str]]:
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
    is_policy_vouched = auditor.roots is None or auditor.vouches(
        "policyHash", project.policy.hash()
    )
    if not is_policy_vouched:
        state.settings["baseHistory"] = []
    if auditor.roots is None or auditor.vouches("projectHash", project.foundation_hash()):
        excluded += (before := baseline(state, tips[0]))
        if selection.is_narrow and not commit_range and (count := selection.unjudged(repo, before)):
            warnings.append(f"this leaves out {counted(count, 'commit')} from before `init`")
    else:
        state.settings["hookDirectories"] = []
        state.settings["openWork"] = []
        warnings.append("no key in the approvers file signed the baseline, so it excuses nothing")
    is_whole = commit_range or selection.is_narrow or is_base(state, repo.branch)
    if project.policy.landing == "forge" and not is_whole and is_policy_vouched:
        own = state.branch_entry(repo.branch)
        home = home_tip(state, own.get("baseBranch") if own else None)
        if home and not repo.is_ancestor(tips[0], home):
            excluded.append(home)
    if selection.is_narrow and not commit_range:
        tips_of = {base: base_tip(state, base) for base in all_bases(state)}
        if others := [
            base for base, tip in tips_of.items() if tip and not repo.is_ancestor(tip, tips[0])
        ]:
            warnings.append(f"this is the history of HEAD alone; {listed(others)} may have more")
    commits = changes.commits(repo, tips, excluded)
    selection.require_known_paths(repo, commits, tips[0])
    return commits, warnings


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
    behind = cache(partial(people.behind, snapshot))
    started = [commit.id for commit in commits if covers[commit.id].level == STARTED]
    early = verdicts.on_a_base(snapshot.state, started)
    for commit in commits:
        cover = covers[commit.id]
        covered, reason = cover.level >= least, cover.reason
        if commit.id in early:
            covered, reason = False, f"{reason}, and yet on {_base_with(snapshot.state, commit.id)}"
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
            "records": cover.records,
            "author": f"{commit.author} <{commit.email}>",
            **behind(tuple(cover.records)),
        }


def _base_with(state: State, commit: str) -> str:
    *others, last = all_bases(state)
    for base in others:
        if verdicts.on_a_base(state, [commit], [base]):
            return base
    return last


def _hints(state: State, rows: list[Json]) -> list[str]:
    """Say how commits that no Task has, such as a branch from before `init`, can get one."""
    loose = {row["commit"] for row in rows if not row["covered"] and not row["records"]}
    if not loose:
        return []
    if verdicts.on_a_base(state, loose):
        return [
            "a person can allow commits that are on a base: `git workflow allow --commit RANGE`"
        ]
    return [
        "a branch without a Task, such as one from before `init`, can be adopted. Anyone who has"
        " the tool checks it out, runs `git workflow task new TITLE --adopt`, and follows `git"
        " workflow next`. For a small fix: `git workflow allow --commit RANGE`, then `sync`"
    ]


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
