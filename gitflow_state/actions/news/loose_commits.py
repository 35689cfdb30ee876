"""Commits that reach a home base without a Task: a squashed exception, or a bot's work."""

from gitflow_state.actions.context import Context
from gitflow_state.git import changes
from gitflow_state.git.changes import Commit
from gitflow_state.git.scratch import replays
from gitflow_state.guard.coverage import UNCOVERED, Coverage
from gitflow_state.model.exception import Exemption, edits_in
from gitflow_state.rules import exceptions, forge_reviews, standing
from gitflow_state.rules.standing import Term
from gitflow_state.sharing.forges import bots, known
from gitflow_state.sharing.forges.forge import Forge, PullRequest
from gitflow_state.sharing.forges.tally import Tally
from gitflow_state.sharing.remotes import Remote


def record(
    ctx: Context, remote: Remote, news: list[Commit], loose: list[Commit]
) -> list[tuple[str, str]]:
    """Record what covers the `loose` ones among a base's new commits.

    Return each commit that brought such a one in, with the one that has the note.
    """
    covers, arrivals = Coverage(ctx.state(), news).covers, changes.arrivals(news)
    noted: dict[tuple[str, str], str] = {}
    for commit in loose:
        for name in covers[commit.id].records:
            if name.startswith(Exemption.PREFIX) and not ctx.state().linked("diverged", name):
                entry = arrivals[commit.id].id
                _record_exception(ctx, remote, name, commit.id, entry)
                noted.setdefault((entry, name), commit.id)
    uncovered = [commit for commit in loose if covers[commit.id].level == UNCOVERED]
    by_bots = _record_bots(ctx, remote, uncovered, arrivals)
    return [
        *((entry, commit) for (entry, _), commit in noted.items()),
        *zip(by_bots, by_bots, strict=True),
    ]


def _record_exception(ctx: Context, remote: Remote, name: str, commit: str, entry: str) -> None:
    """Where the forge accepts, also record who approved the pull request that landed as `entry`."""
    policy, review = ctx.snapshot().project.policy, None
    if policy.acceptance == "forge" and not ctx.state().exception(name)["review"]:
        forge = known.require(ctx.repo, remote.name)
        if (pull := forge.of_commit(entry)) and (given := Tally(forge, pull).approvals(policy)):
            review = forge_reviews.outcome([one.login for one in given], pull.address)
    with ctx.transaction("record landings") as tx:
        exceptions.note_landed(tx.get(Exemption, name), commit, review)


def _record_bots(
    ctx: Context, remote: Remote, uncovered: list[Commit], arrivals: dict[str, Commit]
) -> list[str]:
    terms, found = standing.for_bots(ctx.snapshot()), []
    fitting = [
        one for one in uncovered if any(not term.rule.outside(one.changes) for term in terms)
    ]
    for entry in dict.fromkeys(arrivals[commit.id].id for commit in fitting):
        if ctx.state().is_excepted(entry):
            continue  # a later commit of the same pull request has covered it
        forge = known.require(ctx.repo, remote.name)
        if pull := forge.of_commit(entry):
            its_own = (term for term in terms if bots.is_for(term.rule, pull))
            if any(_record_bot(ctx, remote, forge, term, pull) for term in its_own):
                found.append(entry)
    return found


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
