"""Reads a Markdown Plan into the JSON value that `--plan` takes. docs/plans.md describes the form."""

import os
import re
from dataclasses import dataclass

from gitflow_state.errors import BadInput
from gitflow_state.formats import front_matter, limits, mentions, outline, sections
from gitflow_state.formats.boundary import Boundary, listed_after_verb
from gitflow_state.formats.outline import Block
from gitflow_state.formats.plan_steps import PHASE, Phase, Phases, references
from gitflow_state.formats.source import Source, string
from gitflow_state.values import Json

MAIN_KINDS = ("goal", "acceptance", "paths", "steps", "risks", "verify")
_SETTINGS = ("knowledgeImpact", "knowledgeImpactReason", "graphUse")
_LISTS = ("knowledgeTargets", "repairPaths")
_KINDS = (*MAIN_KINDS, *_SETTINGS, *_LISTS, "scope", "forbidden", "after", "title", "priority")
PRIORITIES = {"critical": 0, "urgent": 0, "highest": 0, "high": 1, "medium": 2, "normal": 2, "low": 3, "lowest": 4}


@dataclass
class Reading:
    """The Plan's own fields, and its Steps. Neither need be complete."""

    fields: Json
    phases: list[Phase]
    unclear: list[mentions.Unclear]


def priority(text: str) -> int | None:
    word = text.strip(" `*").lower()
    return int(word[-1]) if re.fullmatch(r"p?[0-4]", word) else PRIORITIES.get(word)


def _unwrapped(blocks: list[Block]) -> tuple[str, list[Block]]:
    """The title, which is the last top heading above the sections; and the blocks without such headings."""
    title, found, begun = "", [], False
    pending = blocks[::-1]
    while pending:
        block = pending.pop()
        if block.kind != "heading":
            found.append(block)
            continue
        inner = sum(one.kind == "heading" and sections.named(one)[0] in MAIN_KINDS for one in block.children)
        if sections.named(block)[0] in _KINDS or PHASE.match(block.text):
            wraps = block.depth == 1 and inner > 1 and not begun
        else:
            wraps = inner > 1 or block.depth == 1 or not (begun or title)
        if wraps:
            title = title if begun or (title and block.depth > 1) else block.text
            pending += block.children[::-1]
        else:
            found.append(block)
            begun = True
    return title, found


def _listed(blocks: list[Block]) -> list[str]:
    return [path for block in outline.walk(blocks) for path in mentions.listed_paths(block.text)]


def understand(source: Source, document: outline.Outline | None = None) -> Reading:
    document = document or outline.parse(source.text, source.name)
    title, blocks = _unwrapped(document.blocks)
    found = sections.sort(blocks, *_KINDS)
    head = front_matter.read(document.front_matter, source.name, "title", "priority")
    boundary = Boundary()
    boundary.read(found["paths"])
    boundary.read(found["scope"], sentences=False)
    boundary.read(found["forbidden"], "forbids")

    phases = Phases(source, boundary)
    spelled_out = [block for block in found[""] if block.kind == "heading" and PHASE.match(block.text)]
    boundary.read_elsewhere([block for block in found[""] if block not in spelled_out])
    phases.read_order(spelled_out or found["steps"])
    if any(phase.file for phase in phases.all) or os.path.basename(source.name).lower() == "plan.md":
        phases.read_files()
        phases.read_manifests()
    phases.read_arrows([block for block in found["after"] if block.marker != ":"])
    phases.finish()

    first_line = next((block.text for block in blocks[:1] if block.kind == "text" and not block.label), "")
    title = mentions.paragraph(found["title"]) or mentions.plain(title) or string(head.get("title")) or first_line
    steps = phases.all or [Phase(title, 1, id="S1")]
    shared = list(dict.fromkeys(boundary.allowed))
    if sum(map(len, shared)) * sum(not step.paths for step in steps) > limits.PLAN_BYTES:
        raise limits.too_large(f"{source.name} is too large once each Step has the paths of the Execution Boundary")
    for step in steps:
        if not step.paths:
            lines = [step.title, *step.description.split("\n")] if step.paths is None and phases.all else []
            step.paths = shared or [path for line in lines for path in listed_after_verb(line.removeprefix("- "))]

    verify, in_words = sections.commands(found["verify"], boundary.unclear)
    remarks = [f"Out of scope: {text}" for text in dict.fromkeys(boundary.remarks)]
    stated = mentions.paragraph(found["priority"]) or string(head.get("priority"))
    fields = {
        "title": title,
        "objective": "\n".join(filter(None, [mentions.paragraph(found["goal"]), *remarks])),
        "acceptance": mentions.texts(found["acceptance"]) + in_words,
        "risks": mentions.texts(found["risks"]),
        "priority": stated if priority(stated) is None else priority(stated),
        "dependsOn": references([block for block in found["after"] if block.marker == ":" or "TASK-" in block.text]),
        "knowledgeTargets": _listed(found["knowledgeTargets"]),
        "repairPaths": _listed(found["repairPaths"]),
        "forbidden": boundary.forbidden({path for step in steps for path in step.paths or []}),
        "verify": verify,
        **{name: mentions.paragraph(found[name]) for name in _SETTINGS},
    }
    for name in ("knowledgeImpact", "graphUse"):
        fields[name] = str(fields[name]).strip("`").lower()
    said_none = {"dependsOn"} if any(block.marker == ":" for block in found["after"]) else set()
    given = {key: value for key, value in fields.items() if value not in ("", []) or key in said_none}
    return Reading(given, steps, boundary.unclear)


def read(source: Source) -> Json:
    reading = understand(source)
    if unclear := reading.unclear[:10]:
        raise BadInput(
            "invalid_plan",
            f"{source.name} has lines that can be read in two ways:",
            lines=[f"line {one.line}, `{one.subject[:80]}`: either {one.one}; or {one.other}" for one in unclear],
            hint="write the one that you mean; nothing has changed",
        )
    if len(reading.phases) == 1 and reading.fields.keys() <= {"title"} and reading.phases[0].line == 1:
        if not reading.phases[0].paths:
            raise BadInput(
                "invalid_plan",
                f"{source.name} is not a Plan: it is neither JSON, nor Markdown that names paths or Steps",
                lines=["The headings: Goal, Acceptance Criteria, Execution Boundary, Implementation Order, Risks,",
                       "Verify Commands"],
                hint="`git workflow task new -h` shows a Plan; `git workflow import` reads other tools' files",
            )  # fmt: skip
    if lacking := [phase for phase in reading.phases if not phase.paths]:
        raise BadInput(
            "invalid_plan",
            f"{source.name} gives no paths for these Steps:",
            lines=[f"line {phase.line}: {phase.id} {phase.title[:60]}" for phase in lacking[:10]],
            hint="add `- Paths: src/**` under each, or list paths for all of them under `## Execution Boundary`",
        )
    steps = [
        {
            "id": phase.id,
            "title": phase.title,
            "description": phase.description,
            "paths": phase.paths,
            "checks": phase.checks,
            **({} if phase.after is None else {"dependsOn": phase.after}),
        }
        for phase in reading.phases
    ]
    return {**reading.fields, "steps": steps}
