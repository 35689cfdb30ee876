"""Reads a Markdown Plan into the JSON value that `--plan` takes. docs/plans.md has the form."""

import os
import re
from dataclasses import dataclass

from gitflow_state.errors import BadInput
from gitflow_state.formats import front_matter, limits, mentions, outline, sections
from gitflow_state.formats.boundary import Boundary, listed_after_verb
from gitflow_state.formats.outline import Block
from gitflow_state.formats.plan_settings import SETTINGS, Setting
from gitflow_state.formats.plan_steps import PHASE, Phase, Phases, references
from gitflow_state.formats.source import Source, string
from gitflow_state.values import Json

MAIN_KINDS = ("goal", "acceptance", "paths", "steps", "risks", "verify")
_KINDS = (
    *MAIN_KINDS,
    *(setting.key for setting in SETTINGS),
    "scope",
    "forbidden",
    "after",
    "title",
    "priority",
)
_NAMES_ITS_TEST = re.compile(r"(?P<text>.*\S)\s\((?i:test): ?`(?P<test>[^`]+)`\)\.?", re.DOTALL)
PRIORITIES = {
    "critical": 0,
    "urgent": 0,
    "highest": 0,
    "high": 1,
    "medium": 2,
    "normal": 2,
    "low": 3,
    "lowest": 4,
}


@dataclass
class Reading:
    """The Plan's own fields, and its Steps. Neither need be complete."""

    fields: Json
    phases: list[Phase]
    unclear: list[mentions.Unclear]


def priority(text: str) -> int | None:
    word = text.strip(" `*").lower()
    if re.fullmatch(r"p?[0-4]", word):
        return int(word[-1])
    return PRIORITIES.get(word)


def _unwrapped(blocks: list[Block]) -> tuple[str, list[Block]]:
    """Return the title, which is the last top heading above the sections; and the blocks without
    such headings.
    """
    title, found, has_begun = "", [], False
    pending = blocks[::-1]
    while pending:
        block = pending.pop()
        if block.kind != "heading":
            found.append(block)
        elif _wraps_sections(block, has_begun, has_title=bool(title)):
            if not has_begun and (not title or block.depth == 1):
                title = block.text
            pending += block.children[::-1]
        else:
            found.append(block)
            has_begun = True
    return title, found


def _wraps_sections(heading: Block, has_begun: bool, *, has_title: bool) -> bool:
    """Is this heading a title, or a frame around the sections, and no section itself?"""
    inner = [
        one
        for one in heading.children
        if one.kind == "heading" and sections.named(one)[0] in MAIN_KINDS
    ]
    if sections.named(heading)[0] in _KINDS or PHASE.match(heading.text):
        return heading.depth == 1 and len(inner) > 1 and not has_begun
    return len(inner) > 1 or heading.depth == 1 or not (has_begun or has_title)


def understand(source: Source, document: outline.Outline | None = None) -> Reading:
    """Read all that a Markdown file says of a Plan, whether or not that is enough for one."""
    document = document or outline.parse(source.text, source.name)
    heading, blocks = _unwrapped(document.blocks)
    found = sections.sort(blocks, *_KINDS)
    head = front_matter.read(document.front_matter, source.name, "title", "priority")
    title = (
        mentions.paragraph(found["title"]) or mentions.plain(heading) or string(head.get("title"))
    )
    title = title or _first_line(blocks)
    boundary = Boundary()
    boundary.read(found["paths"])
    boundary.read(found["scope"], sentences=False)
    boundary.read(found["forbidden"], "forbids")
    steps = _read_steps(source, found, boundary)
    if steps:
        _fill_in_paths(source, steps, boundary)
    else:
        steps = [Phase(title, 1, id="S1", paths=list(dict.fromkeys(boundary.allowed)))]
    fields = _fields(found, boundary, steps, string(head.get("priority")))
    if title:
        fields["title"] = title
    return Reading(fields, steps, boundary.unclear)


def _first_line(blocks: list[Block]) -> str:
    """Return a plain line at the top, which may serve as the title."""
    if blocks and blocks[0].kind == "text" and not blocks[0].label:
        return blocks[0].text
    return ""


def _read_steps(source: Source, found: sections.Sections, boundary: Boundary) -> list[Phase]:
    """Read the Steps: from headings such as `Phase 1`, or else the Implementation Order; and from
    files beside.
    """
    spelled_out = [
        block for block in found[""] if block.kind == "heading" and PHASE.match(block.text)
    ]
    boundary.read_elsewhere([block for block in found[""] if block not in spelled_out])
    phases = Phases(source, boundary)
    phases.read_order(spelled_out or found["steps"])
    if (
        any(phase.file for phase in phases.all)
        or os.path.basename(source.name).lower() == "plan.md"
    ):
        phases.read_files()
        phases.read_manifests()
    phases.read_arrows([block for block in found["after"] if block.marker != ":"])
    phases.finish()
    return phases.all


