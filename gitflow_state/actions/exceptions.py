"""`allow`: asks a person to let a change through without a Task."""

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git import changes
from gitflow_state.git.revisions import parse_range
from gitflow_state.model.exception import Edit, Exemption
from gitflow_state.rules import exceptions as rules
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json

MOST_EDITS = 10_000


def allow(ctx: Context, reason: str, commit_range: str | None = None) -> Json:
    """Open a gate over what is staged, or over one commit or a range of commits that exist."""
    repo = ctx.repo
    with ctx.transaction("allow") as tx:
        if commit_range is None:
            commits, head, found = [], repo.head(), [changes.staged(repo)]
            if not found[0]:
                raise Refusal(
                    "nothing_staged", "nothing is staged", hint="stage the fix with `git add`, then ask again"
                )
        else:
            tips, excluded = parse_range(repo, commit_range)
            commits = changes.commits(repo, tips, excluded or repo.git("rev-parse", f"{tips[0]}^@").split())[::-1]
            if not commits:
                raise BadInput("empty_range", f"{commit_range} holds no commit", hint="give a range such as main..HEAD")
            head, found = commits[0].first_parent, [commit.changes for commit in commits]
        edits = [Edit(path=path, old=old, new=new) for one in found for path, (old, new) in one.items()]
        record = ask(tx, reason, head, [commit.id for commit in commits], edits)
    return ctx.outcome(record.id)


def ask(
    tx: Transaction, reason: str, head: str | None, commits: list[str], edits: list[Edit], **more: object
) -> Exemption:
    """A new request replaces an unanswered one for the same paths."""
    if len(edits) > MOST_EDITS:
        raise BadInput("input_too_large", f"an exception holds at most {MOST_EDITS} changes", hint="use a Task")
    paths = {edit.path for edit in edits}
    for earlier in (tx.get(Exemption, name) for name in tx.state.linked("asked", head or "")):
        if (earlier.reason, earlier.commits, earlier.changes) == (reason, commits, edits):
            return earlier
        if any(edit.path in paths for edit in earlier.changes):
            rules.withdraw(earlier)
    return rules.request(reason, head, commits, edits, tx, **more)
