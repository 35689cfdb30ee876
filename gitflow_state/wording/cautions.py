"""Cautions: as a person reads them, and what would clear each."""

from __future__ import annotations

from gitflow_state.wording.labels import Field, as_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitflow_state.state.agenda_types import ShownCaution
    from gitflow_state.state.record_types import CautionJson, TaskJson

_TO_CLEAR = {
    "secret": "take it out of every commit with `git rebase` or `--amend`, and have it replaced",
    "tests_weakened": "unless that is meant, restore those tests and make the code pass them",
    "tests_unquestioned": "put right what kept them from running",
    "tests_prove_nothing": "add a test that fails without the change",
    "criterion_unproven": "make that test run and pass, in a check that reports its tests",
    "no_checks": "add one: `git workflow task plan --check COMMAND`",
    "no_tests_ran": "add a test that the check finds, or correct the check",
    "checks_blind": "add a test or a check that runs those files, as they are in this worktree",
    "uncommitted_file": "commit that file, or make the code work without it",
    "disputed": "make the change that was asked for",
    "sensitive_path": "undo that, or ask for it by name: `git workflow task plan --path FILE`",
    "unreadable": "undo that, or split the work",
    "wide_scope": "give the Plan narrower paths",
}


def shown(cautions: list[CautionJson]) -> list[ShownCaution]:
    """Give cautions as every JSON answer has them, with a claim only where there is one."""
    found = []
    for caution in cautions:
        one: ShownCaution = {
            "kind": caution["kind"],
            "why": caution["why"],
            "paths": caution["paths"],
        }
        if caution["claim"]:
            one["claim"] = caution["claim"]
        found.append(one)
    return found


def to_clear(cautions: list[ShownCaution]) -> dict[str, str]:
    """Say for each kind among these how the agent can remove its cause."""
    return {caution["kind"]: _TO_CLEAR[caution["kind"]] for caution in cautions}


def advice(task: TaskJson) -> str:
    mend = "Remove the cause"
    if task["status"] in ("awaiting_review", "awaiting_final_acceptance"):
        mend += " after `git workflow task reopen`"
    return (
        f"A person will see each caution first. {mend}. If it is meant, give your reason in one"
        ' line: `git workflow task explain KIND "REASON"`.'
    )


def caution_fields(cautions: Sequence[CautionJson | ShownCaution]) -> list[Field]:
    fields = []
    for caution in cautions:
        fields.append(("Caution", f"{caution['why']} [{caution['kind']}]"))
        if claim := caution.get("claim"):
            fields.append(("  The agent claims", claim))
    return fields


def caution_lines(cautions: Sequence[CautionJson | ShownCaution]) -> list[str]:
    return as_lines(caution_fields(cautions))
