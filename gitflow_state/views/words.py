"""Words that the terminal, the page and the Markdown share."""

from gitflow_state.git.patterns import spelled
from gitflow_state.values import Json, counted, inert
from gitflow_state.wording import phrases

Field = tuple[str, str]

_SHORT = {
    "awaiting_execution_authorization": "to authorize",
    "awaiting_review": "to review",
    "awaiting_final_acceptance": "to accept",
    "awaiting_approval": "to approve",
}
_TONES = {
    "good": ("accepted", "merged", "completed", "approved", "materialized", "finished", "pass"),
    "busy": ("authorized", "in_progress", "active", "awaiting_review", "open"),
    "bad": ("blocked", "failed", "limit", "rejected", "needs_work", "unverified", "fail"),
}
_GATES = {
    "knowledge_map_approval": ("approved", "the Knowledge Map"),
    "spec_approval": ("approved", "the spec"),
    "task_execution_authorization": ("authorized", "the Plan"),
    "task_final_acceptance": ("accepted", "the Result"),
    "milestone_execution_authorization": ("authorized", "the Milestone"),
    "milestone_final_acceptance": ("accepted", "the Milestone"),
    "exception": ("allowed", "the exception"),
    "policy_change": ("approved", "the policy change"),
    "task_cancellation": ("approved", "the cancellation"),
}
_EVENTS = {
    "init": "set the project up",
    "allow": "asked for an exception",
    "task new": "created the Task",
    "task plan": "gave the Task a Plan",
    "task knowledge-rebind": "bound the Plan to newer documents",
    "task block": "blocked the Task",
    "task unblock": "unblocked the Task",
    "task cancel": "cancelled the Task",
    "task reopen": "reopened the Task",
    "task merge": "ran the merge",
    "task publish": "published the Task",
    "milestone new": "created the Milestone",
    "milestone amend": "amended the Milestone",
    "milestone validate": "ran the Milestone's checks",
    "milestone cancel": "cancelled the Milestone",
    "step start": "started a Step",
    "step start --worktree": "started a Step in a new worktree",
    "step pause": "paused a Step",
    "step complete": "ran a Step's checks",
    "review submit": "submitted a review",
    "review open": "opened a review round",
    "review verdict": "recorded a verdict of the reviewer",
    "keep the files of exceptions": "shared the files of committed exceptions",
    "review respond": "answered the findings",
    "review unverified": "recorded an unverified review",
    "review cancel": "cancelled the Review",
    "run": "started the pipeline",
    "run settle": "moved the pipeline on",
    "job start": "started a worker's job",
    "job submit": "handed in a worker's job",
    "sync": "synced the state",
    "import": "imported Tasks",
    "lease takeover": "took over the lease",
    "policy set": "proposed a policy",
    "refresh": "caught up with Git",
}


def spaced(name: str) -> str:
    return name.replace("_", " ").lower()


def short_status(status: str) -> str:
    """A status in a word or two, for a column."""
    return _SHORT.get(status) or spaced(status)


def tone(status: str) -> str:
    """`good`, `busy`, `bad`, `person` or `quiet`: the names of the colours, in the terminal and on the page."""
    usual = "person" if status.startswith("awaiting_") else "quiet"
    return next((name for name, statuses in _TONES.items() if status.lower() in statuses), usual)


def moment(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:16]}"


def deed(event: str) -> str:
    """What the actor of an event did."""
    verb, kind, proof = [*event.split(" ", 2), "", ""][:3]
    if verb in ("approve", "reject") and kind in _GATES:
        yes, what = _GATES[kind]
        return f"{yes} {what} {proof}" if verb == "approve" else f"rejected {what}"
    if verb == "upgrade":
        return f"upgraded the state {event.partition(' ')[2]}"
    return _EVENTS.get(event) or f"ran {event}"


def event_text(event: Json) -> str:
    said = f"{event['actor']} {deed(event['event'])}"
    where = phrases.VIAS.get(event["via"])
    return f"{where[0].upper()}{where[1:]}, {said}" if where else said


def fields(label: str, values: list[str] | str | None) -> list[Field]:
    return [(label, value) for value in ([values] if isinstance(values, str) else values or []) if value]


