"""A record with two versions waits for a person, and holds up nothing else."""

from collections.abc import Iterator

from gitflow_state.errors import Refusal
from gitflow_state.model.base import Record, new_id
from gitflow_state.model.divergence import Divergence
from gitflow_state.model.project import Project
from gitflow_state.model.records import class_of
from gitflow_state.rules import policy, succession
from gitflow_state.rules.world import World

_LONGEST_VALUE = 80


def keep_both(in_force: Record, set_aside: Record, clone: str | None, world: World) -> Divergence:
    record = Divergence(
        id=new_id(Divergence.PREFIX),
        project_id=in_force.project_id,
        record_id=in_force.id,
        in_force=in_force.dump(),
        set_aside=set_aside.dump(),
        set_aside_in=clone,
    )
    world.add(record)
    return record


def versions(record: Divergence) -> tuple[Record, Record]:
    kind = class_of(record.record_id)
    return kind.model_validate(record.in_force), kind.model_validate(record.set_aside)


def resolve(record: Divergence, take_set_aside: bool, world: World) -> None:
    """Put one version in force. The one that is not taken stays in the Divergence."""
    current, other = world.get(class_of(record.record_id), record.record_id), versions(record)[1]
    record.status, record.resolved_by = "resolved", world.actor
    record.in_force, record.taken = current.dump(), "setAside" if take_set_aside else "inForce"
    if not take_set_aside:
        return
    # the policy changes only through its gate
    if isinstance(current, Project) and isinstance(other, Project):
        policy.propose(current, other.proposed or other.policy, world)
    elif succession.is_displaceable(current, other):
        world.add(other)
    else:
        raise Refusal(
            "record_closed",
            f"{current.id} is {current.status} in the other version, and that cannot be undone",
            hint="take that version, and start a new Task for what is left",
        )


def differences(one: object, other: object, where: str = "") -> Iterator[tuple[str, str, str]]:
    """Each field in which two versions differ, with both values."""
    if isinstance(one, dict) and isinstance(other, dict):
        for key in {**one, **other}:
            if key not in ("revision", "updatedAt", "nonce", "binds"):
                yield from differences(one.get(key), other.get(key), f"{where}.{key}".lstrip("."))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from differences(*pair, f"{where}[{index}]")
    elif one != other:
        yield where, _shown(one), _shown(other)


def _shown(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(map(_shown, value))
    elif isinstance(value, dict):
        value = value.get("title") or value.get("actor") or value.get("kind") or "set"
    text = "none" if value in (None, "") else str(value)
    if len(text) <= _LONGEST_VALUE:
        return text
    return text[:_LONGEST_VALUE] + "..."
