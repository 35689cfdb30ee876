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


def unpack(bundle, folder):
    """Return a checkout of a bundle, and the paths of its records."""
    folder.mkdir()
    project = Checkout(folder)
    project.git("init", "-q", "-b", "unborn")
    project.git("fetch", "-q", bundle, "refs/*:refs/*")
    project.git("switch", "-q", "main")
    return project, project.git("ls-tree", "-r", "--name-only", STATE, "records").split()


def test_every_format_is_stored_and_the_current_one_with_every_kind_of_record(tmp_path):
    assert all((STORED / f"format-{number}.bundle").exists() for number in range(1, FORMAT + 1))
    kinds = set()
    for bundle in STORED.glob(f"format-{FORMAT}*.bundle"):
        _, paths = unpack(bundle, tmp_path / bundle.stem)
        kinds |= {prefix_of(Path(path).name) for path in paths}
    assert kinds == {*KINDS}


@pytest.mark.parametrize("bundle", sorted(STORED.glob("*.bundle")), ids=lambda path: path.stem)
def test_a_stored_state_opens_whole(tmp_path, bundle):
    project, paths = unpack(bundle, tmp_path / "project")
    stored = {Path(path).name: json.loads(project.git("show", f"{STATE}:{path}")) for path in paths}

    assert project.wf("doctor", "--repair")["ok"]

    for name, record in stored.items():
        assert class_of(name).model_validate(record).dump() == record == project.show(name)
        assert project.next(name)["id"] and project.run("show", name).status == 0
    assert project.wf("verify", "--accepted")["ok"] and "Accepted: Tester" in project.note()
    assert project.approve(project.new_task(title="After the upgrade"))["status"] == "authorized"