def _fill_in_paths(source: Source, steps: list[Phase], boundary: Boundary) -> None:
    """Give each Step without paths those of the Execution Boundary, or else those after its own
    verb.
    """
    shared = list(dict.fromkeys(boundary.allowed))
    lacking = [step for step in steps if not step.paths]
    if sum(map(len, shared)) * len(lacking) > limits.PLAN_BYTES:
        raise limits.too_large(
            f"{source.name} is too large once each Step has the paths of the Execution Boundary"
        )
    for step in lacking:
        if shared:
            step.paths = shared
        elif step.paths is None:
            lines = [step.title, *step.description.split("\n")]
            step.paths = [
                path for line in lines for path in listed_after_verb(line.removeprefix("- "))
            ]


def _fields(
    found: sections.Sections, boundary: Boundary, steps: list[Phase], usual_priority: str
) -> Json:
    """Read the Plan's own fields, other than its title.

    One that the file leaves empty is left out.
    """
    verify, in_words = sections.commands(found["verify"], boundary.unclear)
    remarks = [f"Out of scope: {text}" for text in dict.fromkeys(boundary.remarks)]
    stated = mentions.paragraph(found["priority"]) or usual_priority
    fields = {
        "objective": "\n".join(filter(None, [mentions.paragraph(found["goal"]), *remarks])),
        "acceptance": mentions.texts(found["acceptance"]) + in_words,
        "risks": mentions.texts(found["risks"]),
        "priority": stated if priority(stated) is None else priority(stated),
        "dependsOn": references(
            [block for block in found["after"] if block.marker == ":" or "TASK-" in block.text]
        ),
        "forbidden": boundary.forbidden({path for step in steps for path in step.paths or []}),
        "verify": verify,
        **{setting.key: _value(setting, found[setting.key]) for setting in SETTINGS},
    }
    given = {key: value for key, value in fields.items() if value not in ("", [])}
    # `Depends on: none` says something too
    if any(block.marker == ":" for block in found["after"]):
        given["dependsOn"] = fields["dependsOn"]
    return given


def _value(setting: Setting, blocks: list[Block]) -> str | list[str]:
    if setting.form == "paths":
        return [
            path for block in outline.walk(blocks) for path in mentions.listed_paths(block.text)
        ]
    text = mentions.paragraph(blocks)
    if setting.form == "word":
        return text.strip("`").lower()
    return text


def read(source: Source) -> Json:
    """Read a whole Plan, or say what keeps the file from being one."""
    reading = understand(source)
    _require_complete(source, reading)
    plan = {**reading.fields, "steps": [_step(phase) for phase in reading.phases]}
    if "acceptance" in plan:
        plan["acceptance"] = [_criterion(text) for text in plan["acceptance"]]
    return plan


def _criterion(text: str) -> str | Json:
    if match := _NAMES_ITS_TEST.fullmatch(text):
        return match.groupdict()
    return text


def _require_complete(source: Source, reading: Reading) -> None:
    if unclear := reading.unclear[:10]:
        raise BadInput(
            "invalid_plan",
            f"{source.name} has lines that can be read in two ways:",
            lines=[
                f"line {one.line}, `{one.subject[:80]}`: either {one.one}; or {one.other}"
                for one in unclear
            ],
            hint="write the one that you mean; nothing has changed",
        )
    lacking = [phase for phase in reading.phases if not phase.paths]
    if not lacking:
        return
    if len(reading.phases) == 1 and reading.fields.keys() <= {"title"} and lacking[0].line == 1:
        raise BadInput(
            "invalid_plan",
            f"{source.name} is not a Plan: it is neither JSON, nor Markdown that names paths or"
            " Steps",
            lines=[
                "The headings: Goal, Acceptance Criteria, Execution Boundary,",
                "Implementation Order, Risks, Verify Commands",
            ],
            hint=(
                "`git workflow task new -h` shows a Plan; `git workflow import` reads other tools'"
                " files"
            ),
        )
    raise BadInput(
        "invalid_plan",
        f"{source.name} gives no paths for these Steps:",
        lines=[f"line {phase.line}: {phase.id} {phase.title[:60]}" for phase in lacking[:10]],
        hint=(
            "add `- Paths: src/**` under each, or list paths for all of them under `## Execution"
            " Boundary`"
        ),
    )


def _step(phase: Phase) -> Json:
    step = {
        "id": phase.id,
        "title": phase.title,
        "description": phase.description,
        "paths": phase.paths,
        "checks": phase.checks,
    }
    if phase.after is not None:
        step["dependsOn"] = phase.after
    return step
