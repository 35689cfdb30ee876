import os
from pathlib import Path

import click

from gitflow_state.actions import report
from gitflow_state.cli.call import Call, reads
from gitflow_state.errors import BadInput
from gitflow_state.values import Json, inert
from gitflow_state.views.markdown import task_markdown


def _said(result: Json) -> str:
    if result["output"]:
        return f"Wrote {inert(result['output'])}\n"
    return str(result[result["format"]])


def _save(file: str, text: str) -> str:
    try:
        Path(file).write_text(text, encoding="utf-8")
    except OSError as error:
        what = f"cannot write {file}: {error.strerror}"
        raise BadInput(
            "cannot_write", what, hint="give --output a file in a folder that exists"
        ) from None
    return os.path.abspath(file)


@click.command("report")
@click.argument("record", metavar="[ID]", required=False)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="The file; - is stdout.",
)
@click.option("--markdown", is_flag=True, help="One Task as Markdown, for a pull request.")
@reads(_said)
def command(call: Call, record: str | None, output: str | None, markdown: bool) -> Json:
    """Write the work as one HTML page, or a Task as Markdown.

    The page has a board, each Milestone's dependency graph, and each Task's timeline, evidence and
    reviews. It works offline. An ID narrows it to one Task or Milestone. Without --output the
    report goes to stdout; at a terminal the page goes to workflow/report.html in the Git directory.

    Example: git workflow report --output report.html
    """
    if markdown:
        kind, text = "markdown", task_markdown(report.one_task(call.ctx, record or call.id))
    else:
        from gitflow_state.views.html import page

        kind, text = "html", page(report.gather(call.ctx, record or call.id))
        if output is None and os.isatty(1) and not call.as_json:
            output = os.path.join(call.ctx.repo.common_dir, "workflow", "report.html")
    if output is None or output == "-":
        return {"format": kind, "output": None, kind: text}
    return {"format": kind, "output": _save(output, text)}
