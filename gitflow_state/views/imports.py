"""What an import found and did, for people."""

from gitflow_state.formats.imports import NAMES
from gitflow_state.values import Json, counted, inert, short_id

_MOST = 20


def _some(lines: list[str]) -> list[str]:
    return lines[:_MOST] + [f"  and {len(lines) - _MOST} more; --json lists all"] * (len(lines) > _MOST)


def _draft(draft: Json) -> str:
    facts = [
        counted(draft["steps"], "Step"),
        *["needs paths"] * (not draft["hasPaths"]),
        *["updated"] * (not draft["new"]),
    ]
    start, end = f"  {short_id(draft['id'])}  " if draft["id"] else "  ", f" ({', '.join(facts)})"
    title, room = inert(draft["title"]), 80 - len(start) - len(end)
    return start + (title if len(title) <= room else title[: room - 3] + "...") + end


def import_text(result: Json) -> str:
    def remarks(heading: str, entries: list[Json]) -> list[str]:
        where = "{file}:{line}" if len(result["files"]) > 1 else "line {line}"
        return ["", heading, *_some([f"  {where.format(**e)}: {e['reason']}" for e in entries])] if entries else []

    drafts, verb = result["drafts"], "to import" if result["dryRun"] else "imported"
    lines = _some([f"{f['file']}: {NAMES[f['format']]}, {counted(f['found'], 'item')}" for f in result["files"]])
    lines.append(
        f"{result['found']} found: {result['imported']} {verb}, {result['done']} done, {len(result['skipped'])} skipped"
    )
    lines += ["", f"{counted(len(drafts), 'draft')}:", *_some([_draft(draft) for draft in drafts])] if drafts else []
    lines += remarks("Skipped:", result["skipped"]) + remarks("Warnings:", result["warnings"])
    if result["dryRun"]:
        lines += ["", "This was a dry run: nothing has changed."]
    elif drafts:
        command = f"git workflow task plan --id {short_id(drafts[0]['id'])}"
        lines += ["", "Nothing is authorized yet. To ask for that, for the first draft:"]
        lines += [f"  {command}" if drafts[0]["hasPaths"] else f"  {command} --path GLOB", f"  {command} --edit"]
    return "".join(f"{inert(line)}\n" for line in lines)
