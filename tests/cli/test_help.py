"""Help, suggestions, completion and the man page."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import click
import pytest

from gitflow_state.cli.app import root
from gitflow_state.cli.groups import descendants, described

GIT_COMPLETION = "/usr/share/bash-completion/completions/git"


def commands():
    return list(
        descendants(
            click.Context(
                root, info_name="git workflow", terminal_width=78, **root.context_settings
            )
        )
    )


def test_every_commands_help_has_an_example_and_fits_80_columns():
    for ctx in commands():
        text = ctx.get_help()
        assert "Example:" in text and ctx.command_path in described(ctx)["example"], (
            ctx.command_path
        )
        assert max(map(len, text.splitlines())) <= 80, ctx.command_path


def test_every_example_names_only_options_that_exist():
    known = {ctx.command_path: ctx for ctx in commands()}
    for ctx in known.values():
        example = re.sub(r"\\\n|'[^']*'|\"[^\"]*\"", " ", described(ctx)["example"])
        for call in re.findall(r"git workflow [^&|>)\n]*", example):
            words = call.partition(" -- ")[0].split()
            paths = (" ".join(words[:length]) for length in (5, 4, 3))
            command = next(known[path] for path in paths if path in known).command
            options = {name for parameter in command.params for name in parameter.opts}
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= options, (
                call
            )


def test_help_works_outside_a_repository_and_lists_every_command(plain):
    plain.path = plain.path.parent
    overview = plain.run("help").out
    assert overview == plain.run("-h").out and max(map(len, overview.splitlines())) <= 80
    assert all(
        f"\n  {ctx.info_name} " in overview for ctx in commands() if ctx.parent.parent is None
    )
    assert plain.run("help", "task", "new").out == plain.run("task", "new", "--help").out
    assert plain.wf("help", "step")["commands"] == ["complete", "pause", "start"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("stauts", "status"),
        ("aprove", "approve"),
        ("STATUS", "status"),
        ("task nwe", "task new"),
        ("step compleet", "step complete"),
        ("merge", "task merge"),
        ("task start", "step start"),
        ("help wyh", "why"),
    ],
)
def test_a_mistyped_command_gets_a_suggestion(plain, typed, meant):
    assert f"`git workflow {meant}`" in plain.refused(*typed.split(), status=2)["hint"]


def test_a_word_like_no_command_points_to_the_help(plain):
    assert "-h" in plain.refused("xyzzy", status=2)["hint"]


def test_completion_offers_commands_options_choices_ids_and_codes(project):
    created = project.new_task()

    def offered(*words):
        return project.run("--complete", *words).out.split()

    assert offered("task", "me") == offered("help", "task", "me") == ["merge"]
    assert offered("step", "start", "--w") == ["--worktree"]
    assert offered("init", "--landing", "") == ["local", "forge"]
    assert offered("approve", "r") == [project.code(created)]
    assert offered("show", "") == offered("step", "start", "--id", "") == [created["id"][-8:]]


@pytest.mark.skipif(not os.path.exists(GIT_COMPLETION), reason="needs Git's completion for bash")
def test_gits_own_completion_reaches_the_subcommands_in_bash(plain):
    script = f"""source {GIT_COMPLETION}; eval "$(git workflow completion bash)"
        COMP_WORDS=(git -C . workflow task me); COMP_CWORD=5; __git_wrap__git_main
        echo "${{COMPREPLY[@]}}" """
    assert subprocess.run(
        ["bash", "-c", script], capture_output=True, text=True
    ).stdout.split() == ["merge"]


@pytest.mark.skipif(not shutil.which("man"), reason="needs man")
def test_git_opens_the_man_page_for_the_long_help_option(plain, tmp_path):
    (tmp_path / "man/man1").mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / "docs/git-workflow.1", tmp_path / "man/man1")
    env = {**os.environ, "MANPATH": str(tmp_path / "man"), "MANOPT": "--warnings", "MANWIDTH": "80"}
    done = plain.try_git("workflow", "--help", env=env)
    assert (done.status, done.err) == (0, "")
    assert "git workflow task new" in done.out and "EXIT STATUS" in done.out
