import sys

import click

from gitflow_state.actions import gates
from gitflow_state.cli import terminal
from gitflow_state.cli.call import Call, writes
from gitflow_state.errors import Refusal
from gitflow_state.hosts import presence
from gitflow_state.model.base import Proof
from gitflow_state.values import Json, listed

key_option = click.option(
    "--key", metavar="FILE", help="Sign with this SSH key, or with its half in an agent."
)


def approve(call: Call, code: str, key: str | None) -> Json:
    return _approve_each(call, [code], key, asks=presence.is_at_terminal() and not key)


def _approve_each(call: Call, codes: list[str], key: str | None, *, asks: bool) -> Json:
    """Answer for the last gate that got a yes. A code that names no gate stops all of them."""
    state = call.ctx.state()
    found = [gates.find(state, code)["requiredHumanGate"] for code in codes]
    titles = {gate["confirmationCode"]: gate["id"] for gate in found}
    outcomes = {}
    for code in titles:
        if not asks:
            outcomes[code] = gates.approve(call.ctx, code, key)
        elif outcome := terminal.decide(call.ctx, gates.shown(call.ctx.state(), code), key):
            outcomes[code] = outcome
        elif len(titles) > 1:
            sys.stderr.write(f"Left open. To say no: git workflow reject {code} REASON\n\n")
        if code in outcomes and titles[code].startswith("RED-"):
            break  # the other gates may have new words and codes now
    if not outcomes:
        hint = f"to say no, run `git workflow reject {next(iter(titles))} --reason TEXT`"
        raise Refusal("not_approved", "the gate stays open", hint=hint)
    *earlier, last = outcomes.values()
    if len(titles) == 1:
        return last
    call.has_asked = last["next"].get("requiredHumanGate", {}).get("confirmationCode") in titles
    last["next"]["warnings"] += [line for one in earlier for line in one["next"]["warnings"]]
    done = [f"{one['id']} is {one['status'].replace('_', ' ')}" for one in earlier]
    return {**last, "approved": list(outcomes), "done": done}


def _approve_without(call: Call, code: str, key: str | None, dropped: list[str]) -> Json:
    from gitflow_state.actions.drop import drop  # 10 ms

    ctx = call.ctx
    proof: Proof = "relayed"
    if presence.is_at_terminal() and not key:
        if gates.needs_signature(ctx, code):
            key = terminal.configured_key(ctx)
        if not terminal.agrees(ctx, gates.shown(ctx.state(), code), f"Without: {listed(dropped)}"):
            raise Refusal("not_approved", "the gate stays open", hint="nothing was dropped")
        proof = "witnessed"
    outcome, rest = drop(ctx, code, dropped, "signed" if key else proof)
    if rest is None:
        return outcome
    if proof == "witnessed" and not key:
        return gates.approve_witnessed(ctx, rest, "terminal")
    return gates.approve(ctx, rest, key)


@click.command("approve")
@click.argument("codes", metavar="[CODE]...", nargs=-1)
@key_option
@click.option(
    "--drop", "dropped", metavar="ID", multiple=True, help="Do without this Task of a Milestone."
)
@writes()
def command(call: Call, codes: tuple[str, ...], key: str | None, dropped: tuple[str, ...]) -> Json:
    """Say yes to gates. This is a person's command.

    At a terminal it shows each gate and asks. There, without a CODE, it takes each that waits.

    Example: git workflow approve RUN-7K3M9Q2X
    """
    is_person_here = presence.is_at_terminal()
    if dropped:
        if len(codes) != 1:
            raise click.UsageError("--drop needs the code of one Milestone's gate, and one ID each")
        return _approve_without(call, codes[0], key, list(dropped))
    if codes:
        return _approve_each(call, list(codes), key, asks=is_person_here and not key)
    if not is_person_here:
        raise click.UsageError("give the gate's CODE; only a person at a terminal needs none")
    if waiting := gates.waiting(call.ctx.state()):
        return _approve_each(call, waiting, key, asks=True)
    raise Refusal("no_gate", "no gate is waiting", hint="`git workflow status` shows what is open")
