"""What a Task records of its branch: its name, the bases that it stands on, and its publication."""

from collections.abc import Sequence

from gitflow_state.model.task import Publication, Task, Work


def take(task: Task, branch: str, base: str, work: Work, adopted: Sequence[str] = ()) -> None:
    """Give a Task its branch. `adopted` describes the commits that the branch comes with."""
    task.branch = branch
    task.bases = [base]
    task.work = work
    task.adopted = list(adopted)


def rename(task: Task, branch: str) -> None:
    task.branch = branch


def add_bases(task: Task, *commits: str) -> None:
    """Record commits of the base that the branch now stands on. Their history is not the Task's."""
    task.bases = list(dict.fromkeys([*task.bases, *commits]))


def await_merge(task: Task, commit: str) -> None:
    """Make the open repair Step the one that must resolve the conflict with `commit`."""
    task.steps[-1].merges = commit


def publish(
    task: Task, remote: str, head: str, home: str | None, number: int | None = None
) -> None:
    """Record that a remote has the branch at `head`.

    `home` is the home base, if it was searched, and `number` that of its pull request.
    """
    task.publication = Publication(remote=remote, head=head, home_seen=home, number=number)
    task.publication.is_early = task.acceptance is None


def note_taken(task: Task, commit: str) -> None:
    """Record that the branch has what others pushed to it, up to `commit`."""
    assert task.publication
    task.publication.taken = commit


def note_home(task: Task, home: str | None) -> None:
    """Record that the home base, at this commit, does not have the Task yet."""
    assert task.publication
    task.publication.home_seen = home
