"""A remote as the carrier of the state. Git does the talking, so whatever it can reach works."""

import re

from gitflow_state.errors import BadInput, Broken
from gitflow_state.git.process import Result
from gitflow_state.git.repo import Repo
from gitflow_state.state import layout
from gitflow_state.state.tracking import remote_key, tracking_ref

_FETCH = (
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--no-filter",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-maintenance",
    "--refmap=",
)


def fetch(repo: Repo, source: str, refs: dict[str, str]) -> Result:
    """Fetch each remote ref into the local one that it maps to, and touch nothing else."""
    return repo.run(*_FETCH, "--", source, *(f"+{theirs}:{ours}" for theirs, ours in refs.items()))


def _usual(repo: Repo, names: list[str]) -> str:
    """Choose the remote to sync with, where none is named."""
    if not names:
        raise BadInput(
            "no_remote",
            "this repository has no remote",
            hint="add one with `git remote add origin URL`",
        )
    for name in (repo.config("workflow.remote"), repo.config("remote.pushdefault"), "origin"):
        if name and name in names:
            return name
    if len(names) == 1:
        return names[0]
    raise BadInput(
        "no_remote",
        "there are several remotes, and none is origin",
        hint=f"name one of {', '.join(names)}",
    )


class Remote:
    """`name` is a remote's name, a URL or a path.

    `branch` carries the state where a host rejects custom refs.
    """

    def __init__(self, repo: Repo, name: str | None = None, branch: str | None = None) -> None:
        self.repo, names = repo, repo.git("remote").split()
        self.name = name or _usual(repo, names)
        self.is_configured = self.name in names
        is_address = not self.name.startswith("-") and any(mark in self.name for mark in ":/.")
        if not self.is_configured and not is_address:
            raise BadInput(
                "unknown_remote", f"there is no remote {self.name}", hint="`git remote` lists them"
            )
        self._key = remote_key(self.name)
        self.branch = branch or repo.config(f"workflow.{self._key}.statebranch")
        if self.branch and not repo.run("check-ref-format", f"refs/heads/{self.branch}").ok:
            raise BadInput(
                "invalid_branch", f"'{self.branch}' is not a branch name", hint="try workflow-state"
            )
        if self.branch:
            self.state_ref = f"refs/heads/{self.branch}"
        else:
            self.state_ref = layout.STATE_REF
        self._tracking = {self.state_ref: tracking_ref(self.name)}
        if not self.branch:
            self._tracking[layout.NOTES_REF] = tracking_ref(self.name, "notes")

    @property
    def label(self) -> str:
        """Its name as it may be shown. A URL may hold a password."""
        scheme, slashes, rest = self.name.partition("://")
        return scheme + slashes + rest.rpartition("@")[2]

    def unreachable(self, result: Result) -> Broken:
        return Broken(
            "remote_unreachable",
            f"cannot reach {self.label}: {result.complaint}",
            hint="your state is kept; once `git fetch` works, run the command again",
        )

    def look(self, *branches: str) -> dict[str, str]:
        """What the remote's state, notes and these branches point at."""
        wanted = [*self._tracking, *(f"refs/heads/{branch}" for branch in branches)]
        result = self.repo.run("ls-remote", "--", self.name, *wanted)
        if not result.ok:
            raise self.unreachable(result)
        rows = (row.split("\t") for row in result.text.splitlines())
        return {ref: commit for commit, ref in rows if ref in wanted}

    def fetch(self, seen: dict[str, str]) -> tuple[str | None, str | None]:
        """Bring the tracking refs in line with what `look` saw.

        Returns the remote's state and notes.
        """
        objects = self.repo.objects
        places = {ref: self._place(ref) for ref in seen}
        if stale := {ref: place for ref, place in places.items() if objects.id(place) != seen[ref]}:
            if not (result := fetch(self.repo, self.name, stale)).ok:
                raise self.unreachable(result)
        for ref, place in self._tracking.items():
            if ref not in seen and objects.id(place):
                self.repo.git("update-ref", "-d", place)
        state, notes = (
            objects.id(places[ref]) if ref in seen else None
            for ref in (self.state_ref, layout.NOTES_REF)
        )
        if state and self.branch and not objects.id(f"{state}:{layout.FORMAT_PATH}"):
            self.repo.git("update-ref", "-d", places[self.state_ref])
            raise BadInput(
                "branch_taken",
                f"the branch {self.branch} of {self.label} holds something other than workflow"
                " state",
                hint="name a new branch, such as workflow-state",
            )
        return state, notes

    def fetch_branches(self, branches: list[str]) -> None:
        """Update the remote-tracking copies of those that the remote has."""
        seen = self.look(*branches)
        places = {ref: self._place(ref) for ref in seen if ref not in self._tracking}
        objects = self.repo.objects
        if stale := {ref: place for ref, place in places.items() if objects.id(place) != seen[ref]}:
            if not (result := fetch(self.repo, self.name, stale)).ok:
                raise self.unreachable(result)

    def fetch_commit(self, commit: str) -> None:
        """Get the head of a pull request, which may be on none of the remote's branches."""
        if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
            raise BadInput("unknown_revision", f"{commit} is no commit's id", hint="give it whole")
        if not self.repo.objects.id(commit):
            source = "upstream" if self.repo.config("remote.upstream.url") else self.name
            if not (result := fetch(self.repo, source, {commit: tracking_ref(source, "pull")})).ok:
                raise self.unreachable(result)

    def push(self, refs: dict[str, str], replaced: dict[str, str]) -> dict[str, str]:
        """Move each remote ref forward to a commit. Returns why, for each that did not move.

        The state holds no code, so the hooks that judge code are not run. `replaced` has what a ref
        holds from before a redaction: only that is ever overwritten.
        """
        options = ["--porcelain", "--no-verify", "--no-follow-tags", "--no-recurse-submodules"]
        options += [f"--force-with-lease={ref}:{old}" for ref, old in replaced.items()]
        result = self.repo.run(
            "push", *options, "--", self.name, *(f"{new}:{ref}" for ref, new in refs.items())
        )
        rows = [row.split("\t") for row in result.text.splitlines() if row.count("\t") == 2]
        if not rows and not result.ok:
            return dict.fromkeys(refs, result.complaint)
        failed = {
            move.rpartition(":")[2]: f"{why} {result.complaint}"
            for flag, move, why in rows
            if flag == "!"
        }
        moves = "".join(
            f"update {self._tracking[ref]} {new}\n"
            for ref, new in refs.items()
            if ref not in failed
        )
        self.repo.git("update-ref", "--stdin", data=moves.encode())
        return failed

    def find_carrier(self) -> str | None:
        """The one branch, of those that a clone brought along, that holds workflow state."""
        if self.branch or not self.is_configured:
            return None
        prefix = f"refs/remotes/{self.name}/"
        refs = self.repo.git("for-each-ref", "--format=%(refname)", prefix).split()
        found = [
            ref
            for ref in refs
            if self.repo.objects.id(f"{ref}:{layout.record_path(layout.PROJECT_ID)}")
        ]
        if len(found) == 1:
            return found[0].removeprefix(prefix)
        return None

    def remember_branch(self) -> None:
        if self.branch and self.branch != self.repo.config(f"workflow.{self._key}.statebranch"):
            self.repo.git("config", "--local", f"workflow.{self._key}.stateBranch", self.branch)

    def _place(self, ref: str) -> str:
        """Name the local ref that follows one of the remote's."""
        return (
            self._tracking.get(ref) or f"refs/remotes/{self.name}/{ref.removeprefix('refs/heads/')}"
        )
