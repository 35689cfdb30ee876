"""`advance`: carries out what `next` says, for as long as that needs no input."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitflow_state.actions import merge, milestones, refresh, steps
from gitflow_state.actions.context import Context
from gitflow_state.agenda.actions import is_quiet
from gitflow_state.agenda.reading import next_action, next_for
from gitflow_state.errors import Refusal, WorkflowError
from gitflow_state.evidence import words
from gitflow_state.git import changes
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.model.task import Task
from gitflow_state.rules import results
from gitflow_state.state import local
from gitflow_state.state.bases import base_name
from gitflow_state.state.reader import State
from gitflow_state.values import Json, listed, short_id

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer
    from gitflow_state.state.record_types import TaskJson

_MOST_MOVES = 200  # others may keep making work
_NOT_YET = ("no_change", "finding_missing")  # the Step simply goes on
_TAKES_SUMMARY = ("in_progress", "awaiting_review", "awaiting_final_acceptance")


def advance(
    ctx: Context,
    record_id: str | None = None,
    summary: str | None = None,
    seconds: float | None = None,
) -> Json:
    """Complete a Step that has its commits, refresh, review, start the next Step and merge.

    It answers for the record that it began with, and `next` is where it stopped.
    """
    summary = words.summary(summary)
    state = ctx.snapshot().state
    named = state.resolve(record_id) if record_id else None
    own = state.branch_entry(ctx.repo.branch)
    first = named or (own["id"] if own else next_action(state)["id"])
    if first is None:
        nothing = {"id": None, "revision": None, "status": "idle"}
        return {**nothing, "done": [], "cautions": [], "next": next_action(state)}
    ctx.expect(ctx.snapshot().record(first))
    ctx.expected_revision = None
    course = _Course(ctx, first, named, summary, seconds)
    try:
        course.run()
    except WorkflowError as error:
        error.extra = {**error.extra, "done": course.done}
        error.lines += [f"Before that: {line}" for line in course.done]
        raise
    return course.outcome()


class _Course:
    def __init__(
        self,
        ctx: Context,
        first: str,
        named: str | None,
        summary: str | None,
        seconds: float | None,
    ) -> None:
        self._ctx, self._first, self._named = ctx, first, named
        self._summary, self._seconds = summary, seconds
        self._current = first
        self._may_complete = True  # only a Step that ran before this command can have its commits
        self._has_checked = False
        self._warnings: list[str] = []
        self._elsewhere: Json = {}  # the outcome of a start in another worktree
        self.done: list[str] = []

    def run(self) -> None:
        for _ in range(_MOST_MOVES):
            answer = self._answer()
            if answer["action"] not in ("work", "start_step") and self._current == self._first:
                self._keep_summary()
            outcome = self._carry_out(answer)
            if outcome is None:
                break
            self._warnings += outcome["next"]["warnings"]
            if outcome.get("worktree", self._ctx.repo.top) != self._ctx.repo.top:
                self._elsewhere = outcome
                break
        self._keep_summary()

    def outcome(self) -> Json:
        upcoming = self._elsewhere.get("next") or self._answer()
        outcome = self._ctx.outcome(self._first, done=self.done, cautions=[])
        if self._first.startswith(Task.PREFIX) and self._ctx.state().entry(self._first):
            about = steps.about_cautions(self._ctx.state().task(self._first))
            outcome |= about if self._has_checked else {"cautions": about["cautions"]}
        warnings = [*upcoming["warnings"], *self._warnings, *outcome["next"]["warnings"]]
        outcome["next"] = {**upcoming, "warnings": list(dict.fromkeys(warnings))}
        place = {key: self._elsewhere[key] for key in ("branch", "worktree") if self._elsewhere}
        return outcome | place

    def _answer(self) -> Answer:
        """Answer for the record in hand. Once that needs nothing here, turn to other work."""
        state = self._ctx.state()
        answer = next_for(state, self._current, named=self._named is not None)
        if is_quiet(answer):
            other = next_action(state)
            if other["id"] and not is_quiet(other) and self._may_turn_to(state, other["id"]):
                self._keep_summary()
                self._current = other["id"]
                return other
        return answer

    def _may_turn_to(self, state: State, other: str) -> bool:
        """With `--id`, only within a Milestone: from it to a member, or on to the next."""
        if self._named is None:
            return True
        milestone = self._named
        if milestone.startswith(Task.PREFIX):
            milestone = state.task(milestone)["milestoneId"] or ""
        entry = state.entry(other)
        return other == milestone or bool(entry and entry.get("milestoneId") == milestone)

    def _carry_out(self, answer: Answer) -> Json | None:
        """Run the answer's command. None if it needs input, or contacts a remote."""
        ctx, name = self._ctx, answer["id"]
        match (answer["command"] or [])[2:]:
            case ["step", "complete", *_] if name and self._may_complete:
                return self._complete(name)
            case ["step", "start", *options]:
                # A spike needs no commit, so its finding may have come with this very command.
                self._may_complete = bool(
                    self._summary and name and ctx.state().task(name)["isSpike"]
                )
                outcome = steps.start(ctx, name, worktree="--worktree" in options)
                if answer["step"].get("description") == results.CONTENT_CHANGED:
                    self._may_complete = True  # its commits are there already
                return self._told(outcome, f"started Step {answer['step']['id']}")
            case ["refresh", *_]:
                return self._told(refresh.refresh(ctx, name))
            case ["review", "run", *_] if local.configured_runner(ctx.repo, "review-implement"):
                from gitflow_state.actions import review_run  # 30 ms

                outcome = review_run.run(ctx, name)
                return self._told({**outcome, "done": []}, f"reviewed: {outcome['verdict']}")
            case ["task", "merge", *_]:
                return self._merge(name)
            case ["milestone", "validate", *_]:
                outcome = milestones.validate(ctx, name, self._seconds)
                return self._told(outcome, "validated the Milestone")
        return None

    def _told(self, outcome: Json, *deeds: str) -> Json:
        """Add what a command did, under its record's name if that is not the first."""
        lines = [*deeds, *outcome.get("done", [])]
        if outcome["id"] != self._first:
            lines = [f"{short_id(outcome['id'])}: {line}" for line in lines]
        self.done += lines
        return outcome

    def _complete(self, task_id: str) -> Json | None:
        ctx, self._may_complete = self._ctx, False
        task = ctx.state().task(task_id)
        if not _may_be_done(task, ctx.repo.head()):
            if conflicts := changes.unmerged(ctx.repo):
                self.done.append(f"resolve the conflicts in {listed(conflicts)}, and commit")
                return None
            self.done.append("the Step has no commit yet; `step complete` ends one that needs none")
            return None
        if not self._summary and (untouched := _still_to_change(ctx.repo, task)):
            self.done.append(
                f"no commit changes {listed(untouched, 3)} yet; --summary says it is done"
            )
            return None
        summary, self._summary = self._summary, None
        try:
            outcome = steps.complete(ctx, task_id, None, self._seconds, summary)
        except Refusal as refusal:
            if refusal.code in _NOT_YET:
                self._summary = summary
                self.done.append(refusal.message)
                return None
            if refusal.code != "rule_outgrown":
                raise
            self._may_complete = True
            return self._told(refusal.extra, refusal.message)
        self._has_checked = True
        if task["isSpike"]:
            return self._told(outcome, "recorded its finding")
        return self._told(outcome, f"completed Step {outcome['step']}")

    def _merge(self, task_id: str | None) -> Json:
        """Merge. A conflict with the base is work for the next Step, and no failure."""
        try:
            outcome = merge.merge(self._ctx, task_id)
        except Refusal as refusal:
            if refusal.code != "merge_conflict":
                raise
            return self._told(refusal.extra, refusal.message)
        state = self._ctx.state()
        base = base_name(state, state.task(outcome["id"])["baseBranch"])
        return self._told(outcome, f"merged into {base}")

    def _keep_summary(self) -> None:
        """Record a summary for which no Step was completed."""
        summary, self._summary = self._summary, None
        if summary and self._ctx.state().record(self._first)["status"] in _TAKES_SUMMARY:
            with self._ctx.transaction("task summary") as tx:
                results.summarize(self._ctx.task(tx, self._first), summary, tx)


def _still_to_change(repo: Repo, task: TaskJson) -> list[str]:
    """List the paths that were asked for just now, if the work has not touched any of them."""
    added, lease, work, head = task["addedPaths"], task["lease"], task["work"], repo.head()
    if not (added and lease and work and head and lease["head"] == head):
        return []
    changed = changes.between(repo, work["base"], head)
    return [] if any(any_match(added, path) for path in changed) else added


def _may_be_done(task: TaskJson, head: str | None) -> bool:
    """Has a running Step a commit, or need it have none?"""
    step = next(step for step in task["steps"] if step["status"] == "in_progress")
    if head != step["since"] or task["isSpike"]:
        return True
    is_asked_for = step["description"].startswith(("The Result was rejected", "Reopened"))
    return step["repair"] and not is_asked_for and not step["merges"]
