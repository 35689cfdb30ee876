import json
import os
import signal
import subprocess
from collections import Counter

from scripted import is_gone, team, until

# The first call of each worker named in the file `hold` says that it is running, and waits until it
# is let go.
HOLDS = """
here = os.path.dirname(LOG)
if worker in open(here + "/hold").read().split() and persona in (None, "senior_pm") and n == 1:
    write(here + "/pid.tmp", str(os.getpid()))
    os.rename(here + "/pid.tmp", here + "/" + worker)
    while not os.path.exists(here + "/go"):
        time.sleep(0.02)
"""
STAGES = (
    "create-spec",
    "review-spec",
    "create-plan",
    "review-plan",
    "implement-plan",
    "review-implement",
    "qa-automation",
)


def controller(project, *args):
    return subprocess.Popen(
        ["git-workflow", "run", *args, "--json"], cwd=project.path, stdout=subprocess.PIPE
    )


def held(tmp_path, worker):
    until((tmp_path / worker).exists)
    return int((tmp_path / worker).read_text())


def test_a_controller_killed_in_each_stage_ends_the_same_and_repeats_no_finished_worker(
    project, tmp_path
):
    (tmp_path / "hold").write_text(" ".join(STAGES))
    script = team(project, HOLDS)
    run = None
    for worker in STAGES:
        if worker == "implement-plan":
            project.approve(project.wf("run", "cook"))
        with controller(project, "cook", "Limit the requests") as process:
            pid = held(tmp_path, worker)
            run = run or project.show(project.next()["id"])["runId"]
            until(
                lambda run=run: (
                    sum(job["status"] == "pending" for job in project.show(run)["jobs"]) == 1
                )
            )
            process.kill()
        until(lambda pid=pid: is_gone(pid))
    answer = project.wf("run", "cook")
    assert (
        answer["next"]["requiredHumanGate"]["kind"] == "task_final_acceptance"
        and answer["repairs"] == {}
    )
    calls = Counter((envelope["worker"], envelope["persona"]) for envelope in script.calls())
    assert (
        calls == {key: 2 if key[1] in (None, "senior_pm") else 1 for key in calls}
        and len(calls) == 13
    )
    assert [job["status"] for job in project.show(run)["jobs"]] == ["done"] * 13
    assert project.git("log", "--format=%s", "main..") == "Limiter" and project.wf("doctor")["ok"]


def test_a_controller_killed_while_the_checks_run_does_not_implement_again(project, tmp_path):
    once = f"test -e {tmp_path}/seen || {{ touch {tmp_path}/seen; kill -9 $PPID; }}"
    project.authorized({"paths": ["src/**"], "checks": [once]})
    script = team(project)
    assert project.run("run", "implement").status == -signal.SIGKILL
    assert project.wf("run", "implement")["status"] == "awaiting_final_acceptance"
    assert len(script.calls("implement-plan")) == 1


def test_one_controller_a_task_and_a_revived_one_is_refused(project, tmp_path):
    (tmp_path / "hold").write_text("implement-plan")
    project.authorized()
    team(project, HOLDS)
    with controller(project, "implement") as old:
        held(tmp_path, "implement-plan")
        assert project.refused("run", "implement", status=3)["code"] == "controller_running"
        os.kill(old.pid, signal.SIGSTOP)
        project.wf("lease", "takeover")
        finished = project.wf("run", "implement")
        (tmp_path / "go").touch()
        os.kill(old.pid, signal.SIGCONT)
        assert json.load(old.stdout)["error"]["code"] == "controller_replaced" and old.wait() == 3
    assert project.next() == finished["next"] and finished["status"] == "awaiting_final_acceptance"


def test_ctrl_c_ends_the_workers_and_loses_nothing(project, tmp_path):
    (tmp_path / "hold").write_text("implement-plan")
    project.authorized()
    team(project, HOLDS)
    with controller(project, "implement") as process:
        pid = held(tmp_path, "implement-plan")
        # the tool takes it as it takes Ctrl-C, which a background test run may ignore
        process.terminate()
        assert process.wait() == 130
    until(lambda: is_gone(pid))
    assert (project.path / "src/limit.py").exists()
    assert project.wf("run", "implement")["repairs"] == {}
