"""Whether one pattern matches only what another does."""

from functools import cache

from gitflow_state.git.patterns import is_literal, literal_prefix, matches


def is_within(inner: str, outers: list[str]) -> bool:
    """Does one of `outers` match every file that `inner` names? In doubt it does not."""
    return any(_is_within(inner, outer) for outer in outers)


def _is_within(inner: str, outer: str) -> bool:
    if is_literal(inner):
        return matches(outer, inner)
    if outer in ("**", inner) or literal_prefix(inner).startswith(f"{outer}/"):
        return True
    if any(sign in inner for sign in "[\\"):  # these can hold a slash, so only the start is sure
        inner = literal_prefix(inner) + "**"
    names, outer_names = inner.split("/"), outer.split("/")

    @cache
    def rest_is_within(i: int, j: int) -> bool:
        if i == len(names) or j == len(outer_names):
            return i == len(names) and j == len(outer_names)
        if outer_names[j:] == ["**"]:
            return True
        if outer_names[j] == "**":
            return rest_is_within(i, j + 1) or rest_is_within(i + 1, j)
        return _name_is_within(names[i], outer_names[j]) and rest_is_within(i + 1, j + 1)

    return rest_is_within(0, 0)


def _name_is_within(name: str, outer: str) -> bool:
    if "**" in name or "**" in outer:
        return False
    if is_literal(name):
        return matches(outer, name)
    ending = outer.removeprefix("*")
    return name == outer or (ending != outer and is_literal(ending) and name.endswith(ending))
