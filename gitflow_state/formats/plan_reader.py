"""Reads a Markdown plan into the JSON value that `--plan` takes. docs/plans.md has the form.

A plan with an Execution Boundary is in our own form, and what is unclear in it is refused. Any
other is read for what it surely says.
"""

import os
import re
from dataclasses import dataclass
from itertools import pairwise

from gitflow_state.errors import BadInput
from gitflow_state.formats import (
    file_lists,
    front_matter,
    limits,
    mentions,
    outline,
    sections,
    step_lists,
)
from gitflow_state.formats.outline import TAG, Block
from gitflow_state.formats.phase_files import PhaseFiles
from gitflow_state.formats.plan_settings import SETTINGS, Setting
from gitflow_state.formats.plan_steps import Phase, Phases, references
from gitflow_state.formats.source import Source, string
from gitflow_state.values import Json

MAIN_KINDS = ("goal", "acceptance", "paths", "steps", "risks", "verify", "trial")
_KINDS = (
    *MAIN_KINDS,
    *(setting.key for setting in SETTINGS),
    "summary",
    "context",
    "scope",
    "forbidden",
    "after",
    "title",
    "priority",
)
_NAMES_ITS_TEST = re.compile(r"(?P<text>.*\S)\s\((?i:test): ?`(?P<test>[^`]+)`\)\.?", re.DOTALL)
_TASK_ID = re.compile(r"(?i)TASK-[0-9A-Z]{26}|(?=.*\d)[0-9A-Z]{8}")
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
    """The Plan's own fields, and its Steps. Neither need be complete.

    `shared` are the paths that it lists for each Step that has none of its own.
    """

    fields: Json
    phases: list[Phase]
    shared: list[str]
    unclear: list[mentions.Unclear]
    is_own: bool
    has_steps: bool
    text: str  # with that of its phase files


def priority(text: str) -> int | None:
    word = text.strip(" `*").lower().removeprefix("p")
    if word in ("0", "1", "2", "3", "4"):
        return int(word)
    return PRIORITIES.get(word)


def _unwrapped(blocks: list[Block], title: str) -> tuple[str, list[Block]]:
    """Return the title, which is the last top heading above the sections; and the blocks without
    such headings. `title` is that of the front matter.
    """
    found, has_begun = [], False
    pending = blocks[::-1]
    while pending:
        block = pending.pop()
        if block.kind != "heading" or block.marker == TAG:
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
    if sections.named(heading)[0] in _KINDS:
        is_frame = len(inner) > 1 or sections.named(heading)[0] == "steps"
        return heading.depth == 1 and is_frame and not has_begun
    return len(inner) > 1 or heading.depth == 1 or not (has_begun or has_title)


def is_own_form(document: outline.Outline) -> bool:
    labels = (block.label for block in outline.walk(document.blocks))
    return any(label and sections.is_boundary(label[0]) for label in labels)


def understand(source: Source, document: outline.Outline | None = None) -> Reading:
    """Read all that a Markdown file says of a Plan, whether or not that is enough for one."""
    document = document or outline.parse(source.text, source.name)
    is_own = is_own_form(document)
    head = _front_matter(document, source.name, is_own=is_own)
    listed = step_lists.of_own_form(document.blocks) if is_own else step_lists.find(document.blocks)
    named = string(head.get("title") or head.get("name"))
    heading, blocks = _unwrapped(outline.without(document.blocks, listed), named)
    found = sections.sort(blocks, *_KINDS)
    phases = Phases(source.name, is_own=is_own)
    shared = _read_lists(found, blocks, phases) + head.get("files_modified", [])
    if todos := _todos(head):
        shared += file_lists.within(listed)
    phases.read(todos or listed)
    files = PhaseFiles(source, phases)
    if any(phase.file for phase in phases.all) or _is_a_folder_s(source):
        files.read()
    phases.read_arrows([block for block in found["after"] if block.marker != ":"])
    phases.finish()

    fields = _fields(found, phases, string(head.get("priority")), shared)
    title = mentions.paragraph(found["title"]) or mentions.plain(heading)
    objective = _objective(found, phases, string(head.get("overview")), title)
    title = title or _first_line(blocks) or objective.partition("\n")[0][:200]
    fields |= {key: text for key, text in (("title", title), ("objective", objective)) if text}
    steps = phases.all or [Phase(title, 1, id="S1")]
    if not is_own and not phases.all:
        shared += file_lists.within(found["work"] + found["steps"] + found[""])
    shared = list(dict.fromkeys(shared + phases.boundary.allowed))
    _require_small(source, steps, shared)
    text = "\n\n".join([source.text, *files.texts])
    return Reading(fields, steps, shared, phases.boundary.unclear, is_own, bool(phases.all), text)


def _front_matter(document: outline.Outline, name: str, *, is_own: bool) -> dict[str, list[str]]:
    """Read it key by key. In another tool's plan, a value that is no YAML costs only itself."""
    found: dict[str, list[str]] = {}
    for key in ("title", "priority", "name", "overview", "todos", "files_modified"):
        try:
            found |= front_matter.read(document.front_matter, name, key)
        except BadInput as error:
            if is_own or error.code != "invalid_yaml":
                raise
    found["files_modified"] = list(filter(file_lists.is_usable, found.get("files_modified", [])))
    return found


def _todos(head: dict[str, list[str]]) -> list[Block]:
    """Return the `todos` of the front matter as items, each with its box."""
    words = head.get("todos", [])
    pairs = list(pairwise(words))
    texts = [" ".join(value.split()) for key, value in pairs if key == "content"]
    done = [value == "completed" for key, value in pairs if key == "status"]
    if len(done) != len(texts):
        done = [False] * len(texts)
    boxes = ["[x]" if is_done else "[ ]" for is_done in done]
    return [Block("item", f"{box} {text}", 1) for box, text in zip(boxes, texts, strict=True)]


