"""`verify`: what covers each commit of a range."""

from gitflow_state.actions.context import Context
from gitflow_state.actions.revisions import parse_range
from gitflow_state.git import changes
from gitflow_state.guard.commits import home_tip
from gitflow_state.guard.coverage import ACCEPTED, STARTED, Coverage, baseline
from gitflow_state.values import Json, digest


def inconsistency(record: Json) -> str | None:
    """Why a record is not what its approvals bound."""
    if record["kind"] == "exception":
        content = digest([record[key] for key in ("reason", "head", "commits", "changes")])
        sound = record["approval"] and record["approval"]["binds"]["changeHash"] == content
    else:
        sound = record["authorizations"] and record["authorizations"][-1]["binds"]["grantHash"] == digest(
            record["grant"]
        )
        if record["acceptance"]:
            sound = sound and record["acceptance"]["binds"]["resultHash"] == digest(record["result"])
    return None if sound else f"{record['id']} differs from what was approved"


def verify(ctx: Context, commit_range: str | None = None, accepted: bool = False) -> Json:
    """By default, HEAD back to the baseline; under `landing: forge`, back to the home base."""
    state, repo = ctx.state(), ctx.repo
    tips, excluded = parse_range(repo, commit_range or "HEAD") if commit_range or repo.head() else ([], [])
    home = home_tip(state) if state.settings["landing"] == "forge" and commit_range is None else None
    commits = changes.commits(repo, tips, [*excluded, home, *baseline(state, tips[0])]) if tips else []
    covers = Coverage(state, commits, inconsistency, None if commit_range else repo.branch).covers
    least = ACCEPTED if accepted else STARTED
    rows = [
        {
            "commit": commit.id,
            "subject": commit.subject,
            "covered": covers[commit.id].level >= least,
            "reason": covers[commit.id].reason,
            "records": covers[commit.id].records,
        }
        for commit in commits
    ]
    shows = "that the history is consistent with the records, not who approved them"
    return {"ok": all(row["covered"] for row in rows), "commits": rows, "shows": shows}
