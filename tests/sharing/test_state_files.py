"""`state snapshot`, `state export` and `state import`."""

import json
import subprocess

import pytest
from harness import STATE, Checkout
from teamwork import edit, titles


def test_a_snapshot_has_the_same_bytes_in_every_clone_and_changes_with_the_records(
    project, tmp_path
):
    task = project.started()
    first = project.run("state", "snapshot").out
    project.wf("state", "export", tmp_path / "state.bundle")
    other = project.clone("other")
    other.wf("state", "import", tmp_path / "state.bundle")
    other.wf("state", "snapshot", "--output", tmp_path / "snapshot.json")

    assert (tmp_path / "snapshot.json").read_text() == first == project.run("state", "snapshot").out
    assert project.show(task) in json.loads(first)["records"]
    project.wf("step", "pause")
    assert project.wf("state", "snapshot")["hash"] != json.loads(first)["hash"]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_an_export_gives_a_fresh_clone_the_same_history_and_next_once_authorized(
    tmp_path, object_format
):
    project = Checkout.create(tmp_path / "project", f"--object-format={object_format}").init()
    project.merged()
    task = project.authorized({"paths": ["src/**"], "checks": ["true"]})
    project.wf("state", "export", tmp_path / "state.bundle")
    fresh = project.clone("fresh")

    fresh.wf("state", "import", tmp_path / "state.bundle")

    assert fresh.rev(STATE) == project.rev(STATE) and fresh.note() == project.note()
    assert fresh.wf("log") == project.wf("log")
    assert fresh.next(task)["action"] == "approve"
    fresh.approve(fresh.next(task))
    assert fresh.next(task) == project.next(task)
    assert fresh.wf("doctor")["ok"] and fresh.wf("verify", "--accepted")["ok"]
    assert "remotes" not in fresh.git("for-each-ref", "refs/workflow")


def test_an_export_goes_through_a_pipe_and_an_old_one_erases_nothing(project, tmp_path):
    fresh = project.clone("fresh")
    project.wf("task", "new", "First")
    pipe = (
        f"git workflow state export | tee {tmp_path}/old | git -C {fresh.path} workflow state"
        " import -"
    )
    subprocess.run(pipe, shell=True, cwd=project.path, check=True)
    fresh.wf("task", "new", "Second")

    assert fresh.wf("state", "import", tmp_path / "old")["received"] == 0
    assert titles(fresh) == {"First", "Second"}


def test_a_damaged_export_names_the_cause_and_changes_nothing(project, tmp_path):
    project.merged()
    project.wf("state", "export", good := tmp_path / "good")
    data, fresh = good.read_bytes(), project.clone("fresh")
    middle = len(data) // 2
    damaged = {
        "is empty": b"",
        "is JSON": project.run("state", "snapshot").out.encode(),
        "no Git bundle": data.replace(b"\n", b"\r\n"),
        "is damaged (": data[:middle],
        "is damaged": data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :],
        "holds no workflow state": data.replace(STATE.encode(), b"refs/heads/other"),
    }
    for cause, content in damaged.items():
        (tmp_path / "bad").write_bytes(content)
        for clone in (fresh, project):
            assert cause in clone.refused("state", "import", tmp_path / "bad", status=2)["message"]
    assert (
        fresh.refused("state", "import", tmp_path / "absent", status=2)["code"] == "file_unreadable"
    )
    for place in (tmp_path, tmp_path / "no/folder"):
        assert project.refused("state", "export", place, status=2)["code"] == "file_unwritable"
    assert fresh.git("for-each-ref", "refs/workflow", "refs/notes") == ""


def test_an_import_cannot_set_a_status_without_its_gate(project, tmp_path):
    task = project.new_task()["id"]
    project.wf("state", "export", tmp_path / "before")
    other = project.clone("other")
    other.wf("state", "import", tmp_path / "before")
    edit(other, task, lambda record: record.update(status="authorized", gate=None))
    other.wf("state", "export", tmp_path / "after")

    assert (
        "has no authorization"
        in project.refused("state", "import", tmp_path / "after", status=2)["message"]
    )
