"""`sync` and `resolve` between clones of one remote."""

import json
import os
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import STATE, plan
from teamwork import NOTES, edit, member, path_of, push_raw, records, rewrite, titles


@pytest.fixture
def remote(project):
    remote = project.add_remote()
    project.wf("sync")
    return remote


def sync_all(*clones):
    for clone in (*clones, *clones):
        clone.wf("sync")
    assert len({(clone.rev(STATE), clone.rev(NOTES)) for clone in clones}) == 1


def hook(remote, name, script):
    (remote.path / "hooks" / name).write_text(f"#!/bin/sh\n{script}\n")
    (remote.path / "hooks" / name).chmod(0o755)


def test_the_first_push_says_what_it_publishes_and_a_fresh_clone_needs_only_sync(project):
    remote = project.add_remote()
    assert (
        project.run("sync", "--fetch-only").status == 0
        and remote.try_git("rev-parse", STATE).status
    )
    assert "Whoever can fetch" in project.run("sync").out
    assert project.run("sync").out == "origin: nothing new in the state\n"

    fresh = member(remote, "fresh")

    assert "no Step is running" in fresh.try_commit({"src/a.py": "1\n"}).err
    assert fresh.wf("doctor")["ok"] and fresh.rev(STATE) == project.rev(STATE)


def test_fetch_only_needs_no_user_name_and_installs_no_hooks(project, remote, home):
    project.merged()
    project.git("push", "-q")
    project.wf("sync")
    (home / ".gitconfig").write_text("")

    reviewer = member(remote, "reviewer", "--fetch-only")

    assert "Accepted: Tester" in reviewer.git("log", "-1")
    assert not (reviewer.path / ".git/hooks/pre-commit").exists()


def test_a_clone_that_is_behind_edits_another_task_and_both_end_with_both(project, remote):
    shared = project.wf("task", "new", "Shared")["id"]
    project.wf("sync")
    other = member(remote, "other")
    project.wf("task", "new", "New")
    project.wf("sync")
    other.wf("task", "block", "--id", shared, "--reason", "Waiting")

    sync_all(other, project)

    assert titles(other) == {"Shared", "New"} and project.show(shared)["status"] == "blocked"
    assert project.wf("doctor")["ok"]


def test_dependent_tasks_from_two_offline_clones_keep_distinct_ids_and_their_dependencies(
    project, remote
):
    pairs = []
    for clone in (clones := (project, member(remote, "other"))):
        first = clone.new_task()["id"]
        pairs.append((first, clone.new_task(dependsOn=[first])["id"]))

    sync_all(*clones)

    assert len({*pairs[0], *pairs[1]}) == 4
    assert all(project.show(second)["dependsOn"] == [first] for first, second in pairs)
    assert project.refused("show", "TASK-01", status=2)["code"] == "ambiguous_id"


def test_two_clones_that_sync_at_once_give_a_third_both_notes_without_force(project, remote):
    remote.git("config", "receive.denyNonFastForwards", "true")
    hook(remote, "update", 'case $2 in *[!0]*) git merge-base --is-ancestor "$2" "$3" ;; esac')
    clones = [project, member(remote, "other")]
    for number, clone in enumerate(clones):
        clone.completed({f"src/{number}.py": "1\n"}, title=f"Work {number}")
        clone.git("push", "-q", "origin", "HEAD")

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda clone: clone.git("workflow", "sync"), clones))

    third = remote.clone("third")
    third.git("fetch", "-q", "origin", f"{NOTES}:{NOTES}")
    assert all(f"Work {number}" in third.note(clone.rev()) for number, clone in enumerate(clones))


def test_a_lost_race_is_retried(project, remote, tmp_path):
    other = member(remote, "other")
    other.wf("task", "new", "Theirs")
    other.git("push", "-q", "origin", f"{STATE}:refs/staged/state")
    overtake = f"git -C {remote.path} update-ref {STATE} refs/staged/state"
    once = "git config --unset remote.origin.receivepack"
    project.git("config", "remote.origin.receivepack", f"{overtake} && {once} && git-receive-pack")
    project.wf("task", "new", "Ours")

    assert project.wf("sync")["received"] == 1
    assert titles(remote) == {"Ours", "Theirs"}


