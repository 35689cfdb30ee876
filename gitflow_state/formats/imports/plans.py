"""A plan in Markdown, with its phase files and manifests. Each Step is an item."""

from gitflow_state.formats import limits, outline, plan_reader, sections
from gitflow_state.formats.imports import items
from gitflow_state.formats.imports.items import Item, Listing
from gitflow_state.formats.source import Source

_SAME_NAME = (
    "risks",
    "forbidden",
    "verify",
    "knowledgeImpact",
    "knowledgeImpactReason",
    "knowledgeTargets",
    "graphUse",
)


def has_sections(document: outline.Outline) -> bool:
    """Does it say what a plan says beside its list of work: its goal, files, criteria or risks?"""
    marks = set(plan_reader.MAIN_KINDS) - {"steps"}
    labelled = (block for block in outline.walk(document.blocks) if block.kind != "item")
    has_todos = "\ntodos:" in document.front_matter
    return has_todos or any(sections.named(block)[0] in marks for block in labelled)


def read(source: Source, document: outline.Outline) -> Listing | None:
    """Return None for a file in which no work is found."""
    if len(source.text) > limits.PLAN_BYTES:
        raise limits.too_large(
            f"{source.name} is larger than the {limits.PLAN_BYTES >> 20} MiB of a Plan"
        )
    reading = plan_reader.understand(source, document)
    if not reading.has_steps and not has_sections(document):
        return None
    plan, listing = reading.fields, Listing("lp" if reading.is_own else "plan")
    if reading.is_own:
        listing.warnings += [
            (one.line, f"`{one.subject[:80]}` is unclear there, and left out")
            for one in reading.unclear
        ]
    top = Item(
        "plan", 1, plan.get("title", source.name), counted=False, text=plan.get("objective", "")
    )
    top.acceptance, top.after = plan.get("acceptance", []), plan.get("dependsOn", [])
    top.priority = str(plan.get("priority", ""))
    top.more = {name: plan[name] for name in _SAME_NAME if name in plan}
    top.more |= {"targetsMustChange": "knowledgeTargets" in plan, "planText": reading.text}
    items.add(listing, top)
    previous: list[str] = []
    for phase in reading.phases:
        step = Item(
            phase.id, phase.line, phase.title or top.title, phase.done, text=phase.description
        )
        step.paths, step.checks = phase.paths or reading.shared, phase.checks
        step.after = previous if phase.after is None else phase.after
        previous = previous if phase.done else [phase.id]
        items.add(listing, step, top)
    return listing
