"""`ci`: the required check of a pull request, and the record of what a push has landed."""

import os
from functools import cached_property, partial

from gitflow_state.actions import sync, verify
from gitflow_state.actions.context import Context
from gitflow_state.actions.news import pull_requests
from gitflow_state.audit import pinning
from gitflow_state.audit.auditor import Auditor
from gitflow_state.audit.selection import Selection
from gitflow_state.errors import Refusal
from gitflow_state.formats.approvers import parse_approvers
from gitflow_state.git import changes
from gitflow_state.guard.coverage import ACCEPTED
from gitflow_state.model.project import Policy
from gitflow_state.rules import quorum, standing
from gitflow_state.rules.standing import Term
from gitflow_state.sharing.forges import bots, events, known
from gitflow_state.sharing.forges.events import Proposal
from gitflow_state.sharing.forges.forge import Forge, PullRequest
from gitflow_state.sharing.forges.tally import Tally
from gitflow_state.sharing.remotes import Remote
from gitflow_state.state.bases import home_tip, is_base
from gitflow_state.values import Json, counted, inert
from gitflow_state.wording.cautions import caution_lines


def ci(ctx: Context, number: int | None = None, status: bool = False, record: bool = False) -> Json:
    """Do what the job was started for, or check the pull request `number`.

    With `status`, the forge is told the outcome as a commit status. `record` acts as after a push.
    """
    with sync.with_actor(ctx) as named:
        remote = Remote(named.repo, None, os.environ.get("WORKFLOW_STATE_BRANCH"))
        if record:
            return _record(named, remote)
        if number:
            pull = known.require(named.repo, remote.name).pull_request(number)
            proposal: Proposal | None = Proposal(number, pull.base, pull.head)
        else:
            proposal = events.proposal()
        if proposal is None:
            return _record(named, remote)
        check = _Check(named, remote, proposal)
        if not status:
            return check.run()
        # A status belongs to a commit, which pull requests into several branches may share.
        report = partial(check.forge.report, proposal.head, f"git-workflow/{proposal.base}")
        report("pending", "Checking")  # an error must leave no old pass
        result = check.run()
        report("success" if result["ok"] else "failure", _summary(result))
        return result


def _record(ctx: Context, remote: Remote) -> Json:
    report = sync.exchange(ctx, remote)
    head = ctx.repo.head()
    if ctx.state().settings["acceptance"] == "forge" and head:  # a clone may have been quicker
        forge = known.require(ctx.repo, remote.name)
        report["warnings"] += pull_requests.announce(ctx.repo, forge, [(head, head)])
    return {**report, "setUp": [], "ok": "isIncomplete" not in report}


def _summary(result: Json) -> str:
    if result["ok"]:
        return f"Covered, with {counted(len(result['cautions']), 'caution')}"
    uncovered = [row["reason"] for row in result["commits"] if not row["covered"]]
    loose = [
        row["reason"] for row in result["commits"] if not row["covered"] and not row["records"]
    ]
    return inert([*loose, *result["faults"], *uncovered][0])[:140]


