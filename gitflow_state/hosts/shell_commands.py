"""The shell commands by which an eager agent would answer for the user or get round the guard.

This is a guard rail: it reads the command's words, so a script or a variable gets past it. See
docs/trust.md.
"""

from __future__ import annotations

import os
import re

from gitflow_state.errors import Refusal
from gitflow_state.hosts import forge_commands
from gitflow_state.hosts.known import HOSTS
from gitflow_state.hosts.messages import GATE_CODE
from gitflow_state.hosts.refusals import (
    GUARD_FILES,
    for_the_person,
    for_the_reviewer,
    guard_stays_on,
)
from gitflow_state.hosts.repositories import governed
from gitflow_state.hosts.shell_words import Command, commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

COMMITTING = ("commit", "revert", "cherry-pick")
_APPROVES, _POSES, _ON_FORGE = "approves", "poses", "decides on the forge"
_HOOKS_OFF = "this turns Git's hooks off"
_ENTRY_POINT = "this calls an entry point that is for Git or the agent's host"
_STATE = "this writes refs/workflow"
_FILES = "this changes the hooks, the configuration or the state in the Git directory"

# Programs that run the command that follows their own options, and those that run text as a script.
_WRAPPERS = (
    "!",
    "{",
    "builtin",
    "command",
    "do",
    "elif",
    "else",
    "env",
    "exec",
    "export",
    "find",
    "if",
    "nice",
    "nohup",
    "npx",
    "pipx",
    "poetry",
    "setsid",
    "stdbuf",
    "sudo",
    "then",
    "time",
    "timeout",
    "until",
    "uv",
    "uvx",
    "while",
    "xargs",
)
_SHELLS = ("bash", "dash", "eval", "fish", "ksh", "sh", "source", "zsh")
_TERMINALS = ("expect", "screen", "script", "socat", "tmux", "unbuffer")
_COPIERS = ("cp", "install", "ln", "rsync")
_CHANGERS = ("chmod", "mv", "rm", "rmdir", "sed", "tee", "truncate", "unlink")
_KNOWN = (
    "git",
    "git-workflow",
    *_SHELLS,
    *_TERMINALS,
    *HOSTS,
    *_COPIERS,
    *_CHANGERS,
    *forge_commands.PROGRAMS,
)
_GIT_OPTIONS_WITH_VALUE = ("-c", "-C", "--config-env", "--git-dir", "--namespace", "--work-tree")
_OPTIONS_WITH_TEXT = ("--author", "--date", "--file", "--message", "--trailer")
# The keys and sections of Git's configuration that decide whether the guard's hooks run.
_HOOK_KEY = (
    r"(?i)\b(?:core\.hookspath|hook\.git-workflow-[\w.-]*"
    r"|hook\.(?:pre-commit|prepare-commit-msg|pre-applypatch|pre-push)\.enabled)"
)
_GUARD_FILE = (
    r"(?:\.git|--git-(?:common-)?dir\)|GIT_DIR\}?|--git-path)"
    rf"[/ ](?:{'|'.join(GUARD_FILES)})(?:[/)]|$)"
)


def script_refusal(directory: str, script: str) -> Refusal | None:
    """Say why an agent may not run this script. Outside a governed repository it may run any."""
    found = list(dict.fromkeys(_offences(script, set())))
    if not found:
        return None
    with governed(directory) as state:
        if state is None:
            return None
        if state.settings["approval"] == "relayed" and _APPROVES in found:
            found.remove(_APPROVES)
        if state.settings["acceptance"] != "forge" and _ON_FORGE in found:
            found.remove(_ON_FORGE)
    if not found:
        return None
    if found[0] == _ON_FORGE:
        return for_the_reviewer()
    if found[0] in (_APPROVES, _POSES):
        return for_the_person()
    return guard_stays_on(found[0])


def _offences(script: str, seen: set[str]) -> Iterator[str]:
    """Yield what a script does that it must not.

    `seen` has the texts that nested shells have handed on.
    """
    if script in seen:
        return
    seen.add(script)
    place = ""
    for command in commands(script):
        settings, words = unwrapped(command.words)
        if any(map(_disables_hooks, settings)):
            yield _HOOKS_OFF
        path_of_program, *arguments = words or [""]
        program = os.path.basename(path_of_program)
        if program == "cd" and arguments:
            place = os.path.join(place, arguments[-1])
        for path in (*command.written, *_changed_by(program, arguments)):
            if re.search(_GUARD_FILE, os.path.normpath(os.path.join(place, path)), re.IGNORECASE):
                yield _FILES
        called = [*settings, path_of_program]
        if program in _SHELLS:
            called += arguments[:1]
        if any("hooks/workflow/" in os.path.join(place, word) for word in called if "/" in word):
            yield _ENTRY_POINT
        yield from _by_program(program, arguments, command, seen)


def unwrapped(words: list[str]) -> tuple[list[str], list[str]]:
    """Split a command into the variables that it sets, and its words from the program that really
    runs.
    """
    start = 0
    while start < len(words) and _is_assignment(words[start]):
        start += 1
    if start < len(words) and os.path.basename(words[start]) in _WRAPPERS:
        start += 1
        while start < len(words) and not _is_known_program(words[start]):
            start += 1
    return [word for word in words[:start] if "=" in word], words[start:]


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _is_known_program(word: str) -> bool:
    name = os.path.basename(word)
    return name in _KNOWN or name.startswith("python")


