"""Input past a limit of docs/limits.md is refused by the real program,
under a cap on its memory and CPU time.
"""

import json
import resource
import subprocess

import pytest
from harness import STATE, plan
from teamwork import rewrite

from gitflow_state.state.layout import record_path


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (512 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def refusal(project, *args):
    before = project.rev(STATE)
    done = subprocess.run(
        ["git", "workflow", *args, "--json"],
        cwd=project.path,
        capture_output=True,
        preexec_fn=capped,
    )
    assert done.returncode in (1, 2) and not done.stderr and project.rev(STATE) == before, done
    return json.loads(done.stdout)["error"]


NEW = ("task", "new", "--plan")
TOO_MUCH = {
    "an endless Plan": (NEW, None, "larger than 1 MiB"),
    "an endless import": (("import",), None, "larger than 32 MiB"),
    "deep JSON": (NEW, '{"a":' * 100_000, "nested"),
    "deep Markdown": (
        NEW,
        "# Plan\n" + "".join(f"{'  ' * depth}- item\n" for depth in range(500)),
        "nested",
    ),
    "many Steps": (NEW, json.dumps(plan(*["src"] * 501)), "500"),
    "a long pattern": (NEW, json.dumps(plan("*a" * 513)), "1024"),
    "many patterns": (NEW, json.dumps(plan(["a"] * 1001)), "1000"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_file_past_a_limit_is_refused_with_the_limit(project, tmp_path, name):
    command, text, cause = TOO_MUCH[name]
    (tmp_path / "input").write_text(text or "")
    assert (
        cause in refusal(project, *command, tmp_path / "input" if text else "/dev/zero")["message"]
    )


def a_huge_record(remote):
    rewrite(remote, {record_path("PROJECT"): " " * (65 << 20)})


def billions_of_paths(remote):
    entry = f"100644 blob {remote.git('hash-object', '-w', '--stdin')}"
    for _ in range(10):
        entry = "040000 tree " + remote.git(
            "mktree", stdin="".join(f"{entry}\tpart{name}\n" for name in range(10))
        )
    rows = [row for row in remote.git("ls-tree", STATE).splitlines() if not row.endswith("records")]
    records = remote.git(
        "mktree", stdin=remote.git("ls-tree", f"{STATE}:records") + f"\n{entry}\tmore\n"
    )
    swollen = remote.git("mktree", stdin="\n".join([*rows, f"040000 tree {records}\trecords\n"]))
    remote.git("update-ref", STATE, remote.git("commit-tree", "-p", STATE, "-m", "Swell", swollen))


@pytest.mark.parametrize(
    ("swell", "cause"), [(a_huge_record, "64 MiB"), (billions_of_paths, "wrong place")]
)
def test_a_fetched_state_that_would_exhaust_memory_is_refused(project, swell, cause):
    remote = project.add_remote()
    project.wf("sync")
    swell(remote)
    assert cause in refusal(project, "sync")["message"]
