"""What the gates of the policy, the Knowledge Map and exceptions show."""

from __future__ import annotations

from gitflow_state.git.patterns import spelled
from gitflow_state.values import counted, listed
from gitflow_state.wording.diffs import whole_diff_line
from gitflow_state.wording.labels import indented, labelled_lines
from gitflow_state.wording.records import edit_text
from gitflow_state.wording.standing import rule_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import (
        ExemptionJson,
        KnowledgeMapJson,
        MapEntryJson,
        PolicyJson,
        ProjectJson,
        RedactionJson,
    )


_ONE_KEY = {
    False: "Only this one key can then change the approvers. If it is lost, no one can add another",
    True: (
        "Caution: every yes then needs this one key. If it is lost, no gate can be approved again,"
        " not even one for a new key, and the project needs a new state. Add a second key first"
    ),
}


def _setting(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(value)
    return str(value or "none")


def policy_change_lines(before: PolicyJson, after: PolicyJson) -> list[str]:
    old = dict(before)
    lines = [
        f"{key}: from {_setting(old[key])} to {_setting(value)}"
        for key, value in after.items()
        if value != old[key] and key not in ("standing", "baseHistory", "owners")
    ]
    if before["owners"] != after["owners"]:
        lines += ["Owners, of which the last match wins (- was, + is):"]
        lines += _owner_changes(owner_lines(before), owner_lines(after))
    if excused := [one[:12] for one in after["baseHistory"] if one not in before["baseHistory"]]:
        lines.append(f"What these bases had at `init` needs no Task: up to {', '.join(excused)}")
    is_new = (before["approval"], before["approvers"]) != (after["approval"], after["approvers"])
    if is_new and len(after["approvers"]) == 1:
        lines.append(_ONE_KEY[after["approval"] == "signed"])
    names = [rule["name"] for rule in after["standing"]]
    for rule in before["standing"]:
        if rule["name"] not in names:
            lines.append(f"Ends the standing rule {rule['name']}. Its work stays covered")
    for rule in after["standing"]:
        if rule not in before["standing"]:
            lines.append(f"Adds or changes the standing rule {rule['name']}")
    if shows_commands(before, after):
        lines += _command_lines(after)
    if "forge" in (before["acceptance"], after["acceptance"]):
        lines.append("Then set WORKFLOW_POLICY on the forge to the pin that `policy show` prints")
    return lines


def owner_lines(policy: PolicyJson) -> list[str]:
    lines = []
    for owners in policy["owners"]:
        who = f"{owners['count']} of {', '.join(owners['names'])}" if owners["names"] else "no one"
        section = f"[{owners['section']}] " if owners["section"] else ""
        lines.append(f"{section}{spelled(owners['paths'][0])}: {who}")
    return lines


def _owner_changes(before: list[str], after: list[str]) -> list[str]:
    import difflib  # half a millisecond

    return [f"  {row}" for row in difflib.ndiff(before, after) if row[0] in "+-"]


def shows_commands(before: PolicyJson, after: PolicyJson) -> bool:
    """Does the gate of this change show the commands and the standing rules, all of them?"""
    old, new = dict(before), dict(after)
    keys = ["checks", "setup", "standing"]
    if after["standing"]:
        keys += ["approval", "approvers"]  # the rules then rest on this approval
    return any(old[key] != new[key] for key in keys)


def _command_lines(policy: PolicyJson) -> list[str]:
    """Tell each command and rule of a policy. A yes lets this clone act on them."""
    return [
        *labelled_lines("Every Task must pass", policy["checks"]),
        *labelled_lines("Each new worktree runs", policy["setup"]),
        *(line for rule in policy["standing"] for line in rule_lines(rule)),
    ]


def _documents(entries: list[MapEntryJson]) -> list[str]:
    return [f"{entry['path']} ({entry['category']}, {entry['role']})" for entry in entries]


def _survey_lines(knowledge: KnowledgeMapJson) -> list[str]:
    lines = labelled_lines("No document for", ", ".join(knowledge["gaps"]))
    for conflict in knowledge["conflicts"]:
        lines.append(
            f"Conflict: {', '.join(conflict['paths'])} are all canonical for {conflict['category']}"
        )
    return lines


def _latest(knowledge: KnowledgeMapJson) -> list[MapEntryJson]:
    if knowledge["proposed"] is None:
        return knowledge["entries"]
    return knowledge["proposed"]


def map_change_lines(knowledge: KnowledgeMapJson) -> list[str]:
    old, new = _documents(knowledge["entries"]), _documents(_latest(knowledge))
    removed, added = set(old) - set(new), set(new) - set(old)
    return [
        *(f"- {row}" for row in old if row in removed),
        *(f"+ {row}" for row in new if row in added),
        *_survey_lines(knowledge),
    ]


def first_gate_lines(knowledge: KnowledgeMapJson, project: ProjectJson) -> list[str]:
    """Tell the first Map, and the policy and the baseline that its gate binds too."""
    policy = project["policy"]
    told = ("checks", "setup", "standing", "owners", "acceptance")
    settings = [
        f"{key}: {_setting(value)}" for key, value in policy.items() if value and key not in told
    ]
    return [
        *_what_is_refused(project),
        *_command_lines(policy),
        *labelled_lines("Owners", owner_lines(policy)),
        *labelled_lines("Accepted on the forge", "yes" if policy["acceptance"] == "forge" else ""),
        "Agents rely on these documents, and change them only where a Plan says so:",
        *indented(_documents(_latest(knowledge)) or ["none yet"]),
        *_survey_lines(knowledge),
        f"Policy: {'; '.join(settings)}",
    ]


def _what_is_refused(project: ProjectJson) -> list[str]:
    policy = project["policy"]
    base = policy["base"]
    own = "Before a commit of your own, run `git workflow allow`."
    if policy["ownCommits"] == "ask" and policy["approval"] != "signed":
        own = "A commit of your own, at a terminal, passes after one question."
    lines = [
        "From now on, Git refuses:",
        "  a commit, unless a Task is running and the commit keeps to its files;",
        f"  a merge or a push to {base} of work that no one has accepted.",
        own,
        f"What {base} has now needs no Task, nor does adding the guard's line to a hook in"
        f" {', '.join(project['hookDirectories']) or 'no folder'}.",
    ]
    if project["openWork"]:
        lines.append(
            f"Your other branches and tags may be pushed, but need a Task to reach {base}."
        )
    return [*lines, "`git workflow uninstall` ends all of this."]


def redaction_lines(redaction: RedactionJson) -> list[str]:
    removed = [f"a text of {text['length']} characters" for text in redaction["texts"]]
    removed += [f"the stored file {blob[:12]}" for blob in redaction["blobs"]]
    vouched = []
    if count := len(redaction["signatures"]):
        vouched.append(f"{counted(count, 'signature')} that can then no longer be checked")
    lines = [
        *labelled_lines("Removes", listed(removed)),
        *labelled_lines("Changes", redaction["records"]),
        *labelled_lines("You vouch for", vouched),
        f"Old tip of the state: {redaction['state'][:12]}",
    ]
    if removed:
        lines.append(
            "It stays in commits, branch names, pull requests and copies that others have made."
            " If it is a secret, replace that too."
        )
    return lines


def exception_lines(exception: ExemptionJson) -> list[str]:
    lines = [
        f"Reason: {exception['reason']}",
        *labelled_lines("Commit", [commit[:12] for commit in exception["commits"]]),
        "Changes:",
    ]
    lines += indented([edit_text(edit) for edit in exception["changes"]])
    lines.append(whole_diff_line(exception["id"]))
    if exception["lands"]:
        lines.append(
            f"Counts as the landing of {exception['lands']}. It differs from what was accepted:"
        )
        lines += exception["difference"]
    return lines