def _is_a_folder_s(source: Source) -> bool:
    return os.path.basename(source.name).lower() == "plan.md"


def _first_line(blocks: list[Block]) -> str:
    """Return a plain line at the top, which may serve as the title."""
    if blocks and blocks[0].kind == "text" and not blocks[0].label:
        return blocks[0].text[:200]
    return ""


def _read_lists(found: sections.Sections, blocks: list[Block], phases: Phases) -> list[str]:
    """Return the paths that are listed for all Steps, and note those that are kept out."""
    shared = phases.paths_under(found["paths"], found["scope"])
    if not phases.is_own:
        shared += file_lists.of_plan(blocks)
    phases.boundary.forbid(found["forbidden"])
    phases.boundary.read_elsewhere(found[""])
    return shared


def _require_small(source: Source, steps: list[Phase], shared: list[str]) -> None:
    if sum(map(len, shared)) * sum(not step.paths for step in steps) > limits.PLAN_BYTES:
        raise limits.too_large(
            f"{source.name} is too large once each Step has the paths that are listed for all"
        )


def _objective(found: sections.Sections, phases: Phases, overview: str, title: str) -> str:
    """Return the goal, or what else sums the plan up, and what is out of scope in words."""
    opening = [block for block in found[""] if block.kind == "text" and not block.label]
    opening = [block for block in opening if not block.text.startswith((">", "<"))]
    said = (
        mentions.paragraph(found["goal"])
        or overview
        or mentions.paragraph(found["summary"])
        or mentions.paragraph(opening if title else opening[1:])
        or mentions.paragraph([block for block in found["context"] if block.kind == "text"][:1])
    )
    remarks = [f"Out of scope: {text}" for text in dict.fromkeys(phases.boundary.remarks)]
    if remarks and not said:  # alone, they would read as the goal
        said = title
    return phases.fitted("\n".join(filter(None, [said, *remarks])))


def _fields(
    found: sections.Sections, phases: Phases, usual_priority: str, shared: list[str]
) -> Json:
    """Read the Plan's own fields, other than its title and its objective.

    One that the file leaves empty is left out.
    """
    verify, in_words = phases.commands(found["verify"], found["trial"])
    stated = mentions.paragraph(found["priority"]) or usual_priority
    after = references(
        [block for block in found["after"] if block.marker == ":" or "TASK-" in block.text]
    )
    allowed = {*shared, *(path for step in phases.all for path in step.paths)}
    forbidden = phases.boundary.forbidden(allowed)
    rank: int | str | None = priority(stated)
    if phases.is_own:
        rank = stated if rank is None else rank
    else:
        after = list(filter(_TASK_ID.fullmatch, after))
        forbidden = file_lists.kept_out(phases.boundary.forbidden_to_all, forbidden, allowed)
    fields = {
        "acceptance": mentions.texts(found["acceptance"]) + in_words,
        "risks": mentions.texts(found["risks"]),
        "priority": rank,
        "dependsOn": after,
        "forbidden": forbidden,
        "verify": verify,
        **{setting.key: _value(setting, found[setting.key]) for setting in SETTINGS},
    }
    given = {key: value for key, value in fields.items() if value not in ("", [], None)}
    # `Depends on: none` says something too
    if any(block.marker == ":" for block in found["after"]):
        given["dependsOn"] = after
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


def as_plan(source: Source, reading: Reading, paths: list[str]) -> Json:
    """Return the Plan, whose Steps may lack paths. Those that name none also get `paths`."""
    _require_clear(source, reading)
    shared = list(dict.fromkeys(reading.shared + paths))
    plan = {**reading.fields, "steps": [_step(phase, shared) for phase in reading.phases]}
    if "acceptance" in plan:
        plan["acceptance"] = [_criterion(text) for text in plan["acceptance"]]
    return plan


def _criterion(text: str) -> str | Json:
    if match := _NAMES_ITS_TEST.fullmatch(text):
        return match.groupdict()
    return text


def _require_clear(source: Source, reading: Reading) -> None:
    if reading.is_own and (unclear := reading.unclear[:10]):
        raise BadInput(
            "invalid_plan",
            f"{source.name} has lines that can be read in two ways:",
            lines=[
                f"line {one.line}, `{one.subject[:80]}`: either {one.one}; or {one.other}"
                for one in unclear
            ],
            hint="write the one that you mean; nothing has changed",
        )
    has_heading = source.text.lstrip().startswith("#") or "\n#" in source.text
    says_something = has_heading or reading.has_steps or reading.shared
    if not says_something or ("title" not in reading.fields and not reading.has_steps):
        raise BadInput(
            "invalid_plan",
            f"{source.name} is not a Plan: it is neither JSON, nor Markdown with a title or Steps",
            lines=[
                "The headings: Goal, Acceptance Criteria, Execution Boundary,",
                "Implementation Order, Risks, Verify Commands",
            ],
            hint=(
                "`git workflow task new -h` shows a Plan; `git workflow import` reads other tools'"
                " files"
            ),
        )


def _step(phase: Phase, shared: list[str]) -> Json:
    step = {
        "id": phase.id,
        "title": phase.title,
        "description": phase.description,
        "paths": phase.paths or shared,
        "checks": phase.checks,
    }
    if phase.after is not None:
        step["dependsOn"] = phase.after
    return step
