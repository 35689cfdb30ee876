"""The tree of commands: loaded on demand, and described for the help, the reference and the man
page.
"""

import inspect
import keyword
import os
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import click

from gitflow_state.values import Json
from gitflow_state.views.wrapping import continued

_EXAMPLE = "Example: "
_LONGEST_CHOICES = 50
# an option stays with its value
_SHELL_WORD = re.compile(r"""(?:--[\w-]+ (?!-\w|--))?(?:"[^"]*"|'[^']*'|\S)+""")
_SECTIONS = {
    "Set up": ("init", "demo", "policy", "agent", "doctor", "gateway", "uninstall"),
    "Ask": ("next", "status", "show", "log", "why", "report"),
    "Decide": ("ui", "approve", "reject", "allow"),
    "Work": ("task", "advance", "step", "review", "refresh", "lease", "run", "job"),
    "Plan ahead": ("discovery", "milestone", "import", "project-memory", "graph"),
    "Share and check": ("sync", "resolve", "verify", "ci", "redact", "state"),
}


class LazyGroup(click.Group):
    """Its commands are the modules of a package, so that only the one that runs is imported."""

    def __init__(self, package: str, **settings: Any) -> None:
        super().__init__(**settings)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        files = os.listdir(import_module(self._package).__path__[0])
        return sorted(
            name.removesuffix(".py").strip("_").replace("_", "-")
            for name in files
            if name[0].isalpha()
        )

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = cmd_name.replace("-", "_")
        if keyword.iskeyword(module):
            module += "_"
        command: click.Command = import_module(f"{self._package}.{module}").command
        _tidy_help(command)
        return command


class RootGroup(LazyGroup):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in sections(ctx).items():
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (f"{one.info_name:14}", one.command.get_short_help_str(60))
                        for one in commands
                    ]
                )


def _tidy_help(command: click.Command) -> None:
    """Mend what Click would make of a command's help, and of those below it."""
    for option in command.params:
        if isinstance(option, click.Option):
            _move_long_choices(option)
    if command.epilog is None:
        _move_examples(command)
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            _tidy_help(inner)


def _move_long_choices(option: click.Option) -> None:
    """Put a long list of choices into the option's text, since Click never wraps one."""
    if isinstance(option.type, click.Choice) and option.metavar is None:
        if len(choices := ", ".join(option.type.choices)) > _LONGEST_CHOICES:
            option.metavar = "NAME"
            option.help = f"{option.help or ''} One of {choices}.".lstrip()


def _move_examples(command: click.Command) -> None:
    """Put the examples into the epilog.

    Click would refill them as prose, which could not be pasted.
    """
    prose, rows = [], []
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        if paragraph.startswith(_EXAMPLE):
            for example in " ".join(paragraph.split()).split(_EXAMPLE)[1:]:
                rows += continued(_SHELL_WORD.findall(example), 76, "  ")
        else:
            prose.append(paragraph)
    command.help = "\n\n".join(prose)
    command.epilog = "\n".join(["\b", "Example:", *rows]) if rows else ""


def children(ctx: click.Context) -> list[click.Context]:
    group = ctx.command
    if not isinstance(group, click.Group):
        return []
    found = ((name, group.get_command(ctx, name)) for name in group.list_commands(ctx))
    return [
        click.Context(command, ctx, name)
        for name, command in found
        if command and not command.hidden
    ]


def descendants(ctx: click.Context) -> Iterator[click.Context]:
    for child in children(ctx):
        yield child
        yield from descendants(child)


def sections(root: click.Context) -> dict[str, list[click.Context]]:
    left = {str(child.info_name): child for child in children(root)}
    named = {
        heading: [left.pop(name) for name in names if name in left]
        for heading, names in _SECTIONS.items()
    }
    return {
        heading: commands
        for heading, commands in {**named, "Other": [*left.values()]}.items()
        if commands
    }


def _paragraph(text: str) -> Json:
    """Click keeps the lines of a paragraph that starts with a backspace."""
    verbatim = text.startswith("\b")
    return {
        "text": textwrap.dedent(text[2:]) if verbatim else " ".join(text.split()),
        "verbatim": verbatim,
    }


def described(ctx: click.Context) -> Json:
    command = ctx.command
    records = (
        parameter.get_help_record(ctx)
        for parameter in command.params
        if isinstance(parameter, click.Option)
    )
    return {
        "command": ctx.command_path,
        "usage": " ".join([ctx.command_path, *command.collect_usage_pieces(ctx)]),
        "about": [_paragraph(text) for text in inspect.cleandoc(command.help or "").split("\n\n")],
        "options": [{"option": option, "about": about} for option, about in filter(None, records)],
        "example": "\n".join(row[2:] for row in (command.epilog or "").split("\n")[2:]),
        "commands": [child.info_name for child in children(ctx)],
    }


def suggestions(ctx: click.Context, typed: str) -> list[str]:
    """The commands that a wrong word may mean: a near one at its level, or one at another level."""
    from difflib import get_close_matches

    typed = typed.lower()
    for pool, cutoff in (
        (children(ctx), 0.7),
        (list(descendants(ctx.find_root())), 0.8),
        (children(ctx), 0.55),
    ):
        near = get_close_matches(typed, {str(one.info_name) for one in pool}, 2, cutoff)
        near = [typed] if typed in near else near
        if found := [one.command_path for name in near for one in pool if one.info_name == name]:
            return found[:3]
    return []
