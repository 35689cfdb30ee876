import os

import click

from gitflow_state.actions import tasks
from gitflow_state.cli.call import Call, writes
from gitflow_state.formats.inputs import plan_from
from gitflow_state.git.patterns import literal_prefix
from gitflow_state.values import Json


def _require_from_top(top: str, pattern: str) -> None:
    """In a subdirectory, a path that exists only from there was probably not meant from the top."""
    lead, here = literal_prefix(pattern), os.path.relpath(os.getcwd(), top)
    if (
        lead
        and not here.startswith("..")
        and os.path.lexists(lead)
        and not os.path.lexists(os.path.join(top, lead))
    ):
        raise click.UsageError(
            f"paths start at the top of the repository: write {os.path.join(here, pattern)}"
        )


@click.command("new")
@click.argument("title", required=False)
@click.option(
    "--plan", "file", metavar="FILE", help="The Plan, in JSON or Markdown; - reads it from stdin."
)
@click.option(
    "--path",
    "paths",
    metavar="GLOB",
    multiple=True,
    help="What it may change; with --plan, in each Step that names no path. Repeatable.",
)
@click.option(
    "--check", "checks", metavar="CMD", multiple=True, help="What must pass at its end. Repeatable."
)
@click.option(
    "--adopt",
    is_flag=True,
    help="Take the current branch with its commits. Their files are the default paths.",
)
@click.option(
    "--spike", is_flag=True, help="Try something out, and end in a finding. It starts at once."
)
@click.option(
    "--start", is_flag=True, help="Start the first Step as soon as the Task is authorized."
)
@click.option("--base", metavar="BRANCH", help="Start from, and land on, another of the bases.")
@writes()
def command(
    call: Call,
    title: str | None,
    file: str | None,
    paths: tuple[str, ...],
    checks: tuple[str, ...],
    adopt: bool,
    spike: bool,
    start: bool,
    base: str | None,
) -> Json:
    """Create a Task, and ask for its authorization.

    A standing rule that covers its Plan authorizes it at once.

    With only a TITLE it is a draft, which still needs a Plan. So is a plan in any agent's Markdown,
    if a Step of it lists no files. Paths start at the top of the repository. A Plan in Markdown,
    and one with two Steps in JSON:

    \b
      # Fix the typo
      ## Execution Boundary
      - src/cli.py

    \b
      {"title": "Rate limiting", "objective": "Answer 429 above the limit",
       "steps": [{"title": "Limiter", "paths": ["src/**", "tests/**"]},
                 {"title": "Document it", "paths": ["README.md"]}]}

    Example: git workflow task new "Fix the typo" --path src/cli.py --check "pytest -q" --start
    """
    for path in paths:
        _require_from_top(call.ctx.repo.directory, path)
    if file:
        with plan_from(file, paths) as written:
            written.add_checks(checks)
            if title:
                written.amend(title=title)
            return tasks.new(call.ctx, written, adopt, start or spike, spike, base)
    if title is None:
        raise click.UsageError("give a TITLE or --plan FILE")
    if paths or spike:
        step = {"title": title, "paths": list(paths) or ["**"], "checks": list(checks)}
        plan = {"title": title, "steps": [step]}
        return tasks.new(call.ctx, plan, adopt, start or spike, spike, base)
    if adopt:
        return tasks.adopt(call.ctx, title, list(checks), start, base)
    if checks:
        raise click.UsageError("say what the Task may change, with --path GLOB")
    return tasks.new_draft(call.ctx, title, start, base)
