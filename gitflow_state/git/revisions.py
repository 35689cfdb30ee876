"""Turns the range that a person typed into commits."""

from gitflow_state.errors import BadInput
from gitflow_state.git.repo import Repo


def parse_range(repo: Repo, text: str) -> tuple[list[str], list[str]]:
    """The tips and the exclusions of `A..B`, `A...B` or one revision."""
    result = None if text.startswith("-") else repo.run("rev-parse", text, "--")
    names = result.text.split()[:-1] if result and result.ok else []
    commits = [repo.objects.id(name.lstrip("^") + "^{commit}") for name in names]
    tips = [
        commit for name, commit in zip(names, commits, strict=True) if commit and name[0] != "^"
    ]
    if not tips or None in commits:
        raise BadInput(
            "unknown_revision",
            f"{text} names no commits in this clone",
            hint="give a commit, or a range such as main..HEAD",
        )
    return tips, [
        commit for name, commit in zip(names, commits, strict=True) if commit and name[0] == "^"
    ]
