"""Counts the tokens of a Task's workers against its budget."""

from gitflow_state.model.project import Policy
from gitflow_state.model.task import Task
from gitflow_state.model.tokens import Tokens, Usage


def add(usage: list[Usage], worker: str, tokens: Tokens | None) -> list[Usage]:
    """Return the sums with one more attempt of a worker."""
    sums = {one.worker: one.model_copy() for one in usage}
    own = sums.setdefault(worker, Usage(worker=worker))
    own.attempts += 1
    if tokens is None:
        own.unreported += 1
    else:
        own.input += tokens.input
        own.cached += tokens.cached
        own.output += tokens.output
    return list(sums.values())


def limit(task: Task, policy: Policy) -> int | None:
    """Return the Plan's budget, or else the policy's. A draft's Plan cannot raise that."""
    budgets = [budget for budget in (task.token_budget, policy.token_budget) if budget]
    if not budgets:
        return None
    return min(budgets) if task.status == "draft" else budgets[0]


def _used(task: Task) -> int:
    return sum(one.input + one.output for one in task.usage)


def exhaustion(task: Task, policy: Policy) -> str | None:
    """Say that the budget is spent, if it is."""
    budget, used = limit(task, policy), _used(task) - task.budget_start
    if budget is None or used < budget:
        return None
    return f"The budget of {budget:,} tokens is spent: {used:,} were used"


def renew(task: Task, policy: Policy) -> None:
    """Begin a budget that is spent anew. Only a person's yes leads here."""
    if exhaustion(task, policy):
        task.budget_start = _used(task)
