"""What the runs on other trees showed about a Task's checks."""

from __future__ import annotations

from gitflow_state.values import counted, listed
from gitflow_state.wording.labels import Field, labelled
from gitflow_state.wording.work import last_checks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import EvidenceJson, QuestioningJson, TaskJson


def questioning_fields(task: TaskJson) -> list[Field]:
    """Tell the questioning of the Task's finished work. Earlier versions did none."""
    evidence = _latest(task)
    if evidence is None:
        return []
    found = evidence["questioning"]
    assert found
    if found["isOff"]:
        return [
            ("Not shown", "whether the checks test this change: the policy is `evidence: checks`")
        ]
    fields = labelled("Tests", _tests(task, found))
    if found["oldTestsHold"]:
        fields.append(("Old tests", "they still pass as the base had them"))
    if found["failsOnOldCode"] and not found["failingNames"]:
        check = _check(task, found["failsOnOldCode"])
        fields.append(("Reach", f"{check} fails without this change, as it should"))
    if found["failsWithoutSource"]:
        check = _check(task, found["failsWithoutSource"])
        fields.append(
            ("Reach", f"{check} uses the changed files, but is not shown to notice this change")
        )
    if found["flaky"]:
        flaky = listed(found["flaky"], 3)
        fields.append(("Flaky", f"{flaky} failed once with the base's tests, and then passed"))
    if fields and task["work"] and task["work"]["tree"] != evidence["tree"]:
        fields.append(("Questioned", "before the base moved; the checks have run again since"))
    return fields + labelled("Not shown", found["notShown"])


def _check(task: TaskJson, command: str) -> str:
    return f"`{command}`" if len(last_checks(task)) > 1 else "the check"


def _latest(task: TaskJson) -> EvidenceJson | None:
    """Find the evidence that was questioned last, if no Step is left."""
    evidence = [step["evidence"] for step in task["steps"] if step["evidence"]]
    if not evidence or len(evidence) < len(task["steps"]):
        return None
    questioned = [one for one in evidence + task["rechecks"] if one["questioning"]]
    return max(reversed(questioned), key=lambda one: one["recordedAt"], default=None)


def _tests(task: TaskJson, found: QuestioningJson) -> str:
    """Count the tests, such as: 214 passed; 3 are new and fail without this change."""
    tallies = [run["tests"] for run in last_checks(task) if run["tests"]]
    if not tallies:
        return ""
    text = f"{sum(tally['passed'] for tally in tallies)} passed"
    if skipped := sum(tally["skipped"] for tally in tallies):
        text += f", {skipped} skipped"
    if found["newTestsSkipped"]:
        text += f" ({found['newTestsSkipped']} of them new)"
    new, failing, other = found["newTests"], found["newTestsFailing"], found["otherTestsFailing"]
    if new:
        text += f"; {new} {'is' if new == 1 else 'are'} new"
        if found["mayBeRenamed"]:
            text += " or renamed"
    if failing == new and new:
        text += f" and {_fail(new)} without this change"
    elif failing:
        text += f", of which {failing} {_fail(failing)} without this change"
    if unloaded := found["newTestsUnloaded"]:
        text += f", {unloaded} by not loading"
    if other:
        text += f"; {counted(other, 'other test' if new else 'test')} {_fail(other)} without"
        text += " it" if failing else " this change"
    if names := found["failingNames"][:3]:
        more = ", ..." if found["failingNames"][3:] else ""
        text += f" ({', '.join(names)}{more})"
    return text


def _fail(number: int) -> str:
    return "fails" if number == 1 else "fail"
