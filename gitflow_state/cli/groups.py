"""A group whose commands are the modules of a package, so that only the one that runs is imported."""

import keyword
import os
from importlib import import_module
from typing import Any

import click


class LazyGroup(click.Group):
    def __init__(self, package: str, **settings: Any) -> None:
        super().__init__(**settings)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        files = os.listdir(import_module(self._package).__path__[0])
        return sorted(name.removesuffix(".py").strip("_").replace("_", "-") for name in files if name[0].isalpha())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = cmd_name.replace("-", "_") + "_" * keyword.iskeyword(cmd_name)
        command: click.Command = import_module(f"{self._package}.{module}").command
        return command
