"""Every release opens, whole, the states that earlier ones stored.

`tools/stored-state` writes the bundles.
"""

import json
from pathlib import Path

import pytest
from harness import STATE, Checkout

from gitflow_state.model.records import KINDS, class_of, prefix_of
from gitflow_state.state.layout import FORMAT

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_state_with_every_kind_of_record_opens_whole(tmp_path, number):
    (tmp_path / "project").mkdir()
    project = Checkout(tmp_path / "project")
    project.git("init", "-q", "-b", "unborn")
    project.git("fetch", "-q", STORED / f"format-{number}.bundle", "refs/*:refs/*")
    project.git("switch", "-q", "main")
    paths = project.git("ls-tree", "-r", "--name-only", STATE, "records").split()
    stored = {Path(path).name: json.loads(project.git("show", f"{STATE}:{path}")) for path in paths}
    assert number < FORMAT or {*map(prefix_of, stored)} == {*KINDS}

    assert project.wf("doctor", "--repair")["ok"]

    for name, record in stored.items():
        assert class_of(name).model_validate(record).dump() == record == project.show(name)
        assert project.next(name)["id"] and project.run("show", name).status == 0
    assert project.wf("verify", "--accepted")["ok"] and "Accepted: Tester" in project.note()
    assert project.approve(project.new_task(title="After the upgrade"))["status"] == "authorized"
