import click

from gitflow_state.actions.doctor import doctor
from gitflow_state.cli.call import Call, writes
from gitflow_state.values import Json
from gitflow_state.views.reports import doctor_text


@click.command("doctor")
@click.option(
    "--repair", is_flag=True, help="Mend what can be mended, and say so. No record is discarded."
)
@writes(doctor_text)
def command(call: Call, repair: bool) -> Json:
    """Check Git's locks, the hooks, the state, its records, the agenda and the notes.

    Example: git workflow doctor --repair
    """
    with call.patiently():
        return doctor(call.ctx, repair)
