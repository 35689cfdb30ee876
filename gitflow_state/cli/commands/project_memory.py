import click

from gitflow_state.actions import knowledge, queries
from gitflow_state.cli.call import Call, reads, writes
from gitflow_state.model.knowledge import CATEGORIES
from gitflow_state.values import Json
from gitflow_state.views.reports import knowledge_text


@click.group("project-memory")
def command() -> None:
    """Keep the Knowledge Map: the documents that agents rely on.

    Example: git workflow project-memory show
    """


@command.command("scan")
@writes()
def scan(call: Call) -> Json:
    """Propose the documents at HEAD that the Map lacks.

    Example: git workflow project-memory scan
    """
    return knowledge.scan(call.ctx)


@command.command("show")
@reads(knowledge_text)
def show(call: Call) -> Json:
    """Show the Map, its gaps and its conflicts.

    Example: git workflow project-memory show
    """
    return queries.knowledge_map(call.ctx)


@command.command("classify")
@click.argument("path")
@click.option("--category", type=click.Choice(CATEGORIES), help="What the file is about.")
@click.option(
    "--role",
    type=click.Choice(["canonical", "supporting"]),
    help="Default for a new file: supporting.",
)
@click.option("--remove", is_flag=True, help="Take the file off the Map, and out of later scans.")
@writes()
def classify(call: Call, path: str, category: str | None, role: str | None, remove: bool) -> Json:
    """Propose to add, reclassify or remove one file.

    PATH starts at the top of the repository.

    Example: git workflow project-memory classify docs/api.md --category architecture --role
    canonical
    """
    return knowledge.classify(call.ctx, path, category, role, remove)


@command.command("reconcile")
@writes()
def reconcile(call: Call) -> Json:
    """Take the mapped files' content from HEAD.

    Example: git workflow project-memory reconcile
    """
    return knowledge.reconcile(call.ctx)
