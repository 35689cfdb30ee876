"""Which approvals of a pull request count, and what it still lacks."""

from collections.abc import Sequence
from datetime import datetime

from gitflow_state.model.project import Policy
from gitflow_state.rules import quorum
from gitflow_state.sharing.forges.forge import Events, Forge, PullRequest, Verdict
from gitflow_state.values import listed


class Tally:
    """What the forge says of one pull request, asked once. `authors` did its work."""

    def __init__(self, forge: Forge, pull: PullRequest, authors: Sequence[str] = ()) -> None:
        self.pull = pull
        self._verdicts = forge.verdicts(pull)
        self._events, self._makers = Events([], []), [pull.opener, *authors]
        if any(verdict.approves for verdict in self._verdicts):
            self._events = forge.events(pull)
            self._makers += [*(self._events.pushers or []), *forge.writers(pull)]

    def _flaw(self, verdict: Verdict, policy: Policy) -> str | None:
        login = verdict.login
        if not quorum.among(login, quorum.logins(policy)):
            return "the policy does not list that login"
        if verdict.head != self.pull.head:
            return "it is for an older head"
        given = datetime.fromisoformat(verdict.at)
        if any(given <= datetime.fromisoformat(at) for at in self._events.retargeted_at):
            return "the pull request has had another base since"
        if self._events.pushers is None:
            return "the forge has not yet said who pushed the head"
        return None

    def approvals(self, policy: Policy) -> list[Verdict]:
        return [one for one in self._standing(policy) if not quorum.among(one.login, self._makers)]

    def _standing(self, policy: Policy) -> list[Verdict]:
        return [one for one in self._verdicts if one.approves and not self._flaw(one, policy)]

    def owning_authors(self, policy: Policy, paths: list[str]) -> list[str]:
        names = [name for one, _ in quorum.owners_of(policy.owners, paths) for name in one.names]
        return sorted({name for name in names if quorum.among(name, self._makers)})

    def objections(self, policy: Policy) -> list[Verdict]:
        """List the requests for changes to this head. One who has pushed may object too."""
        listed_logins = quorum.logins(policy)
        return [
            one
            for one in self._verdicts
            if not one.approves
            and one.head == self.pull.head
            and quorum.among(one.login, listed_logins)
        ]

    def lacking(self, policy: Policy, paths: list[str]) -> list[str]:
        """Say what keeps a change to these paths from being accepted."""
        found = [f"{one.login} asks for changes" for one in self.objections(policy)]
        given = [self.pull.opener, *(one.login for one in self._standing(policy))]
        needed = quorum.lacking_owners(policy, paths, given, self._makers)
        if not self.approvals(policy) and not needed:
            able = [name for name in quorum.logins(policy) if not quorum.among(name, self._makers)]
            needed = [f"one of {listed(dict.fromkeys(able))}" if able else "a further reviewer"]
        found += [f"it needs the approval of {who}" for who in needed]
        for verdict in self._verdicts if needed else []:
            flaw = self._flaw(verdict, policy)
            if quorum.among(verdict.login, self._makers):
                flaw = flaw or "that login opened it, pushed to it or did the work"
            if verdict.approves and flaw:
                found.append(f"the approval by {verdict.login} does not count: {flaw}")
        return found
