"""The Plan and the Brief: what people and agents write."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, StringConstraints, Tag, model_validator

from gitflow_state.git.patterns import any_match, is_literal, spelled
from gitflow_state.model.base import Model, Text, Title
from gitflow_state.model.tokens import Budget


def _pattern(value: str) -> str:
    """Refuse what is no path within the repository, and write a trailing slash out."""
    names = [name for name in value.split("/") if name not in ("", ".")]
    if value.startswith(("/", "~/")) or ".." in names:
        raise ValueError(
            f"'{value}' lies outside the repository; give a path from its top, such as src/**"
        )
    if value.startswith((":", "!")) or "\0" in value or ".git" in map(str.lower, names):
        raise ValueError(
            f"'{value}' should be a path or a glob, such as src/**; exclusions go in `forbidden`"
        )
    pattern = "/".join(names) or "**"
    is_from_top = value.startswith("./")
    names_folders = value.endswith("/") and not is_literal(pattern) and not pattern.endswith("**")
    if names_folders and (len(names) > 1 or is_from_top):
        return f"{pattern}/**"
    if names_folders:
        return f"**/{pattern}/**"
    return spelled(pattern) if is_from_top else pattern


def _command(value: str) -> str:
    if "\0" in value:
        raise ValueError("should not hold a NUL character")
    return value


Pattern = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=1024),
    AfterValidator(_pattern),
]
Command = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000),
    AfterValidator(_command),
]
StepId = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")
]
Texts = Annotated[list[Text], Field(max_length=1000)]
Patterns = Annotated[list[Pattern], Field(max_length=1000)]
Commands = Annotated[list[Command], Field(max_length=100)]
KnowledgeImpact = Literal["none", "update", "create", "retire"]
GraphUse = Literal["code-aware", "not-applicable"]


class Criterion(Model):
    """An acceptance criterion that names the test which proves it."""

    text: Text = Field(min_length=1)
    test: Title


def _form(criterion: object) -> str:
    return "object" if isinstance(criterion, dict | Criterion) else "text"


# With the tags, a mistake is reported for the form that was meant, and not for both.
_TextOrCriterion = Annotated[
    Annotated[Text, Tag("text")] | Annotated[Criterion, Tag("object")], Discriminator(_form)
]


class PlanStep(Model):
    """`id` and `dependsOn` are filled in when the Plan is validated."""

    id: StepId = ""
    title: Title
    description: Text = ""
    paths: Patterns = Field(min_length=1)
    checks: Commands = []
    depends_on: list[str] = Field(default=[], max_length=1000)


class Plan(Model):
    title: Title
    objective: Text | None = None
    acceptance: list[_TextOrCriterion] = Field(default=[], max_length=1000)
    risks: Texts = []
    priority: int = Field(default=2, ge=0, le=4, strict=True)
    depends_on: list[Title] = Field(default=[], max_length=1000)
    knowledge_impact: KnowledgeImpact | None = None
    knowledge_impact_reason: Text | None = None
    knowledge_targets: Patterns = []
    graph_use: GraphUse | None = None
    forbidden: Patterns = []
    repair_paths: Patterns = []  # what a repair Step may change beside the Steps' paths
    token_budget: Budget | None = None  # in place of the policy's
    verify: Commands = []
    steps: list[PlanStep] = Field(min_length=1, max_length=500)

    @model_validator(mode="after")
    def _order_steps(self) -> Self:
        graph: dict[str, list[str]] = {}
        for index, step in enumerate(self.steps):
            step.id = step.id or f"S{index + 1}"
            if "depends_on" not in step.model_fields_set:
                step.depends_on = [self.steps[index - 1].id] if index else []
            if step.id in graph:
                raise ValueError(f"steps[{index}].id: {step.id} is used twice")
            graph[step.id] = step.depends_on
        for index, step in enumerate(self.steps):
            if unknown := [name for name in step.depends_on if name not in graph]:
                raise ValueError(f"steps[{index}].dependsOn: there is no Step {unknown[0]}")
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            raise ValueError(
                f"steps: dependsOn has a cycle: {' -> '.join(error.args[1])}"
            ) from None
        return self

    @model_validator(mode="after")
    def _targets_can_change(self) -> Self:
        if self.knowledge_targets and self.knowledge_impact == "none":
            raise ValueError("knowledgeTargets: should be empty when knowledgeImpact is none")
        for target in self.knowledge_targets:
            if any_match(self.forbidden, target):
                raise ValueError(f"knowledgeTargets: {target} must change, but is forbidden")
        return self


class Unknown(Model):
    question: Title
    blocking: bool = False


class Brief(Model):
    """What is wanted and why: a Discovery's content, a spec, and the Brief of a Task."""

    goal: Text = Field(min_length=1)
    acceptance: Texts = []
    scope: Texts = []
    out_of_scope: Texts = []
    constraints: Texts = []
    unknowns: list[Unknown] = Field(default=[], max_length=1000)
    success_signal: Text | None = None