class _Check:
    """It reads the state of the repository itself, and never that of a fork."""

    def __init__(self, ctx: Context, remote: Remote, proposal: Proposal) -> None:
        self._ctx, self._remote, self._proposal = ctx, remote, proposal
        approvers = os.environ.get("WORKFLOW_APPROVERS", "").strip()
        self._roots = parse_approvers(approvers, "WORKFLOW_APPROVERS") if approvers else None

    @cached_property
    def forge(self) -> Forge:
        return known.require(self._ctx.repo, self._remote.name)

    @cached_property
    def _pull(self) -> PullRequest:
        proposal = self._proposal
        pull = self.forge.pull_request(proposal.number)
        if not proposal.queued_on and (pull.base, pull.head) != (proposal.base, proposal.head):
            hint = "the check of its new head decides; if there is none, run this again"
            raise Refusal("head_moved", "the pull request has changed since this began", hint=hint)
        return pull

    @cached_property
    def _tally(self) -> Tally:
        return Tally(self.forge, self._pull)

    def run(self) -> Json:
        ctx, proposal = self._ctx, self._proposal
        sync.exchange(ctx, self._remote, fetch_only=True)
        self._remote.fetch_branches([proposal.base])
        self._remote.fetch_commit(proposal.head)
        home = proposal.queued_on or home_tip(ctx.state(), proposal.base)
        if home is None:
            hint = "run this in a whole clone of the repository that the pull request goes to"
            raise Refusal("base_missing", f"the remote has no branch {proposal.base}", hint=hint)
        commits = changes.commits(ctx.repo, [proposal.head], [home])
        if not commits:
            return {**verify.NOTHING, "cautions": []}
        project, pin = ctx.snapshot(any_version=True).project, os.environ.get(pinning.VARIABLE)
        policies = pinning.policies_due(project, pin)
        on_forge = [policy for policy in policies if policy.acceptance == "forge"]
        tasks, paths = self._tasks(commits), changes.paths_in(commits)
        faults = self._follow(tasks) if project.policy.acceptance == "forge" else []
        onto = proposal.base if is_base(ctx.state(), proposal.base) else None
        span, everything = f"{home}..{proposal.head}", Selection(None, None, ())
        result = verify.judge_range(ctx, span, ACCEPTED, self._roots, everything, onto)
        term: Term | None = None
        misfits: list[str] = []
        if not result["ok"] and not result["faults"] and not tasks:
            term, misfits = self._rule_for_bot(policies, commits, home)
        if term:
            result = _covered_by(term, result)
            faults += [why for policy in policies for why in self._lacking_owners(policy, paths)]
        else:
            result["hints"] = misfits + result["hints"]
            faults += [why for policy in on_forge for why in self._tally.lacking(policy, paths)]
        result["faults"] += dict.fromkeys(faults)
        result["ok"] = result["ok"] and not faults
        if len(policies) > 1 and not result["ok"]:
            how = pinning.how_to_confirm(project.policy)
            result["hints"].append(f"earlier policies still count here, until {how}")
        if on_forge and not pin:
            why = "anyone who can push could replace the state, until"
            result["warnings"].append(f"{why} {pinning.how_to_confirm(project.policy)}")
        if on_forge and result["ok"]:
            result["shows"] = (
                "that the records cover each commit, and that the forge bears them out"
            )
        found = (ctx.state().task(name)["cautions"] for name in tasks)
        return {**result, "cautions": [line for one in found for line in caution_lines(one)]}

    def _tasks(self, commits: list[changes.Commit]) -> list[str]:
        """List the finished, unmerged Tasks that these commits may be."""
        state = self._ctx.state()
        names = [name for commit in commits for name in state.tasks_with(commit.id)]
        if state.settings["acceptance"] == "forge":  # the forge may have rebased them
            names += state.linked("branch", self._pull.branch)
        entries = filter(None, map(state.entry, dict.fromkeys(names)))
        return [one["id"] for one in entries if one["status"] in ("awaiting_review", "accepted")]

    def _follow(self, task_ids: list[str]) -> list[str]:
        """Accept, in this clone alone, the Tasks that were approved since the last sync."""
        faults = []
        for name in task_ids:
            task = self._ctx.state().task(name)
            if not task["acceptance"] or task["acceptance"]["proof"] == "forge":
                is_its_own = len(task_ids) == 1 or task["branch"] == self._pull.branch
                pull = self._pull if is_its_own else None
                faults += pull_requests.follow(self._ctx, self._remote, self.forge, name, pull)
        return faults

    def _lacking_owners(self, policy: Policy, paths: list[str]) -> list[str]:
        if not quorum.owners_of(policy.owners, paths):
            return []
        if policy.acceptance == "forge":
            return self._tally.lacking(policy, paths)
        return [
            "it changes paths that have owners, who sign for it with `git workflow allow --commit`"
        ]

    def _rule_for_bot(
        self, policies: list[Policy], commits: list[changes.Commit], home: str
    ) -> tuple[Term | None, list[str]]:
        """Find the rule that covers a bot's commits, or else say why each of its rules does not."""
        repo, snapshot = self._ctx.repo, self._ctx.snapshot(any_version=True)
        head, misfits = self._proposal.head, []
        for term in standing.for_bots(snapshot):
            assert term.approval
            rule = term.rule
            if not bots.is_for(rule, self._pull):
                continue
            why: str | None
            if any(policy.base != self._proposal.base for policy in policies):
                why = f"the rule {rule.name} is only for {snapshot.project.policy.base}"
            elif any(rule not in policy.standing for policy in policies):
                why = f"the rule {rule.name} is newer than a policy that still counts here"
            elif self._roots and not Auditor(snapshot).signer(term.approval, self._roots):
                why = f"no key in WORKFLOW_APPROVERS has signed the rule {rule.name}"
            else:
                ends = (repo.merge_base(home, head) or home, head)
                why = bots.misfit(repo, self.forge, rule, self._pull, commits, ends)
            if why is None:
                return term, []
            misfits.append(why)
        return None, misfits


def _covered_by(term: Term, result: Json) -> Json:
    assert term.approval
    reason = (
        f"by {term.rule.login}, under the standing rule {term.rule.name} of {term.approval.actor}"
    )
    rows = [{**row, "covered": True, "reason": reason} for row in result["commits"]]
    return {**result, "ok": True, "commits": rows, "hints": []}