@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", "1"))))
def test_five_clones_with_random_changes_converge_with_nothing_lost(project, remote, seed):
    rng = random.Random(seed)
    shared = [project.new_task(title=f"Shared {number}")["id"] for number in range(3)]
    project.wf("sync")
    clones = [project, *(member(remote, f"clone{number}") for number in range(4))]
    created, changes = set(), set()
    for turn in range(60):
        clone, text, task = rng.choice(clones), f"<change {turn}>", rng.choice(shared)
        command = rng.choice(
            ["sync"] * 4 + ["new", "plan", "plan", "approve", "approve", "block", "resolve"]
        )
        if command == "approve":
            answer = clone.next(task)
            command, arguments = (
                ("approve", [clone.code(answer)]) if answer["action"] == "approve" else ("sync", [])
            )
        else:
            arguments = {
                "new": [text],
                "plan": ["--id", task, "--plan", "-"],
                "block": ["--id", task, "--reason", text],
                "resolve": ["--id", task, "--take", rng.choice(["ours", "theirs"])],
                "sync": [],
            }[command]
        done = clone.run(
            *["task"] * (command in ("new", "plan", "block")),
            command,
            *arguments,
            stdin=plan(title=text),
        )
        assert done.status in ((0, 3) if command == "sync" else (0, 1, 3)), done.text
        if done.status == 0 and command in ("new", "plan", "block"):
            (created if command == "new" else changes).add(text)
    for clone in clones:
        assert clone.run("sync").status in (0, 3)
    for divergence in json.loads(project.run("sync", "--json").out)["diverged"]:
        project.wf("resolve", "--id", divergence, "--take", rng.choice(["ours", "theirs"]))
    sync_all(*clones)

    history = project.git("log", "-p", "-m", "--full-history", "--format=", STATE, "--", "records")
    assert created <= titles(project) and all(text in history for text in changes)
    assert (
        any(record["kind"] == "divergence" for record in records(project))
        and project.wf("doctor")["ok"]
    )


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_two_versions_of_a_record_are_kept_until_resolve_and_other_work_goes_on(
    project, remote, side
):
    task = project.authorized()
    project.wf("sync")
    other = member(remote, "other")
    for clone, title in ((project, "theirs"), (other, "ours")):
        clone.approve(
            clone.wf("task", "plan", "--id", task, "--plan", "-", stdin=plan(title=title))
        )
    project.wf("sync")
    unrelated = other.new_task(title="Unrelated")

    assert other.wf("sync", status=3)["error"]["code"] == "sync_diverged"
    project.wf("sync", status=3)

    assert "Unrelated" in titles(project) and other.approve(unrelated)["status"] == "authorized"
    assert other.next(task)["action"] == project.next(task)["action"] == "resolve"
    assert other.refused("step", "start", "--id", task, status=3)["code"] == "diverged"
    assert {"field": "title", "ours": "ours", "theirs": "theirs"} in other.wf("resolve")[
        "differences"
    ]
    assert {"field": "title", "ours": "theirs", "theirs": "ours"} in project.wf("resolve")[
        "differences"
    ]
    resolved = other.wf("resolve", "--id", task, "--take", side)["resolved"]
    sync_all(other, project)
    assert project.show(task)["title"] == side and project.next(task)["action"] != "resolve"
    assert {project.show(resolved)[key]["title"] for key in ("inForce", "setAside")} == {
        "ours",
        "theirs",
    }
    assert project.wf("doctor")["ok"] and project.refused("resolve")["code"] == "nothing_to_resolve"


def test_two_clones_that_resolve_differently_still_converge(project, remote):
    task = project.new_task()["id"]
    project.wf("sync")
    other = member(remote, "other")
    project.approve()
    other.wf("task", "cancel", "--id", task, "--reason", "Not needed")
    project.wf("sync"), other.wf("sync", status=3), project.wf("sync", status=3)
    for clone in (project, other):
        clone.wf("resolve", "--take", "ours")

    sync_all(project, other)

    assert project.show(task)["status"] == "cancelled"


def test_a_merge_cannot_be_resolved_away(project, remote):
    task = project.accepted()
    project.wf("sync")
    other = member(remote, "other")
    other.wf("task", "cancel", "--id", task, "--reason", "Not needed")
    other.wf("sync")
    project.wf("task", "merge")

    project.wf("sync", status=3)
    other.wf("sync", status=3)

    assert other.show(task)["status"] == "merged"
    assert project.refused("resolve", "--take", "theirs")["code"] == "record_closed"


def test_the_knowledge_map_merges_by_itself(project, remote):
    clones = [project, member(remote, "other")]
    for clone, path in zip(clones, ("src/app.py", "setup.cfg"), strict=True):
        clone.commit({"README.md": f"# {path}\n"}, hooks=False)
        clone.wf("project-memory", "reconcile")
        clone.approve(clone.wf("project-memory", "classify", path, "--category", "build"))

    sync_all(*clones)
    project.approve()

    assert {entry["path"] for entry in project.wf("project-memory", "show")["entries"]} == {
        "README.md",
        "src/app.py",
        "setup.cfg",
    }


