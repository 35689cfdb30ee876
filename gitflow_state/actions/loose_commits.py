"""Commits that reach a home base without a Task: a squashed exception, or a bot's work."""

from gitflow_state.actions.context import Context
from gitflow_state.git import changes
from gitflow_state.git.changes import Commit
from gitflow_state.git.scratch import replays
from gitflow_state.guard.coverage import UNCOVERED, Coverage
from gitflow_state.model.exception import Exemption, edits_in
from gitflow_state.rules import exceptions, standing
from gitflow_state.rules.standing import Term
from gitflow_state.sharing.forges import bots, known
from gitflow_state.sharing.forges.forge import Forge, PullRequest
from gitflow_state.sharing.remotes import Remote


def record(ctx: Context, remote: Remote, news: list[Commit], loose: list[Commit]) -> list[str]:
    """Record what covers the `loose` ones among a base's new commits. Return the newly noted."""
    covers = Coverage(ctx.state(), news).covers
    noted = []
    with ctx.transaction("record landings") as tx:
        for commit in loose:
            for name in covers[commit.id].records:
                if name.startswith(Exemption.PREFIX) and not tx.state.linked("diverged", name):
                    exceptions.note_landed(tx.get(Exemption, name), commit.id)
                    noted.append(commit.id)
    terms = standing.for_bots(ctx.snapshot())
    uncovered = {
        commit.id
        for commit in loose
        if covers[commit.id].level == UNCOVERED
        and any(not term.rule.outside(commit.changes) for term in terms)
    }
    arrivals = changes.arrivals(news)
    for entry in dict.fromkeys(
        arrivals[commit.id].id for commit in loose if commit.id in uncovered
    ):
        if ctx.state().is_excepted(entry):
            continue  # a later commit of the same pull request has covered it
        forge = known.require(ctx.repo, remote.name)
        pull = forge.of_commit(entry)
        for term in (term for term in terms if pull and bots.is_for(term.rule, pull)):
            assert pull
            if _record_bot(ctx, remote, forge, term, pull):
                noted.append(entry)
                break
    return noted


def _record_bot(ctx: Context, remote: Remote, forge: Forge, term: Term, pull: PullRequest) -> bool:
    assert pull.landed
    if pull.base != ctx.state().settings["base"]:
        return False
    remote.fetch_commit(pull.head)
    before = _before(ctx, pull)
    if before is None:
        return False
    commits = changes.commits(ctx.repo, [pull.landed], [before])
    if bots.misfit(ctx.repo, forge, term.rule, pull, commits, (before, pull.landed)):
        return False
    commits.reverse()
    ids, edits = [one.id for one in commits], edits_in(one.changes for one in commits)
    with ctx.transaction("record landings") as tx:
        reason = f"Pull request {pull.number} by {pull.opener}"
        exceptions.for_bot(term, reason, pull.address, before, ids, edits, tx)
    return True


def _before(ctx: Context, pull: PullRequest) -> str | None:
    """Find the base as it was before a pull request was merged, squashed or rebased onto it."""
    repo = ctx.repo
    assert pull.landed
    if pull.landed == pull.head:  # a fast-forward
        return pull.fork and repo.objects.id(pull.fork)
    fork = repo.merge_base(pull.head, f"{pull.landed}^")
    if fork is None:
        return None
    length = len(repo.git("rev-list", "--no-merges", pull.head, f"^{fork}").split())
    for steps in dict.fromkeys([1, length]):
        before = repo.objects.id(f"{pull.landed}~{steps}")
        if before and replays(repo, fork, repo.objects.tree_of(pull.head), before, pull.landed):
            return before
    return None
