"""What import-linter cannot say about the layout."""

import ast
from pathlib import Path

import gitflow_state

PACKAGE = Path(gitflow_state.__file__).parent
DOORS = ("cli", "web", "mcp", "entry")


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_a_door_calls_each_module_of_actions():
    files = [file for door in DOORS for file in (PACKAGE / door).rglob("*.py")]
    called = {name for file in files for name in imported_by(file)}
    modules = {f"gitflow_state.actions.{file.stem}" for file in PACKAGE.glob("actions/[!_]*.py")}
    assert len(modules) > 20 and modules - called == set()
