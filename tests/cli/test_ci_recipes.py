"""The recipes in docs/ci.

Their scripts run here against a local remote, with the variables that a forge would set.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from teamwork import Forge

RECIPES = Path(__file__).parents[2] / "docs/ci"


def script(forge, job):
    if forge == "gitlab":
        return yaml.safe_load((RECIPES / "gitlab.yml").read_text())[f"workflow-{job}"]["script"][0]
    return yaml.safe_load((RECIPES / f"github-{job}.yml").read_text())["jobs"][job]["steps"][-1][
        "run"
    ]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_github_recipes():
    done = subprocess.run(
        ["actionlint", *RECIPES.glob("github-*.yml")], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("forge", ["github", "gitlab"])
def test_a_recipe_checks_a_pull_request_skips_by_login_and_writes_the_note(plain, forge):
    remote = plain.add_remote()
    task = plain.init("--landing", "forge").accepted()
    plain.wf("task", "publish")
    good, bad = plain.rev(), plain.commit({"src/more.py": "1\n"}, hooks=False)
    plain.git("push", "-q", "--no-verify", "origin", "HEAD:refs/pull/1/head")
    runner = remote.clone("runner")

    def run(job, head=good, **variables):
        login = "bot[1]"
        given = {
            "LOGIN": login,
            "NUMBER": "1",
            "BASE": "main",
            "HEAD_SHA": head,
            "WORKFLOW_PUSH_URL": str(remote.path),
            "GITLAB_USER_LOGIN": login,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_COMMIT_SHA": head,
        }
        command, env = ["bash", "-ec", script(forge, job)], {**os.environ, **given, **variables}
        return subprocess.run(command, cwd=runner.path, env=env, capture_output=True, text=True)

    assert "all covered" in run("verify").stdout
    failed = run("verify", bad, WORKFLOW_CHECK_LOGINS="ada, Bot[1]", WORKFLOW_SKIP_LOGINS="bot1")
    assert failed.returncode == 1 and "1 not covered" in failed.stdout
    assert run("verify", bad, WORKFLOW_SKIP_LOGINS="ada bot[1]").returncode == 0
    assert run("verify", bad, WORKFLOW_CHECK_LOGINS="ada").returncode == 0
    assert "not signed by" in " ".join(
        run("verify", WORKFLOW_APPROVERS="ada ssh-ed25519 AAAAC3").stdout.replace("|", "").split()
    )

    landed = Forge(remote).land(plain.branch)
    runner.git("pull", "-q")
    assert run("notes").returncode == 0 and task in remote.note(landed)
