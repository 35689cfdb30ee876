"""The Project and its policy."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gitflow_state.git.containment import is_within
from gitflow_state.git.patterns import any_match
from gitflow_state.model.base import Approval, BranchName, Level, Model, ObjectId, Record
from gitflow_state.model.plan import Command, Commands, Patterns
from gitflow_state.model.tokens import Budget
from gitflow_state.values import digest

Name = Annotated[str, StringConstraints(pattern=r"^[^\s@,][^\s,]{0,199}$")]  # a signer or a login


class Owners(Model):
    """Those of whom `count` must accept a change to `paths`. In a section the last match wins."""

    paths: list[str] = Field(min_length=1)
    names: list[Name]
    count: int = Field(default=1, ge=1)
    section: str = ""


class StandingRule(Model):
    """Authorizes each Plan that stays within `paths`, and runs only the policy's checks.

    With a `login` it covers that bot's pull requests instead, and no Plan.
    """

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$")
    paths: Patterns = Field(min_length=1)
    excepted: Patterns
    max_lines: int | None = Field(ge=1)  # added and removed, over all of a Task's commits
    accept: Literal["person", "automatic"]
    login: Name | None = None

    def outside(self, paths: Iterable[str]) -> list[str]:
        """List the files among these that the rule leaves out."""
        return [
            path
            for path in paths
            if not any_match(self.paths, path) or any_match(self.excepted, path)
        ]

    def holds(self, pattern: str) -> bool:
        """Is a Plan's pattern within the rule? One that only reaches into what is excepted is."""
        is_excepted = is_within(pattern, self.excepted) or any_match(self.excepted, pattern)
        return is_within(pattern, self.paths) and not is_excepted

    def forbids(self, patterns: list[str]) -> list[str]:
        """List what a Plan with these patterns must not change under the rule.

        A pattern also matches all below a folder of its name, which `**/*.md` does not hold.
        """
        below = [f"{pattern}/**" for pattern in patterns if not pattern.endswith("**")]
        return self.excepted + [pattern for pattern in below if not is_within(pattern, self.paths)]


class Policy(Model):
    approval: Level = "witnessed"
    approvers: list[str] = []  # the lines of an SSH allowed-signers file
    review: Literal["standard", "strict", "peer"] = "standard"
    landing: Literal["local", "forge"] = "local"
    ungoverned: Patterns = []
    base: BranchName
    tool_version: str | None = None
    checks: Commands = []  # of every Task
    setup: Command | None = None  # prepares a new worktree
    evidence: Literal["full", "checks"] = "full"
    # These four correct what `evidence.path_kinds` takes a path to be.
    tests: Patterns = []
    test_config: Patterns = []
    sources: Patterns = []
    documents: Patterns = []
    standing: list[StandingRule] = Field(default=[], max_length=100)
    merge: Literal["merge", "squash", "rebase"] = "merge"
    own_commits: Literal["ask", "refuse"] = "ask"
    bases: Patterns = []  # the further branches on which a Task may land
    base_history: list[ObjectId] = []  # what those had at `init`, which needs no Task
    owners: list[Owners] = Field(default=[], max_length=5000)
    acceptance: Literal["gate", "forge"] = "gate"
    reviewers: list[Name] = []  # the logins whose approval of a pull request counts
    token_budget: Budget | None = None  # of each Task's workers

    def commands(self) -> list[str]:
        if self.setup:
            return [*self.checks, self.setup]
        return self.checks


class Settings(Policy):
    """What the guard needs to know of the Project and the Knowledge Map.

    It is derived, as the agenda is.
    """

    project_id: str
    baseline: list[str]
    open_work: list[str] = []
    hook_directories: list[str]
    approved: bool
    canonical: dict[str, str]


class PolicyChange(Model):
    previous: Policy
    approval: Approval


class Project(Record):
    kind: Literal["project"] = "project"
    id: Literal["PROJECT"] = "PROJECT"
    status: Literal["active"] = "active"
    baseline: list[ObjectId]
    # the other tips at `init`, which may be pushed, but not to the base
    open_work: list[ObjectId] = []
    # tracked hook directories, to which the guard's lines may be added
    hook_directories: list[str] = []
    policy: Policy
    proposed: Policy | None = None
    changes: list[PolicyChange] = []

    def foundation_hash(self) -> str:
        """Name what the first gate binds for good. Format 1 had no `open_work`."""
        bound = [self.project_id, self.baseline, self.hook_directories]
        if self.open_work:
            bound.append(self.open_work)
        return digest(bound)
