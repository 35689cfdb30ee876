"""`why`: the Task or the exception behind a commit or a line, judged as `verify` judges it."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from gitflow_state.actions.context import Context
from gitflow_state.audit import verdicts
from gitflow_state.audit.auditor import Auditor
from gitflow_state.errors import BadInput, Broken
from gitflow_state.git import changes
from gitflow_state.git.changes import Commit
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.guard.coverage import ACCEPTED, STARTED, UNATTENDED, UNCOVERED, Cover
from gitflow_state.guard.landings import found_in
from gitflow_state.state import reports
from gitflow_state.state.bases import all_bases, base_tip, baseline, home_tip
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json
from gitflow_state.wording.cautions import shown
from gitflow_state.wording.questioning import questioning_fields
from gitflow_state.wording.records import objective
from gitflow_state.wording.work import last_checks

if TYPE_CHECKING:
    from gitflow_state.state.record_types import StepJson, TaskJson


_AROUND = 250  # commits on each side in which a rebased run is looked for
_HINT = "give a commit, such as HEAD~2, or a line of a tracked file, such as src/app.py:40"
_EXCEPTION_KEYS = ("id", "reason", "approval", "review")
_TASK_KEYS = (
    "id",
    "title",
    "status",
    "milestoneId",
    "authorizations",
    "history",
    "review",
    "acceptance",
    "landing",
    "reverts",
    "revertId",
    "isReverted",
    "backports",
    "baseBranch",
)


def _tracked(repo: Repo, name: str) -> str | None:
    """The path at HEAD that a name means: seen from the current folder, else from the top."""
    folder, file = os.path.split(os.path.abspath(name))
    from_here = os.path.relpath(os.path.join(os.path.realpath(folder), file), repo.directory)
    paths = [
        path for path in (from_here, os.path.normpath(name)) if not path.startswith(("../", "/"))
    ]
    return next(
        (path for path, blob in repo.objects.blobs(repo.head(), paths).items() if blob), None
    )


def _blame(repo: Repo, path: str, number: int) -> tuple[str | None, Json]:
    """The commit that last changed a line, None if it is not committed yet, and the line."""
    if repo.top and os.path.lexists(os.path.join(repo.top, path)):
        at_head = []
    else:
        at_head = ["HEAD"]
    result = repo.run(
        "blame",
        "--porcelain",
        "--no-ignore-revs-file",
        f"-L{number},{number}",
        *at_head,
        "--",
        path,
    )
    if not result.ok:
        raise BadInput("unknown_line", result.complaint.removeprefix("fatal: "), hint=_HINT)
    commit, text = result.text.split(" ", 1)[0], result.text.partition("\n\t")[2].removesuffix("\r")
    return commit if commit.strip("0") else None, {"path": path, "number": number, "text": text}


def _locate(repo: Repo, target: str) -> tuple[str | None, str | None, Json | None]:
    """The commit, the path and the line that a person means. A bare file means its last change."""
    match = re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?:?", target, re.DOTALL)
    if match and (path := _tracked(repo, match[1])):
        commit, line = _blame(repo, path, int(match[2]))
        return commit, path, line
    if (named := repo.objects.id(target)) and (commit := repo.objects.id(named + "^{commit}")):
        return commit, None, None
    if target and (path := _tracked(repo, target)):
        return repo.git("--literal-pathspecs", "rev-list", "-1", "HEAD", "--", path), path, None
    raise BadInput(
        "unknown_revision", f"'{target}' is neither a commit nor a tracked file", hint=_HINT
    )


def _cover(auditor: Auditor, commit: Commit, start: list[str]) -> Cover:
    """Judge the commit with its Task's last commit, or failing that, with its neighbours."""
    if fault := auditor.project_fault or auditor.settings_fault():
        return Cover(UNCOVERED, f"the policy is not believed ({fault})")
    state, repo = auditor.snapshot.state, auditor.snapshot.state.repo
    linked = map(state.task, state.tasks_with(commit.id))
    last = [task["result"]["head"] for task in linked if task["result"]]
    heads = [head for head in last if repo.objects.id(head) and repo.is_ancestor(commit.id, head)]

    def judged(tips: list[str], excluded: list[str | None]) -> Cover:
        commits = changes.commits(repo, [commit.id, *tips], [*excluded, *start])
        return verdicts.judge(auditor, commits).covers[commit.id]

    if (cover := judged(heads, [*commit.parents])).level >= UNATTENDED:
        return cover
    bases = [find(state, base) for base in all_bases(state) for find in (base_tip, home_tip)]
    tips = filter(None, (repo.head(), *bases))
    later = repo.git("rev-list", "--ancestry-path", "--topo-order", *tips, f"^{commit.id}").split()
    return judged([*heads, *later[-_AROUND:]], [repo.objects.id(f"{commit.id}~{_AROUND}")])


