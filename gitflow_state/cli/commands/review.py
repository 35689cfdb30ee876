import os
from typing import get_args

import click

from gitflow_state.actions import review
from gitflow_state.cli.call import Call, reason_option, timeout_option, writes
from gitflow_state.formats.inputs import read_json, read_text
from gitflow_state.hosts import presence
from gitflow_state.hosts.known import HOSTS
from gitflow_state.model.review import Opinion, Scope, Verdict
from gitflow_state.values import Json, inert
from gitflow_state.views.answers import outcome_text

Pairs = tuple[tuple[str, str], ...]
_note = click.option(
    "--note", default="", metavar="TEXT", help="What the reviewer should not miss in this round."
)


@click.group("review")
def command() -> None:
    """Review finished work, uncommitted files, a plan or a range of commits, in rounds.

    Example: git workflow review run --panel
    """


def _decisions_in(file: str) -> list[object]:
    """Read a list of decisions, one decision, or an object that has them as `decisions`."""
    given = read_json(file)
    if isinstance(given, dict) and "decisions" in given:
        given = given["decisions"]
    return given if isinstance(given, list) else [given]


def _opened_text(outcome: Json) -> str:
    """Show the round. What is handed to a reviewer is never wrapped, so that it can be copied."""
    if "prompt" in outcome:
        return (
            f"{outcome_text(outcome)}\nHand the reviewer this, once for all"
            f" rounds:\n{inert(outcome['prompt'])}\n\n"
        )
    return f"{outcome_text(outcome)}\n{outcome['roundStart']}\n"


@command.command("open")
@click.argument("subjects", metavar="[FILE...|RANGE]", nargs=-1)
@click.option(
    "--describe", metavar="TEXT", help="The context: what the work is, and what it should achieve."
)
@click.option("--task", "request", metavar="TEXT", help="What the reviewer is to check.")
@click.option("--plan", metavar="FILE", help="Review this plan file, without a Task.")
@click.option("--range", "commits", metavar="RANGE", help="Review these commits, without a Task.")
@click.option(
    "--scope",
    type=click.Choice(get_args(Scope), False),
    help="Fixed in round 1. Default: by the subject.",
)
@click.option("--max-rounds", type=click.IntRange(1, 20), metavar="N", help="Default: 5.")
@click.option("--files", is_flag=True, help="Talk to the reviewer through files in .dual-review/.")
@_note
@writes(_opened_text)
def open_(
    call: Call,
    subjects: tuple[str, ...],
    describe: str | None,
    request: str | None,
    plan: str | None,
    commits: str | None,
    scope: Scope | None,
    max_rounds: int | None,
    files: bool,
    note: str,
) -> Json:
    """Open a round, or show the open one again.

    With --describe it reviews each FILE as it is in the work tree, committed or not, and needs no
    Task. A folder stands for its changed files. Without --describe, one FILE is a plan.

    Example: git workflow review open src/limit.py tests --describe "Limit each client" --files
    """
    if sum(map(bool, (subjects, plan, commits, call.id))) > 1:
        raise click.UsageError("name one thing to review: files, a plan file, a range, or --id")
    if len(subjects) == 1:
        [subject] = subjects
        if os.path.isfile(subject) and not describe:
            plan, subjects = subject, ()
        elif not os.path.lexists(subject) and (".." in subject or not describe):
            commits, subjects = subject, ()
    return review.open_round(
        call.ctx,
        call.id,
        plan=plan,
        commits=commits,
        scope=scope,
        max_rounds=max_rounds,
        note=note,
        files=files,
        paths=subjects,
        description=describe,
        request=request,
    )


