import io
import json
import sys
from pathlib import Path

import click

from gitflow_state.actions import plans
from gitflow_state.cli.call import Call, reads
from gitflow_state.errors import BadInput
from gitflow_state.values import Json, inert


def _render(result: Json) -> str:
    return "".join(f"Wrote {inert(path)}\n" for path in result["written"]) or str(result["text"])


@click.command("export")
@click.option(
    "--output", "-o", metavar="FILE", help="Write the Plan here. Default: standard output."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "json", "text"]),
    help="Default: markdown, or by FILE's name. text is the file that the Plan came from.",
)
@click.option(
    "--artifacts",
    metavar="DIR",
    help="Write the Plan, its manifests and the workers' reports here.",
)
@reads(_render)
def command(call: Call, output: str | None, form: str | None, artifacts: str | None) -> Json:
    """Write a Task's Plan as a file that --plan reads back the same.

    Example: git workflow task export --output plan.md
    """
    if artifacts:
        if output or form:
            raise click.UsageError("--artifacts goes without --output and --format")
        from gitflow_state.pipeline.artifacts import export

        found = export(call.ctx, call.id, artifacts)
        return {**found, "written": found["files"]}
    result = plans.export(call.ctx, call.id)
    as_json = form == "json" if form else (output or "").lower().endswith(".json")
    if as_json:
        text = json.dumps(result["plan"], indent=2) + "\n"
    elif form == "text" and result["planText"]:
        text = result["planText"]
        if output in (None, "-"):
            text = "\n".join(map(inert, text.expandtabs().split("\n")))
    else:
        text = result["markdown"]
    written = []
    if isinstance(sys.stdout, io.TextIOWrapper):
        # it is a file to be read back, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    if output is not None and output != "-":
        try:
            Path(output).write_text(text, encoding="utf-8")
        except OSError as error:
            cause = f"cannot write {output}: {error.strerror}"
            raise BadInput(
                "file_unwritable", cause, hint="name a file in a folder that exists"
            ) from None
        written.append(output)
    if not call.as_json:
        result["text"] = text
    return {**result, "written": written}
