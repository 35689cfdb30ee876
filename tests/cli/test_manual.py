"""The manual's commands and examples run as they stand, and nothing generated has drifted."""

import inspect
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import pytest
from shell import QUESTION, type_in

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / page).read_text())


def tutorial():
    """Each command, with the lines that it is said to print."""
    script = "".join(blocks("docs/tutorial.md", "console"))
    return [
        (command, lines)
        for command, *lines in (part.splitlines() for part in re.split(r"(?m)^\$ ", script)[1:])
    ]


def test_the_tutorial_prints_what_it_says(tmp_path):
    folder = tmp_path
    for command, expected in tutorial():
        if command.startswith("cd "):
            folder /= command[3:]
            continue
        replies = [line.partition(QUESTION)[2] for line in expected if QUESTION in line]
        done = type_in(folder, command, replies, {"NO_COLOR": "1"})
        assert done.status == any("refused" in line for line in expected), done.out
        screen = iter(done.out.splitlines())
        for line in expected:
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert any(re.fullmatch(pattern, shown) for shown in screen), (
                f"{line}\nis not in\n{done.out}"
            )


def test_the_readme_merges_a_first_task_in_at_most_six_commands_and_a_fix_in_one(plain):
    [script] = [
        block for block in blocks("README.md", "sh") if block.startswith("git workflow init")
    ]
    plain.commit({"setup.cfg": "", "test_app.py": "def test_it():\n    pass\n"})
    for line in script.splitlines():
        if line.startswith("git commit"):
            plain.write({"src/app.py": "Hello\n"})
        done = type_in(plain.path, line, ["y"] * bool(re.search(r"#.*\by\b", line)))
        assert done.status == 0, done.out
    assert script.count("git workflow") - 1 <= 6
    assert [task["status"] for task in plain.wf("task", "list", "--all")["tasks"]] == ["merged"]

    plain.stage({"setup.cfg": "fixed\n"})
    type_in(
        plain.path,
        re.search(r"`(git workflow allow.*?)`", (ROOT / "README.md").read_text())[1],
        ["y"],
    )
    plain.git("commit", "-qm", "Typo")
    assert plain.wf("verify", "--accepted")["ok"]


def test_the_examples_of_the_python_api_run(project):
    program = "\n".join(blocks("docs/api.md", "python"))
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=project.path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "git workflow approve RUN-" in done.stdout and "revision_conflict" in done.stdout


def test_the_functions_of_the_python_api_take_what_the_page_says():
    rows = re.findall(r"(?m)^\| `(\w+)\.(\w+)\((.*?)\)`", (ROOT / "docs/api.md").read_text())
    assert len(rows) > 20
    for module, name, parameters in rows:
        signature = inspect.signature(
            getattr(import_module(f"gitflow_state.actions.{module}"), name)
        )
        assert list(signature.parameters)[: parameters.count(",") + 1] == parameters.split(", "), (
            name
        )
        signature.bind(*parameters.split(", "))


def test_the_reference_and_the_man_page_have_not_drifted(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/reference", tmp_path], check=True)
    for name in ("commands.md", "git-workflow.1"):
        assert (tmp_path / name).read_text() == (ROOT / "docs" / name).read_text(), (
            "run `python tools/reference`"
        )


@pytest.mark.parametrize("fresh", [False, True])
def test_the_picture_shows_a_real_run_and_fetches_nothing(tmp_path, fresh):
    picture = tmp_path / "picture.svg" if fresh else ROOT / "docs/picture.svg"
    if fresh:
        subprocess.run([sys.executable, ROOT / "tools/picture", picture], check=True)
    text = " ".join("".join(ElementTree.parse(picture).getroot().itertext()).split())
    assert all(
        words in text
        for words in ("Authorize this Plan?", "commit refused", "witnessed at a terminal")
    )
    assert re.findall(r"https?://[^\"]*", picture.read_text()) == ["http://www.w3.org/2000/svg"]
