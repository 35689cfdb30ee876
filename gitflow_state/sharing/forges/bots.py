"""Whether a standing rule covers a bot's pull request."""

from gitflow_state.evidence import sizes
from gitflow_state.git.changes import Commit, paths_in
from gitflow_state.git.repo import Repo
from gitflow_state.model.project import StandingRule
from gitflow_state.rules import quorum
from gitflow_state.sharing.forges.forge import Forge, PullRequest
from gitflow_state.values import listed


def is_for(rule: StandingRule, pull: PullRequest) -> bool:
    return quorum.among(pull.opener, [rule.login or ""])


def misfit(
    repo: Repo,
    forge: Forge,
    rule: StandingRule,
    pull: PullRequest,
    commits: list[Commit],
    ends: tuple[str, str],
) -> str | None:
    """Say why a bot's rule does not cover these commits, which lead from one end to the other."""
    if outside := rule.outside(paths_in(commits)):
        return f"the rule {rule.name} leaves out {listed(outside, 5)}"
    [lines] = sizes.changed_lines(repo, [ends])
    if how := sizes.excess(rule.name, rule.max_lines, lines):
        return how
    pushers = forge.events(pull).pushers
    if pushers is None:
        return "the forge has not yet said who pushed the head"
    if others := [name for name in pushers if not quorum.among(name, [pull.opener])]:
        return f"the rule {rule.name} is for {pull.opener} alone, and {others[0]} has pushed too"
    return None
