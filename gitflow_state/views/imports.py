"""What an import found and did, for people."""

from gitflow_state.formats.imports import NAMES
from gitflow_state.values import Json, counted, inert, short_id
from gitflow_state.views.wrapping import unwrapped

_MOST = 20


def _some(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST:
        return lines
    return [*lines[:_MOST], f"  and {len(lines) - _MOST} more; --json lists all"]


def _draft(draft: Json) -> str:
    facts = [counted(draft["steps"], "Step")]
    if not draft["hasPaths"]:
        facts.append("needs paths")
    if not draft["new"]:
        facts.append("updated")
    start = f"  {short_id(draft['id'])}  " if draft["id"] else "  "
    end = f" ({', '.join(facts)})"
    title, room = inert(draft["title"]), 80 - len(start) - len(end)
    if len(title) > room:
        title = title[: room - 3] + "..."
    return start + title + end


def _section(heading: str, lines: list[str]) -> list[str]:
    if not lines:
        return []
    return ["", heading, *_some(lines)]


def _remark(remark: Json, result: Json) -> str:
    if len(result["files"]) > 1:
        return f"  {remark['file']}:{remark['line']}: {remark['reason']}"
    return f"  line {remark['line']}: {remark['reason']}"


def import_text(result: Json) -> str:
    drafts, skipped = result["drafts"], result["skipped"]
    verb = "to import" if result["dryRun"] else "imported"
    lines = _some(
        [
            f"{one['file']}: {NAMES[one['format']]}, {counted(one['found'], 'item')}"
            for one in result["files"]
        ]
    )
    lines.append(
        f"{result['found']} found: {result['imported']} {verb}, {result['done']} done,"
        f" {len(skipped)} skipped"
    )
    lines += _section(f"{counted(len(drafts), 'draft')}:", [_draft(draft) for draft in drafts])
    lines += _section("Not read:", [f"  {one['reason']}" for one in result["unread"]])
    lines += _section("Skipped:", [_remark(remark, result) for remark in skipped])
    lines += _section("Warnings:", [_remark(remark, result) for remark in result["warnings"]])
    if result["dryRun"]:
        lines += ["", "This was a dry run: nothing has changed."]
    elif drafts:
        command = f"git workflow task plan --id {short_id(drafts[0]['id'])}"
        lines += ["", "Nothing is authorized yet. To ask for that, for the first draft:"]
        lines.append(f"  {command}" if drafts[0]["hasPaths"] else f"  {command} --path GLOB")
        lines.append(f"  {command} --edit")
    return unwrapped(lines)
