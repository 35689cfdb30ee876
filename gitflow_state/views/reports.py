"""The results of `verify`, `doctor` and the small reads, for people."""

from gitflow_state.values import Json, counted, inert


def lines_text(lines: list[str]) -> str:
    return "".join(f"{inert(line)}\n" for line in lines)


def verify_text(result: Json) -> str:
    rows = result["commits"]
    faults = sum(not row["covered"] for row in rows)
    lines = [
        line
        for row in rows
        for line in (
            f"{'ok  ' if row['covered'] else 'FAIL'} {row['commit'][:12]} {row['subject']}",
            f"     {row['reason']}",
        )
    ]
    verdict = f"{faults} not covered" if faults else "all covered"
    return lines_text([*lines, f"{counted(len(rows), 'commit')}, {verdict}.", f"This shows {result['shows']}."])


def doctor_text(result: Json) -> str:
    lines = [f"repaired: {message}" for message in result["repaired"]]
    for fault in result["faults"]:
        lines += [f"fault: {fault['message']}", *(f"  {line}" for line in fault["lines"]), f"hint: {fault['hint']}"]
    return lines_text(lines + (["No faults found."] if result["ok"] else []))


def fields_text(result: Json) -> str:
    """Any flat result, a field a line."""

    def shown(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key} {shown(item)}" for key, item in value.items())
        return (
            (", ".join(map(shown, value)) or "none")
            if isinstance(value, list)
            else "none"
            if value is None
            else str(value)
        )

    return lines_text([f"{key}: {shown(value)}" for key, value in result.items()])


def knowledge_text(record: Json) -> str:
    lines = [f"Knowledge Map, revision {record['revision']}: {record['status'].replace('_', ' ')}"]
    lines += [f"  {entry['category']:<19}{entry['role']:<11}{entry['path']}" for entry in record["entries"]]
    lines += [f"No document for: {', '.join(record['gaps'])}"] if record["gaps"] else []
    lines += [f"Conflict in {item['category']}: {', '.join(item['paths'])}" for item in record["conflicts"]]
    lines += [f"Changed since it was reconciled: {path}" for path in record["changed"]]
    return lines_text(lines)
