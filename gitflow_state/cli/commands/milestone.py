import click

from gitflow_state.actions import milestones
from gitflow_state.cli.call import Call, reason_option, timeout_option, writes
from gitflow_state.cli.commands.approve import approve, key_option
from gitflow_state.model.milestone import Disposition
from gitflow_state.values import Json

_checks = click.option(
    "--check", "checks", metavar="CMD", multiple=True, help="Must pass on the base. Repeatable."
)
_outcome = click.option("--outcome", metavar="TEXT", help="What will be true at the end.")


@click.group("milestone")
def command() -> None:
    """Authorize, validate and accept Tasks together.

    Example: git workflow milestone new "Version 2" --task 7K3M9Q2X --task H82MZ0WB
    """


@command.command("new")
@click.argument("title")
@click.argument("more_ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--task",
    "task_ids",
    metavar="ID",
    multiple=True,
    required=True,
    help="A required Task. More may follow.",
)
@_checks
@_outcome
@click.option(
    "--unattended",
    is_flag=True,
    help="Let independently reviewed members merge locally without asking.",
)
@writes()
def new(
    call: Call,
    title: str,
    more_ids: tuple[str, ...],
    task_ids: tuple[str, ...],
    checks: tuple[str, ...],
    outcome: str | None,
    unattended: bool,
) -> Json:
    """Group Tasks under one authorization.

    Example: git workflow milestone new "Version 2" --task 7K3M9Q2X --check "pytest -q" --unattended
    """
    return milestones.new(
        call.ctx, title, [*task_ids, *more_ids], list(checks), unattended, outcome
    )


@command.command("amend")
@click.option(
    "--require", "required", metavar="ID", multiple=True, help="Add a Task, or require it again."
)
@click.option("--waive", "waived", metavar="ID", multiple=True, help="Do without a member.")
@click.option("--cancel", "cancelled", metavar="ID", multiple=True, help="Strike a member.")
@click.option("--title", help="A new title.")
@_outcome
@_checks
@click.option("--unattended/--attended", default=None, help="Whether members merge without asking.")
@reason_option("Why. Needed to waive or cancel a member.", required=False)
@writes()
def amend(
    call: Call,
    required: tuple[str, ...],
    waived: tuple[str, ...],
    cancelled: tuple[str, ...],
    checks: tuple[str, ...],
    reason: str | None,
    **fields: object,
) -> Json:
    """Change a Milestone. It then needs a new authorization.

    Example: git workflow milestone amend --waive 7K3M9Q2X --reason "Moved to the next release"
    """
    if (waived or cancelled) and not reason:
        raise click.UsageError("say why, with --reason TEXT")
    groups: dict[Disposition, tuple[str, ...]] = {
        "required": required,
        "waived": waived,
        "cancelled": cancelled,
    }
    members = [(name, disposition) for disposition, names in groups.items() for name in names]
    return milestones.amend(
        call.ctx, reason or "amended", members, call.id, checks=list(checks) or None, **fields
    )


@command.command("validate")
@timeout_option("The limit for each check.")
@writes()
def validate(call: Call, timeout: float | None) -> Json:
    """Run its checks on the base, and ask for acceptance.

    Example: git workflow milestone validate
    """
    return milestones.validate(call.ctx, call.id, timeout)


@command.command("accept")
@click.option(
    "--confirmation-code", "code", metavar="CODE", required=True, help="The MSA- code of its gate."
)
@key_option
@writes()
def accept(call: Call, code: str, key: str | None) -> Json:
    """Accept a validated Milestone. This is a person's command.

    It needs --actor, and the same proof as `approve`. Repeating it changes nothing.

    Example: git workflow milestone accept --id 7K3M9Q2X --actor Ada --confirmation-code
    MSA-H82MZ0WB
    """
    if not (click.get_current_context().params["actor"] or "").strip():
        raise click.UsageError("say who accepts, with --actor NAME")
    return milestones.already_accepted(call.ctx, code, call.id) or approve(call, code, key)


@command.command("cancel")
@reason_option("Why.", required=False, default="no reason given")
@writes()
def cancel(call: Call, reason: str) -> Json:
    """Close a Milestone for good. Nothing in Git is reversed.

    Example: git workflow milestone cancel --reason "Plans have changed"
    """
    return milestones.cancel(call.ctx, reason, call.id)
