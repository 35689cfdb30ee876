"""An LP plan: plan.md, with its phase files and manifests. Each phase is an item."""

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


def headings(document: outline.Outline) -> set[str]:
    """Which of the six headings it has."""
    found = (
        sections.named(block)[0]
        for block in outline.walk(document.blocks)
        if block.kind == "heading"
    )
    return set(found).intersection(plan_reader.MAIN_KINDS)


def read(source: Source, document: outline.Outline) -> Listing:
    if len(source.text) > limits.PLAN_BYTES:
        raise limits.too_large(
            f"{source.name} is larger than the {limits.PLAN_BYTES >> 20} MiB of a Plan"
        )
    reading = plan_reader.understand(source, document)
    plan, listing = reading.fields, Listing("lp")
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
    top.more["targetsMustChange"] = "knowledgeTargets" in plan
    items.add(listing, top)
    previous: list[str] = []
    for phase in reading.phases:
        step = Item(
            phase.id, phase.line, phase.title or top.title, phase.done, text=phase.description
        )
        step.paths, step.checks = phase.paths or [], phase.checks
        step.after = previous if phase.after is None else phase.after
        previous = previous if phase.done else [phase.id]
        items.add(listing, step, top)
    return listing
