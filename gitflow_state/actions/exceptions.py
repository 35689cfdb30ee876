"""`allow`: asks a person to let a change through without a Task."""

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git import changes
from gitflow_state.git.changes import Changes, Commit
from gitflow_state.git.repo import Repo
from gitflow_state.git.revisions import parse_range
from gitflow_state.model.exception import Exemption, edits_in
from gitflow_state.rules import exceptions as exception_rules
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json

_NO_REASON = "A change by hand"


def allow(ctx: Context, reason: str | None = None, commit_range: str | None = None) -> Json:
    """Open a gate over what is staged, or over one commit or a range of commits that exist."""
    repo = ctx.repo
    with ctx.transaction("allow") as tx:
        if commit_range is None:
            record = _request(tx, reason, repo.head(), [], [_staged(repo)])
        else:
            commits = _commits_in(repo, commit_range)
            ids, changed = [one.id for one in commits], [one.changes for one in commits]
            authors = changes.authors_of(commits)
            record = _request(tx, reason, commits[0].first_parent, ids, changed, authors)
    return ctx.outcome(record.id)


def open_gate(ctx: Context, reason: str | None, changed: list[Changes]) -> str:
    """Open a gate over the changes of a commit that is being made. Return its code."""
    with ctx.transaction("allow") as tx:
        record = _request(tx, reason, ctx.repo.head(), [], changed)
    question = record.question()
    assert question
    return question.code()


def _request(
    tx: Transaction,
    reason: str | None,
    head: str | None,
    commits: list[str],
    changed: list[Changes],
    authors: list[str] | None = None,
) -> Exemption:
    unanswered = tx.linked(Exemption, "asked", head or "")
    edits = edits_in(changed)
    authors = authors or [tx.actor, *filter(None, [tx.repo.config("user.email")])]
    return exception_rules.request(
        reason or _NO_REASON, head, commits, edits, unanswered, tx, authors=authors
    )


def _staged(repo: Repo) -> Changes:
    if staged := changes.staged(repo):
        return staged
    raise Refusal(
        "nothing_staged", "nothing is staged", hint="stage the fix with `git add`, then ask again"
    )


def _commits_in(repo: Repo, commit_range: str) -> list[Commit]:
    """List a range's commits, oldest first. One revision means that commit alone."""
    tips, excluded = parse_range(repo, commit_range)
    if commits := changes.commits(repo, tips, excluded or changes.parents(repo, tips[0])):
        return commits[::-1]
    raise BadInput(
        "empty_range", f"{commit_range} holds no commit", hint="give a range such as main..HEAD"
    )