def brief_fields(brief: Json | None) -> list[Field]:
    if not brief:
        return []
    return [
        ("Goal", brief["goal"]),
        *fields("In scope", brief["scope"]),
        *fields("Out of scope", brief["outOfScope"]),
        *fields("Must hold", brief["acceptance"]),
        *fields("Constraint", brief["constraints"]),
        *fields("Unknown", [item["question"] + " (blocking)" * item["blocking"] for item in brief["unknowns"]]),
        *fields("Success signal", brief["successSignal"]),
    ]


def approval_fields(record: Json) -> list[Field]:
    """Who authorized and accepted a Task or a Milestone, and how."""
    found = [
        ("Authorized", phrases.approved(yes) + " (superseded)" * bool(yes["supersededAt"]))
        for yes in record["authorizations"]
    ]
    found += phrases.setbacks(record) if "history" in record else []
    if review := record.get("review"):
        found.append(("Reviewed", phrases.reviewed(review)))
    if record["acceptance"]:
        found.append(("Accepted", phrases.approved(record["acceptance"])))
    elif record["status"] in ("accepted", "merged"):
        found.append(("Accepted", f"not yet; unattended under {record['milestoneId']}"))
    return found


def change(work: Json) -> str:
    return f"{counted(len(work['commits']), 'commit')}, {counted(work['files'], 'file')}"


def landed(landing: Json) -> str:
    how = {"merge": "merged", "replay": "squashed or rebased", "exception": "with an exception"}[landing["how"]]
    return f"{landing['commit'][:12]}, {how}, {landing['at'][:10]}"


def plan_fields(task: Json) -> list[Field]:
    """A Task's Brief, and its Plan without the Steps."""
    goal = task["brief"] and task["brief"]["goal"]
    return [
        *brief_fields(task["brief"]),
        *fields("Objective", task["planObjective"] if task["planObjective"] != goal else None),
        *fields("Done when", task["acceptanceCriteria"]),
        *fields("Risk", task["risks"]),
        *fields("Priority", str(task["priority"]) if task["priority"] != 2 else None),
        *fields("A repair may also change", ", ".join(map(spelled, task["repairPaths"]))),
        *fields("Must not change", ", ".join(map(spelled, task["forbidden"]))),
        *fields("Runs at the end", task["verify"]),
        *fields("Documents", ", ".join(task["knowledgeTargets"])),
        *fields("Imported from", task["origin"]),
    ]


def milestone_fields(milestone: Json) -> list[Field]:
    return [
        *fields("Outcome", milestone["outcome"]),
        *brief_fields(milestone["brief"]),
        *fields("Runs at the end", milestone["checks"]),
        *fields("Unattended", "its Tasks merge before a person accepts them" * milestone["unattended"]),
        *fields("Objection", milestone["objection"]),
        *fields("Cancelled", milestone["cancellationReason"]),
    ]


def round_title(round_: Json) -> str:
    return f"Review round {round_['number']}: {spaced(round_['verdict'] or 'no verdict')}"


def _finding(finding: Json) -> Field:
    lines = [finding["summary"], f"Evidence: {finding['evidence']}"]
    lines += [f"{key.title()}: {finding[key]}" for key in ("impact", "suggestion") if finding[key]]
    if decision := finding["decision"]:
        lines.append(f"{decision['decision'].capitalize()}: {decision['reason']}")
    return f"{finding['id']} {finding['severity']}", "\n".join(map(inert, lines))


def round_fields(round_: Json) -> list[Field]:
    given = round_["verdict"] and (
        f"{phrases.who(round_['reviewer'], round_['via'])}, {round_['independence']}, {round_['at'][:10]}"
    )
    return [
        ("By", given) if given else ("Opened", round_["openedAt"][:10]),
        *fields("Of commit", round_["head"] and round_["head"][:12]),
        *fields("Unverified", [f"{fault['reviewer']}: {fault['cause']}" for fault in round_["faults"]]),
        *fields("Score", None if round_["score"] is None else f"{round_['score']:g}"),
        *fields("Summary", round_["summary"]),
        *map(_finding, round_["findings"]),
    ]


def edit_kind(edit: Json) -> str:
    return "added" if edit["old"] is None else "deleted" if edit["new"] is None else "changed"