def test_two_policy_changes_leave_one_in_force_and_resolve_proposes_the_other(project, remote):
    other = member(remote, "other")
    project.approve(project.wf("policy", "set", "ungoverned", "wip/*"))
    other.approve(other.wf("policy", "set", "review", "strict"))
    project.wf("sync")
    other.wf("sync", status=3)

    other.approve(other.wf("resolve", "--take", "ours"))
    sync_all(other, project)

    assert project.wf("policy", "show")["review"] == "strict" and project.wf("verify")["ok"]


def test_a_milestone_travels_with_its_members(project, remote):
    other = member(remote, "other")
    task = project.new_task()["id"]
    milestone = project.approve(
        project.wf("milestone", "new", "Launch", "--task", task, "--check", "true")
    )["id"]
    for _ in range(2):
        project.wf("sync")
        assert other.wf("sync")["warnings"] == [] and other.rev(STATE) == project.rev(STATE)
        project.follow(lambda answer: {"src/a.py": "1\n"})
    assert (
        other.show(milestone)["status"] == "accepted" and project.wf("verify", "--accepted")["ok"]
    )


@pytest.mark.parametrize("harm", ["wiped", "rewound"])
def test_a_remote_that_lost_state_never_erases_it(project, remote, harm):
    project.completed()
    project.wf("sync")
    before = project.rev(STATE)
    remote.git("update-ref", *(("-d", STATE) if harm == "wiped" else (STATE, f"{STATE}~3")))
    remote.git("update-ref", "-d", NOTES)

    assert project.wf("sync")["pushed"]
    assert project.rev(STATE) == remote.rev(STATE) == before and remote.rev(NOTES) == project.rev(
        NOTES
    )


def test_a_host_that_takes_only_branches_is_named_and_a_branch_carries_the_state(project):
    remote = project.add_remote()
    hook(
        remote, "update", 'case $1 in refs/heads/*) ;; *) echo "only branches here"; exit 1 ;; esac'
    )
    task = project.completed()

    error = project.refused("sync")
    assert "only branches here" in error["message"] and "--branch" in error["hint"]

    project.wf("sync", "--branch", "workflow-state")
    other = member(remote, "other")
    other.wf("task", "new", "Back")
    other.wf("sync"), project.wf("sync")
    assert "Back" in titles(project) and task in other.note(project.rev())
    assert project.refused("sync", "--branch", "main", status=2)["code"] == "branch_taken"


def test_a_missing_or_unreachable_remote_is_named(project, tmp_path):
    assert project.refused("sync", status=2)["code"] == "no_remote"
    assert project.refused("sync", "orign", status=2)["code"] == "unknown_remote"
    assert (
        project.refused("sync", tmp_path / "absent.git", status=4)["code"] == "remote_unreachable"
    )


def test_a_teammate_who_ran_init_first_adopts_the_teams_state(project, remote):
    other = remote.clone("other").init()
    own = other.rev(STATE)

    assert "Adopted the incoming state" in other.run("sync").out
    assert other.rev(STATE) == project.rev(STATE) and own in other.git(
        "for-each-ref", "refs/workflow/backup"
    )


def test_unrelated_state_with_tasks_needs_join_which_brings_them_as_drafts(project, remote):
    other = remote.clone("other").init()
    first = other.completed(title="Mine")
    second = other.new_task(title="Later", dependsOn=[first])["id"]
    own = other.rev(STATE)
    assert "--join" in other.refused("sync", status=3)["hint"]

    joined = other.wf("sync", "--join")
    project.wf("sync")

    assert other.rev(joined["backup"]) == own and joined["drafts"] == [first, second]
    draft = project.show(second)
    assert (draft["status"], draft["dependsOn"], draft["steps"][0]["paths"]) == (
        "draft",
        [first],
        ["src/**"],
    )
    assert other.wf("doctor")["ok"] and other.try_git("notes", "--ref=workflow", "show").status


def test_a_replaced_remote_state_is_not_adopted_by_a_clone_that_has_synced(project, remote):
    push_raw(remote.clone("other").init(), f"+{STATE}")
    assert project.refused("sync", status=3)["code"] == "unrelated_state"


def test_a_synced_check_does_not_run_before_it_is_authorized_in_this_clone(
    project, remote, tmp_path
):
    other = member(remote, "other")
    task = project.authorized({"paths": ["src/**"], "checks": [f"touch {tmp_path}/ran"]})
    project.wf("sync"), other.wf("sync")

    assert other.next()["action"] == "wait"
    other.refused("step", "start", "--id", task)
    assert f"touch {tmp_path}/ran" in str(other.next(task)["requiredHumanGate"]["shows"])
    assert not (tmp_path / "ran").exists()
    other.approve(other.next(task))
    other.follow(lambda answer: {"src/a.py": "1\n"}, task, until=("review",))
    assert (tmp_path / "ran").exists()


