"""Proposes a project's checks from the files at its top."""

import json
import os
import re
import shutil

from gitflow_state.git.objects import TREE_MODE
from gitflow_state.git.repo import Repo

_PYTEST_FILES = (
    "pytest.ini",
    "pytest.toml",
    "conftest.py",
    "tests/conftest.py",
    "test/conftest.py",
)
_MAY_NAME_PYTEST = r"pyproject\.toml|setup\.(cfg|py)|tox\.ini|Pipfile|.*requirements.*\.(txt|in)"
_PYTHON_TEST = r"test_.*\.py|.*_test\.py"
_LARGEST_READ = 1 << 20


def checks(repo: Repo) -> list[str]:
    """List the test commands for what HEAD holds. `make` is for a project with no other."""
    head = repo.head()
    if head is None:
        return []
    top = _Top(repo, repo.objects.tree_of(head))
    found = [_pytest(top), _npm(top)]
    if top.has("Cargo.toml"):
        found.append("cargo test")
    if top.has("go.mod"):
        found.append("go test ./...")
    return [command for command in found if command] or _make(top)


class _Top:
    def __init__(self, repo: Repo, tree: str) -> None:
        self.repo, self._tree = repo, tree

    def names(self, folder: str = "") -> list[str]:
        mode, tree = self.repo.objects.tree(self._tree).get(folder, (TREE_MODE, self._tree))
        return list(self.repo.objects.tree(tree)) if mode == TREE_MODE else []

    def has(self, path: str) -> bool:
        return self.repo.objects.id(f"{self._tree}:{path}") is not None

    def text(self, path: str) -> str:
        name = f"{self._tree}:{path}"
        if (self.repo.objects.size(name) or 0) > _LARGEST_READ:
            return ""
        return (self.repo.objects.read(name) or b"").decode("utf-8-sig", errors="replace")


def _pytest(top: _Top) -> str | None:
    has_own_pytest = os.path.exists(os.path.join(top.repo.directory, ".venv/bin/pytest"))
    manifests = [name for name in top.names() if re.fullmatch(_MAY_NAME_PYTEST, name)]
    is_named = any(map(top.has, _PYTEST_FILES)) or any(
        "pytest" in top.text(name) for name in manifests
    )
    files = [*top.names(), *top.names("tests"), *top.names("test")]
    has_tests = any(re.fullmatch(_PYTHON_TEST, name) for name in files)
    if not is_named and not (has_tests and (has_own_pytest or shutil.which("pytest"))):
        return None
    for lock, tool in (("uv.lock", "uv"), ("poetry.lock", "poetry")):
        if top.has(lock) and shutil.which(tool):
            return f"{tool} run pytest -q"
    if has_own_pytest:
        return ".venv/bin/python -m pytest -q"
    return "python -m pytest -q" if shutil.which("python") else "python3 -m pytest -q"


def _npm(top: _Top) -> str | None:
    try:
        script = json.loads(top.text("package.json"))["scripts"]["test"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if not script or "no test specified" in str(script):  # as `npm init` writes it
        return None
    for lock, tool in (("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")):
        if top.has(lock):
            return f"{tool} test"
    return "npm test"


def _make(top: _Top) -> list[str]:
    text = "\n".join(map(top.text, ("GNUmakefile", "makefile", "Makefile")))
    for target in ("test", "check"):
        if re.search(rf"(?m)^{target}[ \t]*:(?!:?=)", text):
            return [f"make {target}"]
    return []
