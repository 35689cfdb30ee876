"""Takes in a Plan from a file, which need not say yet what each Step may change."""

from gitflow_state.errors import BadInput, UnclearPattern
from gitflow_state.formats import inputs
from gitflow_state.formats.inputs import Written
from gitflow_state.git.patterns import any_match
from gitflow_state.model.plan import Plan
from gitflow_state.model.task import Task
from gitflow_state.rules import drafts
from gitflow_state.store.transaction import Transaction
from gitflow_state.workspace import byproducts
from gitflow_state.workspace.planning import read_patterns

_SIGNS_OF_PROGRESS = ("[ ]", "status: pending")


def parsed(written: Written) -> tuple[Plan, list[int]]:
    """Return the Plan, and the places of the Steps that lack paths. Those get a stand-in."""
    value = written.plan
    if not written.text or not isinstance(value, dict):
        return Plan.parse(value, "Plan"), []
    lacking = [place for place, step in enumerate(value["steps"]) if not step["paths"]]
    steps = [{**step, "paths": step["paths"] or ["none"]} for step in value["steps"]]
    return Plan.parse({**value, "steps": steps}, "Plan"), lacking


def keep_text(tx: Transaction, task: Task, written: Written) -> None:
    """Keep a file's words with the Task. An export of ours does not replace the original's."""
    if written.is_own and task.plan_text:
        return
    is_ticked_off = any(sign in written.text for sign in _SIGNS_OF_PROGRESS)
    checklist = None
    if is_ticked_off and not written.is_own:
        checklist = inputs.in_repository(tx.repo, [written.file]).get(written.file)
    if checklist and any_match(parsed(written)[0].forbidden, checklist):
        checklist = None
    if checklist:
        byproducts.overlook_checklists(tx.repo, [checklist])
    drafts.keep_text(task, written.text, checklist)


def hold_if_incomplete(
    tx: Transaction, task: Task, written: Written, plan: Plan, lacking: list[int]
) -> bool:
    """Keep a Plan that cannot go to its gate yet in the draft, and say whether that was so."""
    unclear = None if written.is_own else _what_is_unclear(tx, task, plan)
    if not lacking and not unclear:
        return False
    if task.status == "draft" and task.knowledge_map_hash is None:
        drafts.hold(task, plan, lacking, unclear)
        return True
    if not lacking:
        return False
    raise without_paths("the Plan", [(plan.steps[at].id, plan.steps[at].title) for at in lacking])


def _what_is_unclear(tx: Transaction, task: Task, plan: Plan) -> str | None:
    try:
        read_patterns(tx, task, plan)
    except UnclearPattern as error:
        return f"{error.message}; {error.hint}"[:4000]
    return None


def without_paths(what: str, steps: list[tuple[str, str]]) -> BadInput:
    return BadInput(
        "invalid_plan",
        f"{what} does not say what these Steps may change:",
        lines=[f"{name} {title[:70]}" for name, title in steps[:10]],
        hint="add --path GLOB; or in the Plan, `- Paths: src/**` under each",
    )