@command.command("submit")
@click.option("--verdict", type=click.Choice(get_args(Verdict), False))
@click.option("--summary", default="", metavar="TEXT", help="What the reviewer found.")
@click.option(
    "--file", metavar="FILE", help="A review with findings, as Markdown or JSON; - reads stdin."
)
@click.option(
    "--key",
    metavar="FILE",
    help="Sign it with an approver's SSH key, which makes it a person's review.",
)
@writes()
def submit(
    call: Call, verdict: Verdict | None, summary: str, file: str | None, key: str | None
) -> Json:
    """Record a verdict.

    At a terminal it asks, and counts as a person's review once you answer. Otherwise it is only
    claimed.

    Example: git workflow review submit --verdict NEEDS_WORK --summary "The limit is off by one"
    """
    if bool(file) == bool(verdict) or (file and summary):
        raise click.UsageError("give either --verdict or --file")
    text = read_text(file) if file else ""

    def hand_in(by_person: bool) -> Json:
        if verdict:
            return review.submit(call.ctx, verdict, summary, call.id, by_person, key)
        return review.submit_text(call.ctx, text, call.id, by_person, key)

    if key or not presence.is_at_terminal():
        return hand_in(False)
    from gitflow_state.cli import own_review  # `rich` takes 20 ms

    if verdict:
        opinion = Opinion.parse({"verdict": verdict, "summary": summary}, "review")
        return own_review.submit(call, opinion, hand_in)
    return own_review.submit(call, text, hand_in)


@command.command("wait")
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=review.WAIT_SECONDS,
    metavar="SECONDS",
    show_default=True,
)
@writes()
def wait(call: Call, timeout: float) -> Json:
    """Wait for the reviewer's answer, and record it.

    Example: git workflow review wait --timeout 600
    """
    return review.wait(call.ctx, call.id, timeout)


@command.command("respond")
@click.option(
    "--accept",
    nargs=2,
    multiple=True,
    metavar="ID REASON",
    help="It is real, and the change is made.",
)
@click.option(
    "--reject",
    nargs=2,
    multiple=True,
    metavar="ID REASON",
    help="It is wrong, or outside the scope.",
)
@click.option(
    "--inline-fix",
    nargs=2,
    multiple=True,
    metavar="ID REASON",
    help="Fixed locally; no contract changed.",
)
@click.option(
    "--in",
    "places",
    nargs=2,
    multiple=True,
    metavar="ID PATH",
    help="Where. Default: the file it cites.",
)
@click.option(
    "--file",
    metavar="FILE",
    help="A JSON list of {finding, decision, reason, files}; - reads stdin.",
)
@_note
@writes()
def respond(
    call: Call,
    accept: Pairs,
    reject: Pairs,
    inline_fix: Pairs,
    places: Pairs,
    file: str | None,
    note: str,
) -> Json:
    """Decide on each finding, which opens the next round.

    Example: git workflow review respond --accept F1 "Off by one" --reject F2 "parse() checks that"
    """
    decisions = _decisions_in(file) if file else []
    for decision, pairs in (("ACCEPTED", accept), ("REJECTED", reject), ("INLINE FIX", inline_fix)):
        for name, reason in pairs:
            files = [
                os.path.normpath(path) for other, path in places if other.upper() == name.upper()
            ]
            decisions.append(
                {"finding": name, "decision": decision, "reason": reason, "files": files}
            )
    if not decisions:
        raise click.UsageError("give a decision with --accept, --reject, --inline-fix or --file")
    return review.respond(call.ctx, decisions, call.id, note)


@command.command("run")
@click.option("--panel", is_flag=True, help="Launch the four personas at once.")
@click.option(
    "--strict", is_flag=True, help="Launch nothing unless a sandbox can isolate the reviewer."
)
@click.option("--runner", type=click.Choice(list(HOSTS)), help="Default: the configured one.")
@timeout_option("The reviewer's limit.")
@writes()
def run(call: Call, panel: bool, strict: bool, runner: str | None, timeout: float | None) -> Json:
    """Launch an independent reviewer, and record its verdict.

    The runner is `git config workflow.runner.review-implement`, else `workflow.runner.default`.

    Example: git workflow review run --panel --strict
    """
    from gitflow_state.actions import review_run  # `jsonschema` takes 20 ms

    return review_run.run(call.ctx, call.id, panel, strict, timeout, runner)


@command.command("cancel")
@reason_option("Why it is given up.")
@writes()
def cancel(call: Call, reason: str) -> Json:
    """Give up a review that has no Task.

    Example: git workflow review cancel --reason "The plan was dropped"
    """
    return review.cancel(call.ctx, reason, call.id)
