"""The server's `pre-receive`: judges the state, the notes and the commits of a push, where their
author has no say.
"""

from functools import partial

from gitflow_state.audit import verdicts
from gitflow_state.audit.auditor import Auditor
from gitflow_state.audit.note_judge import FORGED, NoteJudge
from gitflow_state.errors import Refusal
from gitflow_state.formats import approvers
from gitflow_state.git.repo import Repo
from gitflow_state.guard.push import Update, judge_push
from gitflow_state.sharing import incoming, leaks
from gitflow_state.sharing.redaction import agreement, contents
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.store.reading import open_state
from gitflow_state.store.snapshot import Snapshot


def judge_receive(repo: Repo, updates: dict[str, Update]) -> None:
    """Raise a `Refusal` unless each ref may move from its old value to its new one."""
    carrier = repo.config("workflow.statebranch")
    state_ref = f"refs/heads/{carrier}" if carrier else layout.STATE_REF
    current = repo.objects.id(state_ref)
    if state_ref in updates:
        current = _judge_state(repo, *updates[state_ref])
    if current is None:
        raise Refusal(
            "not_synced",
            "this server has no workflow state yet",
            hint="run `git workflow sync` first",
        )
    file = repo.config("workflow.approvers")
    auditor = Auditor(
        Snapshot(state := open_state(repo, current)),
        approvers.read_approvers(file) if file else None,
    )
    if why := auditor.project_fault or auditor.settings_fault():
        raise incoming.rejected(why)
    project = auditor.snapshot.project
    bound = {"projectHash": project.foundation_hash(), "policyHash": project.policy.hash()}
    if file and not all(auditor.vouches(key, value) for key, value in bound.items()):
        raise Refusal(
            "policy_unsigned",
            "no key in this server's approvers file has signed the policy",
            hint=(
                "one of those approvers signs the first gate, or a change made with `git workflow"
                " policy set`"
            ),
        )
    for ref, (old, new) in updates.items():
        if ref == layout.NOTES_REF and new:
            _judge_notes(auditor, old, new)
        elif ref != state_ref:
            branch = ref.removeprefix("refs/heads/")
            judge = partial(verdicts.judge, auditor)
            judge_push(state, ref, (old, new), branch, judge, repo.tip(project.policy.base))


def _judge_state(repo: Repo, old: str | None, new: str | None) -> str:
    rewind = Refusal(
        "state_rewind",
        "this would remove history from the workflow state",
        hint="run `git workflow sync`",
    )
    if new is None:
        raise rewind
    bases = [State(repo, old)] if old else []
    with incoming.as_input():
        theirs = State(repo, new)
        if bases and (news := agreement.news_for(bases[0], theirs)):
            agreement.require_proof(bases[0], theirs, news)
            bases = [agreement.Repeated(bases[0], theirs, news).state]
    if bases and not repo.is_ancestor(bases[0].commit, new):
        raise rewind
    if any(theirs.format < base.format for base in bases):
        raise incoming.rejected("its format is older than the one that this server has")
    incoming.examine(theirs, bases, thorough=True)
    if theirs.linked("redacted"):
        known = [base.commit for base in bases]
        leaks.require_not_redacted(theirs, list(contents.pieces(repo, new, known)))
    return new


def _judge_notes(auditor: Auditor, old: str | None, new: str) -> None:
    changed = NoteJudge(auditor).changed(old, new)
    if forged := [commit for commit, _, standing in changed if standing == FORGED]:
        raise Refusal(
            "note_forged",
            "no record bears out the notes on these commits",
            lines=forged[:20],
            hint=(
                "remove each with `git notes --ref=workflow remove COMMIT`, then run `git workflow"
                " doctor --repair`"
            ),
        )
