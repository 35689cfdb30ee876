"""The recipes in docs/ci, run against a local remote with the variables that a forge would set.

tests/forge runs Gitea's against a real one.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from teamwork import Forge

RECIPES = Path(__file__).parents[2] / "docs/ci"


def script(forge):
    recipe = yaml.safe_load((RECIPES / f"{forge}.yml").read_text())
    if forge == "gitlab":
        return recipe["git-workflow"]["script"][-1]
    return recipe["jobs"]["check"]["steps"][-1]["run"]


def variables(forge, folder, head):
    """Those of a pull request with this head, or without one those of a push."""
    if forge == "gitlab" and head:
        request = {"CI_MERGE_REQUEST_IID": "1", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
        return {**request, "CI_COMMIT_SHA": head}
    if forge == "gitlab":
        return {"CI_PIPELINE_SOURCE": "push"}
    event = {"pull_request": {"number": 1, "base": {"ref": "main"}, "head": {"sha": head}}}
    (folder / "event.json").write_text(json.dumps(event))
    name = "pull_request" if head else "push"
    return {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(folder / "event.json")}


@pytest.fixture
def published(plain):
    remote = plain.add_remote()
    task = plain.init("--landing", "forge").accepted()
    plain.wf("task", "publish")
    return remote, task


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
@pytest.mark.parametrize("forge", ["github", "gitea"])
def test_actionlint_accepts_the_recipe(forge):
    done = subprocess.run(["actionlint", RECIPES / f"{forge}.yml"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("forge", ["github", "gitlab"])
def test_a_recipe_checks_a_pull_request_and_writes_the_note(plain, published, forge, tmp_path):
    remote, task = published
    runner = remote.clone("runner")
    good, bad = plain.rev(), plain.commit({"src/more.py": "1\n"}, hooks=False)
    plain.git("push", "-q", "--no-verify", "origin", "HEAD:refs/pull/1/head")

    def run(head, **more):
        env = {**os.environ, **variables(forge, tmp_path, head), **more}
        command = ["bash", "-ec", script(forge)]
        return subprocess.run(command, cwd=runner.path, env=env, capture_output=True, text=True)

    assert "all covered" in run(good).stdout
    failed = run(bad)
    assert failed.returncode == 1 and "1 not covered" in failed.stdout
    unsigned = run(good, WORKFLOW_APPROVERS="ada ssh-ed25519 AAAAC3").stdout
    assert "not signed by" in " ".join(unsigned.replace("|", "").split())
    assert "may have been replaced" in run(good, WORKFLOW_POLICY="0" * 32).stderr
    assert run(good, WORKFLOW_POLICY=plain.wf("policy", "show")["pin"]).returncode == 0

    landed = Forge(remote).land(plain.branch)
    assert run(None).returncode == 0 and task in remote.note(landed)


def test_a_merge_queue_s_commit_is_checked(plain, published, tmp_path):
    remote, _ = published
    queue = Forge(remote)
    base = queue.rev()
    queue.git("merge", "-q", "--squash", f"origin/{plain.branch}")
    queue.git("commit", "-qm", "Queued")
    ref = f"refs/heads/gh-readonly-queue/main/pr-1-{base}"
    group = {
        "head_ref": ref,
        "head_sha": queue.rev(),
        "base_ref": "refs/heads/main",
        "base_sha": base,
    }
    (tmp_path / "event.json").write_text(json.dumps({"merge_group": group}))
    assert queue.wf("ci", env={"GITHUB_EVENT_PATH": str(tmp_path / "event.json")})["ok"]


def test_without_an_event_and_in_a_fork_s_pipeline_it_passes_nothing(plain, published):
    assert plain.refused("ci", status=2)["code"] == "no_event"
    in_fork = {
        "CI_MERGE_REQUEST_IID": "1",
        "CI_PROJECT_ID": "2",
        "CI_MERGE_REQUEST_PROJECT_ID": "1",
    }
    assert plain.refused("ci", env=in_fork)["code"] == "runs_in_fork"
