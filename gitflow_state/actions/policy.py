"""Changing the policy."""

import re

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.formats.approvers import read_approvers
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.model.project import Policy, StandingRule
from gitflow_state.rules import plan_patterns
from gitflow_state.rules import policy as policy_rules
from gitflow_state.state import local, local_gates
from gitflow_state.state.bases import base_tip, branch_names, home_ref
from gitflow_state.state.layout import PROJECT_ID
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json, listed
from gitflow_state.workspace import planning


def require_branch(repo: Repo, base: str) -> None:
    if base != repo.branch and not repo.tip(base) and not home_ref(repo, base):
        raise BadInput(
            "unknown_branch", f"there is no branch {base}", hint="`git branch` lists them"
        )


def propose(tx: Transaction, changes: Json) -> None:
    """Propose the policy with these keys changed, on top of a change that is already waiting."""
    latest = tx.project.proposed or tx.project.policy
    policy = Policy.parse({**latest.dump(), **changes}, "policy")
    if "base" in changes:
        require_branch(tx.repo, policy.base)
    if "bases" in changes:
        policy.base_history = sorted({*policy.base_history, *_history_of(tx, policy.bases)})
    policy_rules.propose(tx.project, policy, tx)


def _history_of(tx: Transaction, bases: list[str]) -> list[str]:
    """List the tips that were open at `init`, and that one of these bases holds."""
    repo, at_init = tx.repo, tx.project.open_work
    names = [name for name in branch_names(repo) if any_match(bases, name)]
    tips = [tip for name in names if (tip := base_tip(tx.state, name))]
    apart = repo.only_in(at_init, tips)
    return [commit for commit in at_init if commit not in apart and repo.objects.id(commit)]


def set_value(ctx: Context, key: str, values: list[str]) -> Json:
    """Open the gate for a change to one key."""
    value = _read_value(key, values)
    with ctx.transaction("policy set", any_version=True) as tx:
        ctx.expect(tx.project)
        propose(tx, {key: value})
        if key == "approvers" and isinstance(value, list):
            local.pin(ctx.repo, value)
    return ctx.outcome(PROJECT_ID)


def add_rule(
    ctx: Context,
    name: str,
    paths: list[str],
    excepted: list[str] | None = None,
    max_lines: int | None = None,
    accept: str = "person",
    login: str | None = None,
) -> Json:
    """Open the gate for a standing rule. It takes the place of one with the same name."""
    given = {"paths": paths, "excepted": excepted or [], "maxLines": max_lines, "accept": accept}
    typed = StandingRule.parse({"name": name, **given, "login": login}, "rule")
    with ctx.transaction("policy standing add") as tx:
        ctx.expect(tx.project)
        files = planning.Files(ctx.repo, base_tip(tx.state))
        rule = plan_patterns.read_rule(typed, files)
        if not any(map(rule.holds, rule.paths)):
            raise BadInput(
                "invalid_rule",
                f"the rule {name} covers nothing, since all of its paths are excepted",
                hint="give a wider --path, or a narrower --except",
            )
        propose(tx, with_rule(tx, rule))
    if not any(any_match(rule.paths, path) and rule.holds(path) for path in files.all()):
        _flag(ctx, f"Caution: the rule {name} covers nothing so far: no file matches it")
    return ctx.outcome(PROJECT_ID)


def with_rule(tx: Transaction, rule: StandingRule) -> Json:
    """Return the change to the policy that adds a rule, or replaces the one with its name."""
    latest = tx.project.proposed or tx.project.policy
    rules = {one.name: one for one in [*latest.standing, rule]}
    return {"standing": [one.dump() for one in rules.values()]}


def _flag(ctx: Context, line: str) -> None:
    if question := ctx.snapshot().project.question():
        local_gates.add_line(ctx.repo, PROJECT_ID, question.code(), line)


def remove_rule(ctx: Context, name: str) -> Json:
    """Open the gate that ends a standing rule. The work that it authorized stays covered."""
    with ctx.transaction("policy standing remove") as tx:
        rules = (ctx.expect(tx.project).proposed or tx.project.policy).standing
        if name not in (names := [rule.name for rule in rules]):
            hint = f"the policy has {listed(names) or 'none'}"
            raise BadInput("unknown_rule", f"there is no standing rule {name}", hint=hint)
        propose(tx, {"standing": [rule.dump() for rule in rules if rule.name != name]})
    return ctx.outcome(PROJECT_ID)


def set_owners(ctx: Context, path: str, names: list[str], count: int = 1) -> Json:
    """Open the gate that gives a path its owners, or without `names` takes its entry out."""
    from gitflow_state.formats import owners  # 3 ms

    new = owners.entry(path, names, count)
    with ctx.transaction("policy set") as tx:
        table = (ctx.expect(tx.project).proposed or tx.project.policy).owners
        others = [one for one in table if one.paths != new.paths]
        if not names and others == table:
            hint = "`git workflow policy show` lists the owners"
            raise BadInput("invalid_owners", f"{path} has no entry", hint=hint)
        propose(tx, {"owners": [*others, new] if names else others})
        files = planning.Files(ctx.repo, base_tip(tx.state)).all()
    if names and not any(any_match(new.paths, file) for file in files):
        _flag(ctx, f"Caution: no file matches {path} so far")
    return ctx.outcome(PROJECT_ID)


def _read_value(key: str, values: list[str]) -> object:
    """Read what was typed for a key.

    A list takes any number of values, and an optional key one or none.
    """
    known = {str(field.alias): field for field in Policy.model_fields.values()}
    del known["baseHistory"]  # which follows `bases`
    if key == "standing":
        hint = "use `git workflow policy standing add`, or `remove`"
        raise BadInput("invalid_policy", "standing rules are not set as a value", hint=hint)
    if key not in known:
        raise BadInput(
            "unknown_policy_key", f"the policy has no key {key}", hint=f"it has {', '.join(known)}"
        )
    if key == "reviewers":
        return [name.removeprefix("@") for value in values for name in value.split(",") if name]
    if key == "owners" and not any(values):
        return []
    if key not in ("approvers", "owners") and isinstance(known[key].default, list):
        return [value for value in values if value]
    if not any(values) and known[key].default is None:
        return None
    if len(values) != 1:
        raise BadInput(
            "invalid_policy", f"{key} takes one value", hint=f"git workflow policy set {key} VALUE"
        )
    [value] = values
    if key == "approvers":
        return read_approvers(value)
    if key == "owners":
        from gitflow_state.formats.owners import read_owners  # as above

        return read_owners(value)
    if key == "toolVersion" and not re.fullmatch(r"\d+(\.\d+)+[\w.+]*", value):
        raise BadInput(
            "invalid_policy", f"{value} is not an exact version", hint="give one such as 1.2.0"
        )
    return value
