"""Recording a review's verdict."""

from gitflow_state.actions.context import Context
from gitflow_state.errors import Refusal
from gitflow_state.model.review import Independence, Verdict
from gitflow_state.rules import review as rules
from gitflow_state.rules.tasks import require_status
from gitflow_state.values import Json


def submit(
    ctx: Context, verdict: Verdict, summary: str = "", task_id: str | None = None, by_person: bool = False
) -> Json:
    """`by_person` is only for an interface that has seen a person give the verdict."""
    independence: Independence = "person" if by_person else "claimed"
    with ctx.transaction("review submit") as tx:
        task = ctx.task(tx, task_id, "awaiting_review")
        require_status(task, "awaiting_review")
        assert task.branch and task.work
        if ctx.repo.tip(task.branch) != task.work.head:
            raise Refusal(
                "head_moved", f"{task.branch} has moved since its checks ran", hint="run `git workflow refresh` first"
            )
        review = rules.submit(task, verdict, summary, independence, tx)
    return ctx.outcome(task.id, review=review.id, verdict=verdict, independence=independence)
