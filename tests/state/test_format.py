"""The stored format grows, and what an earlier release stored, signed and noted still holds."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import STATE, Checkout, Done
from teamwork import NOTES, Signing, edit, make_key, member, needs_ssh, path_of, push_raw, rewrite

from gitflow_state import __version__
from gitflow_state.model.evidence import Evidence
from gitflow_state.model.exception import Exemption
from gitflow_state.model.plan import Plan
from gitflow_state.model.project import Policy, Project
from gitflow_state.model.task import Task
from gitflow_state.state.layout import FORMAT, RULES

ROOT = Path(__file__).parents[2]
FIRST_RELEASE = "6c36114"


def test_the_hashes_of_format_1_never_change():
    """The values are those that 0.1.0 computes."""
    identity, commit = {"projectId": "a" * 24, "createdAt": ""}, "b" * 40
    run = {"command": "true", "exitStatus": 0, "durationMs": 1, "outputHash": "c"}
    evidence = {"commit": commit, "tree": commit, "checks": [run], "actor": "A", "recordedAt": ""}
    work = {
        "base": commit,
        "head": commit,
        "tree": commit,
        "commits": [],
        "pathsHash": "",
        "changesHash": "",
    }
    review = {"id": "R", "reviewer": "A", "independence": "claimed", "rounds": 1}
    result = {
        **work,
        "files": 0,
        "stat": [],
        "planHash": "",
        "grantHash": "",
        "evidenceHash": "",
        "review": review,
    }
    step = {"id": "S1", "title": "One", "paths": ["src/**"], "evidence": evidence}
    task = Task.model_validate(
        {
            **identity,
            "id": "TASK-" + "0" * 26,
            "title": "T",
            "brief": {"goal": "G"},
            "steps": [step],
            "result": result,
        }
    )
    change = {
        "id": "EXC-" + "0" * 26,
        "reason": "R",
        "head": None,
        "changes": [{"path": "a", "old": None, "new": None}],
    }
    hashes = {
        "policy": Policy(base="main").hash(),
        "project": Project.model_validate(
            {**identity, "baseline": [commit], "policy": {"base": "m"}}
        ).foundation_hash(),
        "plan": Plan.model_validate(
            {"title": "T", "steps": [{"title": "One", "paths": ["src"]}]}
        ).hash(),
        "evidence": Evidence.model_validate(evidence).hash(),
        "definition": task.definition_hash(),
        "grant": task.wanted_grant().hash(),
        "result": task.result.hash(),
        "task": task.hash(),
        "exception": Exemption.model_validate({**identity, **change}).content_hash(),
    }
    assert {name: value[:16] for name, value in hashes.items()} == {
        "policy": "1f400ae229c0ed25",
        "project": "b6696464f04aff2d",
        "plan": "4f19a636356c1bbe",
        "evidence": "af9b7fb70f7eda88",
        "definition": "3df202f902c67a55",
        "grant": "3f4116a46822c889",
        "result": "b2ad48b3aaffed1a",
        "task": "9a9aae615592c29f",
        "exception": "8f2cafad03530160",
    }


class Installed(Checkout):
    """A checkout in which the tool is the package in `site`."""

    def __init__(self, checkout, site):
        super().__init__(checkout.path)
        self.site = site

    def run(self, *args, stdin="", env=None):
        done = subprocess.run(
            [sys.executable, "-m", "gitflow_state", *map(str, args)],
            cwd=self.path,
            env={**os.environ, "PYTHONPATH": str(self.site)},
            input=stdin if isinstance(stdin, str) else json.dumps(stdin),
            capture_output=True,
            text=True,
        )
        return Done(done.returncode, done.stdout, done.stderr)


class InstalledSigning(Installed):
    approve = Signing.approve


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first-release")
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the project's history")
    (folder / "source").mkdir()
    subprocess.run(["tar", "-x"], cwd=folder / "source", input=archive.stdout, check=True)
    options = [
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        folder / "site",
    ]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, folder / "source"], check=True
    )
    return folder / "site"


def put_this_version(site):
    shutil.rmtree(site / "gitflow_state", ignore_errors=True)
    shutil.copytree(ROOT / "gitflow_state", site / "gitflow_state")


def format_of(checkout):
    return int(checkout.git("show", f"{STATE}:format"))


@needs_ssh
def test_work_that_the_first_release_began_is_finished_after_an_upgrade(
    plain, tmp_path, first_release
):
    site = shutil.copytree(first_release, tmp_path / "site")
    old, remote = InstalledSigning(plain, site), plain.add_remote()
    old.key, signers = make_key(tmp_path, "ada")
    assert "0.1.0" in old.run("--version").out
    old.approve(old.wf("init", "--approval", "signed", "--approvers", signers))
    old.merged(), old.git("push", "-q")
    running = old.started("lib", title="Running")
    old.commit({"lib/a": "1"}), old.wf("sync")
    teammate = Installed(remote.clone("teammate"), first_release)
    with open(plain.path / ".git/hooks/pre-push", "a") as hook:
        hook.write("echo mine >&2\n")
    before, note = old.wf("state", "snapshot"), plain.note("main")

    put_this_version(site)  # as `pip install --upgrade` does, under the hooks that are there
    project = Signing(plain, old.key)
    verifying = ("verify", "main", "--accepted", "--approvers", signers)

    # Until someone decides, the state stays as it is for those who have not upgraded.
    answer = project.next()
    assert (
        answer["action"] == "work"
        and "for pre-push;" in answer["warnings"][0]
        and "format 1" in answer["warnings"][1]
    )
    assert (
        project.try_commit({"lib/b": "1"}).status == 0 and project.try_commit({"stray": "1"}).status
    )
    project.git("reset", "-q", "--hard")
    assert project.wf(*verifying)["ok"] and "Running" in project.run("status").out
    assert "doctor --repair" in project.refused("step", "complete", status=4)["hint"]
    checker = member(remote, "ci", "--fetch-only")
    assert checker.wf(*verifying)["ok"] and checker.wf("sync")["pushed"] is False
    assert format_of(project) == format_of(checker) == format_of(remote) == 1
    assert teammate.wf("sync")["received"]

    assert (
        "raised it to" in str(project.wf("doctor", "--repair")["repaired"])
        and format_of(project) == FORMAT
    )
    assert (
        project.wf("state", "snapshot")["records"] == before["records"]
        and plain.note("main") == note
    )
    project.follow()
    assert project.show(running)["status"] == "merged" and project.wf(*verifying)["warnings"] == []
    assert project.try_git("push", "-q").err.endswith("mine\n")
    project.wf("sync"), checker.wf("sync", "--fetch-only"), checker.git("pull", "-q")
    assert checker.wf(*verifying)["ok"] and format_of(checker) == FORMAT
    assert "upgrade" in teammate.wf("sync", status=4)["error"]["hint"]


def test_the_first_release_goes_on_in_a_clone_that_this_version_only_read_or_offered_to_repin(
    plain, first_release
):
    old, remote = Installed(plain, first_release), plain.add_remote()
    old.init(), old.authorized(), old.wf("sync")
    other = remote.clone("other")
    other.wf("sync", "--fetch-only")
    assert other.rev(STATE) == plain.rev(STATE) and Installed(other, first_release).next()["action"]

    old.approve(old.wf("policy", "set", "toolVersion", "0.1.0"))
    plain.wf(
        "reject",
        plain.code(plain.wf("policy", "set", "toolVersion", __version__)),
        "--reason",
        "Later",
    )
    assert format_of(plain) == 1 and old.next()["action"] == "start_step"


def test_the_agenda_of_format_1_is_never_believed(tmp_path):
    project = stored(tmp_path, 1)
    rewrite(project, {"agenda/rules": f"{RULES}\n", "agenda/settings": "{}"})
    assert project.wf("verify", "--accepted")["ok"]


def stored(tmp_path, number):
    (tmp_path / f"stored{number}").mkdir()
    project = Checkout(tmp_path / f"stored{number}")
    project.git("init", "-q", "-b", "unborn")
    project.git("fetch", "-q", ROOT / f"tests/stored/format-{number}.bundle", "refs/*:refs/*")
    project.git("switch", "-q", "main")
    return project


def test_a_first_write_raises_the_format_where_the_clone_has_never_synced(tmp_path):
    project = stored(tmp_path, 1)
    assert (
        project.wf("verify", "--accepted")["ok"]
        and project.next()["action"]
        and format_of(project) == 1
    )
    assert f"format {FORMAT}" in project.wf("task", "new", "More")["next"]["warnings"][-1]
    assert format_of(project) == FORMAT


def test_the_stored_states_verify_after_fields_are_added_and_the_notes_are_reworded(tmp_path):
    site = tmp_path / "site"
    put_this_version(site)
    changes = {
        "model/project.py": (
            "    base: BranchName\n",
            "    base: BranchName\n    colour: str = 'red'\n",
        ),
        "model/plan.py": (
            "    risks: Texts = []\n",
            "    risks: Texts = []\n    budget: int | None = None\n",
        ),
        "model/evidence.py": (
            "    output_hash: str\n",
            "    output_hash: str\n    warnings: list[str] = []\n",
        ),
        "wording/notes.py": ("Authorized: ", "Permitted by "),
        "wording/decisions.py": ("relayed by a command", "passed on"),
    }
    for name, (before, after) in changes.items():
        file = site / "gitflow_state" / name
        assert before in file.read_text()
        file.write_text(file.read_text().replace(before, after))
    (site / "schemas").mkdir(), (site / "tools").mkdir()
    generate = [sys.executable, shutil.copy(ROOT / "tools/schemas", site / "tools")]
    subprocess.run(generate, env={**os.environ, "PYTHONPATH": str(site)}, check=True)

    for number in range(1, FORMAT + 1):
        project = Installed(stored(tmp_path, number), site)
        assert (
            project.wf("verify", "--accepted")["ok"]
            and project.wf("policy", "show")["colour"] == "red"
        )
        edited = project.note().replace("Accepted: Tester", "Accepted: Someone")
        project.git("notes", "--ref", NOTES, "add", "-f", "-m", edited)
        assert (
            "forged or edited"
            in project.wf("verify", "--accepted", status=1)["commits"][0]["reason"]
        )


def test_the_stored_agenda_is_what_these_rules_derive_unless_their_number_was_raised(tmp_path):
    project = stored(tmp_path, FORMAT)
    rules = project.git("show", f"{STATE}:agenda/rules")
    derived = project.rev(f"{STATE}:agenda"), project.rev(f"{STATE}:links")
    project.wf("doctor", "--repair")
    is_same = derived == (project.rev(f"{STATE}:agenda"), project.rev(f"{STATE}:links"))
    assert is_same or project.git("show", f"{STATE}:agenda/rules") != rules, "raise layout.RULES"


def test_an_agenda_of_other_rules_is_derived_afresh_and_rebuilt_by_the_next_write(project):
    task = project.started()
    entry, right = path_of(task).replace("records", "agenda"), project.rev(f"{STATE}:agenda")
    wrong = {
        **json.loads(project.git("show", f"{STATE}:{entry}")),
        "answer": {},
        "assumes": [{"fact": "novel"}],
    }
    rewrite(project, {entry: json.dumps(wrong)})
    assert (
        "upgrade" in project.refused("next", status=4)["hint"]
        and "upgrade" in project.try_commit({"src/a": "1"}).err
    )

    rewrite(project, {"agenda/rules": "999\n"})
    assert project.next()["action"] == "work" and project.try_commit({"src/a": "1"}).status == 0
    assert "outside Step" in project.try_commit({"stray": "1"}).err
    (
        project.wf("project-memory", "classify", "setup.cfg", "--category", "build"),
        project.wf("reject", project.code(project.next("MAP")), "--reason", "No"),
    )
    assert project.rev(f"{STATE}:agenda") == right


@pytest.mark.parametrize(
    "change",
    [
        lambda task: task.update(budget=1),
        lambda task: task["steps"][0].update(budget=1),
        lambda task: task["lease"].update(expires="soon"),
    ],
)
def test_an_unknown_field_says_upgrade_and_is_never_ignored(project, change):
    remote, task = project.add_remote(), project.started()
    project.wf("sync")
    other = member(remote, "other")
    edit(project, task, change), push_raw(project)
    for clone, command in [
        (other, "sync"),
        *((project, c) for c in ("show", "step pause", "doctor --repair")),
    ]:
        error = clone.refused(*command.split(), status=4)
        assert (
            error["code"] == "unsupported_schema"
            and "upgrade" in error["hint"]
            and "damaged" not in str(error)
        )
    assert "upgrade" in project.try_commit({"src/a": "1"}).err


def test_an_unknown_value_or_policy_key_says_upgrade(project):
    edit(project, "PROJECT", lambda record: record["policy"].update(review="jury"))
    assert project.refused("task", "new", "X", status=4)["code"] == "unsupported_schema"
    settings = json.loads(project.git("show", f"{STATE}:agenda/settings"))
    rewrite(project, {"agenda/settings": json.dumps({**settings, "curfew": {}})})
    assert project.refused("next", status=4)["code"] == "unsupported_schema"