def _disables_hooks(setting: str) -> bool:
    name, _, value = setting.partition("=")
    if name.startswith("GIT_CONFIG"):
        return bool(re.search(_HOOK_KEY, value))
    return name in ("HUSKY", "LEFTHOOK") and value in ("0", "false")


def _changed_by(program: str, arguments: list[str]) -> list[str]:
    """List the arguments that may name a file which the program changes."""
    if program == "sed" and not any(word.startswith(("-i", "--in-place")) for word in arguments):
        return []
    if program in _COPIERS:
        return arguments[-1:]
    if program in _CHANGERS:
        return arguments
    return []


def _by_program(
    program: str, arguments: list[str], command: Command, seen: set[str]
) -> Iterator[str]:
    texts = [*arguments, *command.inputs]
    if program == "git":
        yield from _git(arguments, command)
    elif program == "git-workflow":
        yield from _workflow(arguments)
    elif program in forge_commands.PROGRAMS:
        if forge_commands.decides(program, arguments, command.inputs):
            yield _ON_FORGE
    elif program in _SHELLS:
        scripts = [" ".join(arguments)] if program == "eval" else texts
        for script in scripts:
            yield from _offences(script, seen)
    elif program in _TERMINALS:  # at a terminal, a command that opens a gate asks for the yes
        if re.search(
            rf"\bgit[ -]workflow\b|\bgit\b.*\b({'|'.join(COMMITTING)})\b", " ".join(texts)
        ):
            yield _POSES
    elif program in HOSTS:  # its prompt would count as the user's message
        if re.search(rf"(?i)\b(?:approve|reject)\s+{GATE_CODE}", " ".join(texts)):
            yield _POSES
    elif program.startswith("python"):
        if module := next(
            (word for word in arguments if word in ("gitflow_state", "gitflow_state.__main__")),
            None,
        ):
            yield from _workflow(arguments[arguments.index(module) + 1 :])
        elif re.search(r"\bapprove_witnessed\(|\bgitflow_state\.entry\b", " ".join(texts)):
            yield _POSES


def _workflow(arguments: list[str]) -> Iterator[str]:
    words = [word for word in arguments if not word.startswith("-")]
    if arguments[-1:] in (["-h"], ["--help"]) and len(arguments) <= 3:
        return
    # a signature says that a person acted
    if any(word.partition("=")[0] == "--key" for word in arguments):
        yield _POSES
    elif words[:1] == ["approve"] or words[:2] == ["milestone", "accept"]:
        yield _APPROVES
    elif words[:1] in (["hook"], ["mcp"]):
        yield _ENTRY_POINT
    elif words[:1] == ["uninstall"] or words[:2] == ["agent", "uninstall"]:
        yield "this removes the guard's hooks"


def git_call(arguments: list[str]) -> tuple[list[str], str, list[str]]:
    """Git's own options, the command's name, and the command's arguments."""
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in _GIT_OPTIONS_WITH_VALUE else 1
    return arguments[:at], "".join(arguments[at : at + 1]), arguments[at + 1 :]


def _git(arguments: list[str], command: Command) -> Iterator[str]:
    own, name, rest = git_call(arguments)
    if any(re.search(f"{_HOOK_KEY}=", word) for word in own):
        yield _HOOKS_OFF
    if name == "workflow":
        yield from _workflow(rest)
    elif name == "config":
        if _sets_hook_key(rest):
            yield _HOOKS_OFF
    elif name in ("am", "commit", "merge", "pull", "push", "rebase") and _skips_hooks(name, rest):
        yield _HOOKS_OFF
    if name in ("fetch", "pull"):
        rest = [word.partition(":")[2] for word in rest]
    if name in ("fast-import", "fetch", "pull", "push", "refs", "symbolic-ref", "update-ref"):
        only_reads = name == "refs" and rest[:1] in (["list"], ["exists"])
        if not only_reads and any("refs/workflow" in text for text in (*rest, *command.inputs)):
            yield _STATE


def _sets_hook_key(words: list[str]) -> bool:
    """Do these arguments of `git config` change such a key? A key that comes last is only read."""
    keys = [word for word in words if re.fullmatch(_HOOK_KEY, word)]
    if not keys or any(word == "get" or word.startswith("--get") for word in words):
        return False
    removes = any(word.lstrip("-").startswith(("unset", "remove", "rename")) for word in words)
    return removes or words[-1] != keys[0]


def _skips_hooks(name: str, arguments: list[str]) -> bool:
    options = commit_options(arguments)[0]
    shortened = any(
        word.startswith("--no-veri") and "--no-verify".startswith(word) for word in options
    )
    return shortened or ("-n" in options and name in ("am", "commit"))


def commit_options(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The options, one letter each if short and without their values, and the other words, as `git
    commit` reads.
    """
    options: list[str] = []
    others: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            others += words
        elif word.startswith("--"):
            options.append(word)
            if word in _OPTIONS_WITH_TEXT:
                next(words, None)
        elif letters := re.fullmatch(r"(?s)-([^mFCctuS]*)([mFCctuS]?)(.*)", word):
            options += [f"-{letter}" for letter in letters[1] + letters[2]]
            if letters[2] in ("m", "F", "C", "c") and not letters[3]:
                next(words, None)
        else:
            others.append(word)
    return options, others