def _merged_task(auditor: Auditor, commit: Commit, start: list[str]) -> list[str]:
    """The Task that a clean merge brings in, if it is one Task."""
    state = auditor.snapshot.state
    side = changes.commits(state.repo, commit.parents[1:], [commit.parents[0], *start])
    brought = list(found_in(state, side, auditor.distrust))
    landed_here = [name for name in brought if name in state.linked("commit", commit.id)]
    return landed_here[:1] or (brought if len(brought) == 1 else [])


def _story(task: TaskJson, commit: Commit, path: str | None) -> Json:
    steps = _steps_behind(task, commit, path)
    return {
        **{key: value for key, value in task.items() if key in _TASK_KEYS},
        "objective": objective(task),
        "steps": [
            {"id": step["id"], "title": step["title"], "paths": step["paths"]} for step in steps
        ],
        "checks": last_checks(task),
        "cautions": shown(task["cautions"]),
        "questioning": [{"label": label, "text": text} for label, text in questioning_fields(task)],
    }


def _steps_behind(task: TaskJson, commit: Commit, path: str | None) -> list[StepJson]:
    """List the Steps that made the commit; after a squash, those whose paths it changed."""
    started = [step for step in task["steps"] if step["since"]]
    exact = [
        step for step in started if step["evidence"] and commit.id in step["evidence"]["commits"]
    ]
    paths = [path] if path and path in commit.changes else list(commit.changes)
    fitting = [step for step in started if any(any_match(step["paths"], name) for name in paths)]
    running = [step for step in fitting if not step["evidence"]]
    return exact or running or fitting or started


def why(ctx: Context, target: str = "HEAD") -> Json:
    """Explain a commit, `FILE:LINE` or a file.

    A record that `verify` would not believe explains nothing.
    """
    state, repo = ctx.state(), ctx.repo
    commit_id, path, line = _locate(repo, target)
    answer: Json = {
        "commit": commit_id,
        "line": line,
        "task": None,
        "exceptions": [],
        "rewritten": False,
    }
    if commit_id is None:
        return {**answer, "covered": False, "reason": "the line is not committed yet"}
    described = repo.git(
        "rev-list", "-1", "--no-commit-header", "--format=%an%x00%as%x00%s", commit_id
    )
    answer |= dict(zip(("author", "date", "subject"), described.split("\0"), strict=False))
    start = baseline(state, commit_id)
    found = changes.commits(repo, [commit_id], [*changes.parents(repo, commit_id), *start])
    if not found:
        return {
            **answer,
            "covered": True,
            "reason": "the commit is from before `git workflow init`",
        }
    commit, auditor = found[0], Auditor(Snapshot(state))
    if not commit.parents and repo.git("rev-parse", "--is-shallow-repository") == "true":
        raise Broken(
            "shallow_clone",
            "this clone's history ends at that commit",
            hint="run `git fetch --unshallow`",
        )
    cover = _cover(auditor, commit, start)
    names = cover.records if cover.level != UNCOVERED else []
    if not names and commit.is_clean_merge and cover.level != UNCOVERED:
        names = _merged_task(auditor, commit, start)
    for record in map(state.record, names):
        if record["kind"] == "exception":
            answer["exceptions"].append(
                {key: value for key, value in record.items() if key in _EXCEPTION_KEYS}
            )
        elif record["kind"] == "task":
            answer["task"] = reports.revealed(repo, _story(record, commit, path))
            if (
                record["result"]
                and cover.level in (UNATTENDED, ACCEPTED)
                and not commit.is_clean_merge
            ):
                answer["rewritten"] = commit.id not in record["result"]["commits"]
    return {**answer, "covered": cover.level >= STARTED, "reason": cover.reason}
