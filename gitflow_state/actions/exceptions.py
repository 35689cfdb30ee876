"""`allow`: asks a person to let a change through without a Task."""

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git import changes
from gitflow_state.git.changes import Changes, Commit
from gitflow_state.git.repo import Repo
from gitflow_state.git.revisions import parse_range
from gitflow_state.model.exception import Exemption, edits_in
from gitflow_state.rules import exceptions as exception_rules
from gitflow_state.values import Json


def allow(ctx: Context, reason: str, commit_range: str | None = None) -> Json:
    """Open a gate over what is staged, or over one commit or a range of commits that exist."""
    repo = ctx.repo
    with ctx.transaction("allow") as tx:
        if commit_range is None:
            commits, head, changed = [], repo.head(), [_staged(repo)]
        else:
            commits = _commits_in(repo, commit_range)
            head, changed = commits[0].first_parent, [commit.changes for commit in commits]
        unanswered = tx.linked(Exemption, "asked", head or "")
        ids = [commit.id for commit in commits]
        record = exception_rules.request(reason, head, ids, edits_in(changed), unanswered, tx)
    return ctx.outcome(record.id)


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
