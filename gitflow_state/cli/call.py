"""What every command shares: its common options, and how its result is printed."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from gitflow_state.actions.context import Context
from gitflow_state.cli import terminal
from gitflow_state.hosts import presence
from gitflow_state.state.local_gates import PersonNeeded
from gitflow_state.values import Json, inert
from gitflow_state.views.answers import answer_text, outcome_text
from gitflow_state.views.output import print_json
from gitflow_state.workspace import progress

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer


Handler = Callable[..., Any]
Render = Callable[[Any], str]


@dataclass
class Call:
    """A handler's first argument."""

    ctx: Context
    id: str | None
    as_json: bool
    has_asked: bool = False  # the handler has itself put the gate that it opened to the person

    @property
    def is_interactive(self) -> bool:
        return not self.as_json and presence.is_at_terminal()

    def patiently(self) -> AbstractContextManager[None]:
        """At a terminal, show a spinner once the block has run for a second.

        Every read runs in one.
        """
        label = click.get_current_context().command_path
        if self.is_interactive:
            return terminal.spinner_if_slow(label)
        return nullcontext()


_COMMON = [
    click.option(
        "--id", "id_", metavar="ID", help="The record: its id, or a unique start or end of it."
    ),
    click.option("--repo", type=click.Path(), help="The repository. Default: the current one."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
]
_WRITING = [
    click.option(
        "--actor", metavar="NAME", help="Who acts. Default: $GIT_WORKFLOW_ACTOR, then user.name."
    ),
    click.option(
        "--expected-revision",
        type=int,
        metavar="N",
        help="Refuse unless the record is at this revision.",
    ),
]


def _wrap(
    handler: Handler, options: list[Any], finish: Callable[[Call, Json], None]
) -> Callable[..., int]:
    @functools.wraps(handler)
    def run(
        id_: str | None,
        repo: str | None,
        as_json: bool,
        actor: str | None = None,
        expected_revision: int | None = None,
        **parameters: object,
    ) -> int:
        with Context(repo, actor, expected_revision) as ctx:
            call = Call(ctx, id_, as_json)
            result = handler(call, **parameters)
            if as_json:
                print_json(result)
            else:
                finish(call, result)
        return 1 if result.get("ok") is False else 0

    for option in reversed(options):
        run = option(run)
    return run


def reads(render: Render) -> Callable[[Handler], Callable[..., int]]:
    """Decorate, innermost, a command that only reads. A result with `ok` false exits 1."""

    def finish(call: Call, result: Json) -> None:
        sys.stdout.write(render(result))

    return lambda handler: _wrap(_with_patience(handler), _COMMON, finish)


def writes(render: Render = outcome_text) -> Callable[[Handler], Callable[..., int]]:
    """The same for a command that writes. At a terminal, a gate that it opens is asked at once."""

    def finish(call: Call, outcome: Json) -> None:
        sys.stdout.write(render(outcome))
        upcoming: Answer | None = outcome.get("next")
        if upcoming and upcoming["action"] == "approve" and call.is_interactive:
            upcoming = _ask_now(call, upcoming)
        if upcoming and (upcoming["action"] != "idle" or upcoming["warnings"]):
            sys.stdout.write(answer_text(upcoming))

    return lambda handler: _wrap(_with_person(handler), [*_COMMON, *_WRITING], finish)


def _ask_now(call: Call, gate: Answer) -> Answer | None:
    """Put a gate to the person, and return what comes after a yes."""
    decided = None if call.has_asked else terminal.decide(call.ctx, gate)
    if decided is None:
        print(f"Left open. Later: git workflow {gate['requiredHumanGate']['reply']}")
        return None
    sys.stdout.write(outcome_text(decided))
    upcoming: Answer = decided["next"]
    return upcoming


def timeout_option(help_text: str, name: str = "timeout") -> Callable[[Handler], Handler]:
    seconds = click.FloatRange(0, min_open=True)
    return click.option("--timeout", name, type=seconds, metavar="SECONDS", help=help_text)


summary_option = click.option(
    "--summary", metavar="TEXT", help="What was done, for the gate; of a spike, its finding."
)


def _with_patience(handler: Handler) -> Handler:
    @functools.wraps(handler)
    def run(call: Call, **parameters: object) -> Any:
        with call.patiently():
            return handler(call, **parameters)

    return run


def _say(line: str) -> None:
    print(inert(line), file=sys.stderr, flush=True)


def _with_person(handler: Handler) -> Handler:
    """Show which check is running. At a terminal, also ask a local gate at once."""

    @functools.wraps(handler)
    def run(call: Call, **parameters: object) -> Any:
        if call.is_interactive:
            progress.show_with(terminal.spinner)
        else:
            progress.show_with(progress.heartbeat(_say))
        try:
            return handler(call, **parameters)
        except PersonNeeded as need:
            decided = None
            if call.is_interactive:
                decided = terminal.decide(call.ctx, need.answer)
            if decided is None:
                raise
            if need.is_done_by_a_yes:
                return decided
            return handler(call, **parameters)

    return run


def reason_option(help_text: str, **settings: Any) -> Callable[[Handler], Handler]:
    def not_blank(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
        if value is not None and not 0 < len(value.strip()) <= 10_000:
            raise click.BadParameter("give a few words, at most 10,000 characters")
        return value and value.strip().encode(errors="replace").decode()

    return click.option(
        "--reason",
        metavar="TEXT",
        callback=not_blank,
        help=help_text,
        **{"required": True, **settings},
    )
