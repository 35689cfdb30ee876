"""A standing rule, in plain words."""

from __future__ import annotations

from gitflow_state.git.patterns import spelled
from gitflow_state.state import everyday

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.record_types import StandingRuleJson

_SENSITIVE = "hidden files, CI, build and test configuration, dependencies, agents' instructions"
_ACCEPTS = {
    "person": "A person still accepts each Result",
    "automatic": (
        "It is ACCEPTED UNASKED after passing checks, an independent review and no caution"
    ),
}


def _excepted(rule: StandingRuleJson) -> list[str]:
    further = everyday.beyond_sensitive(rule["excepted"])
    if further is None:
        return list(map(spelled, rule["excepted"]))
    return [f"sensitive ones ({_SENSITIVE})", *map(spelled, further)]


def rule_lines(rule: StandingRuleJson) -> list[str]:
    paths = "any file" if "**" in rule["paths"] else ", ".join(map(spelled, rule["paths"]))
    lines = [f"Standing rule {rule['name']}: a Plan needs no yes if it", f"  changes {paths}"]
    if rule["login"]:
        lines[0] = f"Standing rule {rule['name']}: a pull request by {rule['login']} passes if it"
    if excepted := _excepted(rule):
        lines[-1] += f", except {', '.join(excepted)}"
    if rule["maxLines"]:
        lines.append(f"  changes at most {rule['maxLines']} lines")
    if rule["login"]:
        return [*lines, "  has no push by anyone else", "  It needs no Task, and no review"]
    return [*lines, "  runs only the policy's checks", f"  {_ACCEPTS[rule['accept']]}"]


def limits(rule: StandingRuleJson) -> str:
    """Tell the agent of a running Step, in few words, what its rule leaves out."""
    found = [rule["name"]]
    if rule["maxLines"]:
        found.append(f"at most {rule['maxLines']} lines")
    if everyday.beyond_sensitive(rule["excepted"]) is not None:
        found.append("no sensitive files")
    return ", ".join(found)
