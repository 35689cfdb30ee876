"""The tokens that workers have used."""

from __future__ import annotations

from gitflow_state.values import counted
from gitflow_state.wording.labels import Field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import UsageJson


def _total(usage: list[UsageJson]) -> str:
    attempts = sum(one["attempts"] for one in usage)
    unreported = sum(one["unreported"] for one in usage)
    if attempts == unreported:
        return f"none reported, by {counted(attempts, 'worker')}"
    read = sum(one["input"] for one in usage)
    written = sum(one["output"] for one in usage)
    words = f"{read + written:,} ({read:,} in, {written:,} out)"
    words += f" by {counted(attempts - unreported, 'worker')}"
    if cached := sum(one["cached"] for one in usage):
        words += f", and {cached:,} from a cache"
    if unreported:
        words += f"; {unreported} more reported none"
    return words


def total_fields(usage: list[UsageJson], *, has_budget: bool = False) -> list[Field]:
    """Tell the sum. That nothing was reported matters only where a budget relies on it."""
    if any(one["attempts"] > one["unreported"] or has_budget for one in usage):
        return [("Tokens used", _total(usage))]
    return []


def usage_fields(usage: list[UsageJson]) -> list[Field]:
    """Tell the sum, and each worker's part of it."""
    total = total_fields(usage)
    if not total or len(usage) == 1:
        return total
    return total + [(f"  {one['worker']}", _total([one])) for one in usage]