def test_a_fetched_agenda_and_a_forged_note_are_never_taken(project, remote):
    other = member(remote, "other")
    task = other.wf("task", "new", "Plain")["id"]
    entry = other.git(
        "cat-file", "blob", f"{STATE}:{(path := path_of(task).replace('records', 'agenda'))}"
    )
    rewrite(
        other,
        {path: entry.replace('"git","workflow"', '"touch","ran"'), "links/0/0/started= TASK-X": ""},
    )
    other.git("notes", "--ref=workflow", "add", "-m", "Accepted: Nobody")
    push_raw(other, STATE, NOTES)

    assert "1 incoming note" in project.wf("sync", "--fetch-only")["warnings"][0]
    for clone in (project, member(remote, "fresh")):
        assert clone.next(task)["command"][:2] == ["git", "workflow"] and clone.wf("doctor")["ok"]
        assert "Nobody" not in clone.git("log", "-1")


def test_an_agenda_that_is_only_worded_differently_is_not_pushed_back_and_forth(project, remote):
    task = project.wf("task", "new", "Plain")["id"]
    entry = project.git(
        "cat-file", "blob", f"{STATE}:{(path := path_of(task).replace('records', 'agenda'))}"
    )
    rewrite(project, {path: entry.replace("It needs a Plan", "Plan it")})
    project.wf("sync")

    assert not member(remote, "other").wf("sync")["pushed"] and remote.rev(STATE) == project.rev(
        STATE
    )


def test_clones_settle_on_one_spelling_of_a_record(project, remote):
    other = member(remote, "other")
    edit(
        project,
        project.wf("task", "new", "Plain")["id"],
        lambda task: task.update(reason="ends in a space "),
    )
    sync_all(project, other)
    assert not project.wf("sync")["pushed"] and not other.wf("sync")["pushed"]


def test_fetched_state_that_rewrites_history_or_smuggles_a_command_is_refused_whole(
    project, remote
):
    merged, waiting, running = project.merged(), project.new_task()["id"], project.started()
    project.wf("sync")
    other = member(remote, "other")
    sound = other.rev(STATE)
    repair = {
        **project.show(running)["steps"][0],
        "id": "R1",
        "repair": True,
        "checks": ["touch ran"],
    }
    edits = {
        "already merged": (merged, lambda task: task["landing"].update(commit=sound)),
        "earlier authorizations": (
            running,
            lambda task: task["authorizations"][0].update(actor="Someone"),
        ),
        "revision": (waiting, lambda task: task.update(revision=1, title="Another")),
        "not the Plan's": (running, lambda task: task["steps"].append(repair)),
        "not the one that was authorized": (
            running,
            lambda task: task["steps"][0].update(checks=["touch ran"]),
        ),
        "binds something other": (
            waiting,
            lambda task: task["gate"]["binds"].update(definitionHash="0" * 64),
        ),
        "policy is not the one": (
            "PROJECT",
            lambda record: record["policy"].update(ungoverned=["**"]),
        ),
        "should be a branch name": (running, lambda task: task.update(branch="--upload-pack=x")),
        "has no lease": (running, lambda task: task.update(lease=None)),
        "was deleted": {path_of(waiting): None},
        "not JSON": {path_of(waiting): "{"},
    }
    for cause, change in edits.items():
        other.git("update-ref", STATE, sound)
        rewrite(other, change) if isinstance(change, dict) else edit(other, *change)
        push_raw(other, f"+{STATE}")
        error = project.refused("sync")
        assert error["code"] == "state_rejected" and cause in error["message"]
    other.git("update-ref", STATE, sound)
    rewrite(other, {"format": "99\n"})
    push_raw(other, f"+{STATE}")
    assert project.refused("sync", status=4)["code"] == "unsupported_schema"


def test_sync_works_through_git_http_backend(project, tmp_path):
    remote = project.add_remote()
    remote.git("config", "http.receivepack", "true")

    class Backend(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            env = {
                **os.environ,
                "GIT_PROJECT_ROOT": str(tmp_path),
                "GIT_HTTP_EXPORT_ALL": "1",
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
                "CONTENT_TYPE": self.headers["Content-Type"] or "",
                "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
            }
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            answer = subprocess.run(
                ["git", "http-backend"], env=env, input=body, capture_output=True, check=True
            )
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer.stdout)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        other = remote.clone("other")
        project.completed()
        for clone in (project, other):
            clone.git(
                "config",
                "remote.origin.url",
                f"http://127.0.0.1:{server.server_port}/{remote.path.name}",
            )
            clone.git("config", "remote.origin.proxy", "")
            clone.git("workflow", "sync")
        server.shutdown()

    assert other.rev(STATE) == project.rev(STATE) and other.note(project.rev()) == project.note()
