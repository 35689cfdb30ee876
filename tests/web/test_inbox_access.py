"""Who can use the inbox's server, and what it says to bad input."""

import socket
import time

import psutil
import pytest
from inboxes import Client

from gitflow_state.hosts.known import HOSTS
from gitflow_state.hosts.tool_calls import tool_refusal

WAITING = "awaiting_execution_authorization"


def test_only_the_browser_that_was_let_in_approves(project, serve):
    task = project.new_task()["id"]
    server = serve(project)
    client = Client(server)
    gate = client.shown(task)
    for code, headers in [
        ("no_token", {"Cookie": None}),
        ("no_token", {"X_Inbox_Key": None}),
        ("no_token", {"X_Inbox_Key": "é"}),
        ("foreign_host", {"Host": f"example.com:{server.port}"}),
        ("foreign_origin", {"Origin": "http://localhost:1"}),
        ("foreign_origin", {"Origin": None}),
    ]:
        assert client.post("approve", gate, **headers)["error"]["code"] == code
    assert client.send("GET", "", Cookie=None).status == 403
    again = client.send("GET", server.address[server.address.index("?") :], Cookie=None)
    assert again.status == 403 and "works once" in again.text
    assert "default-src 'none'" in again.headers["Content-Security-Policy"]
    assert project.show(task)["status"] == WAITING

    listening = psutil.Process(server.process.pid).net_connections()
    assert {one.laddr.ip for one in listening} <= {"127.0.0.1", "::1"}
    server.type("\n")
    server.address = server.until(r"(http://\S+)\s")[1]
    assert Client(server).post("approve", gate)["said"] == ["Approved"]
    assert project.show(task)["authorizations"][0]["proof"] == "witnessed"


def test_a_server_without_a_terminal_neither_approves_nor_enrols(project, serve):
    task = project.new_task()["id"]
    client = Client(serve(project, at_terminal=False))
    key = {"name": "a", "publicKey": "", "credential": ""}
    for path, body in (("approve", client.shown(task)), ("enrol", key)):
        assert client.post(path, body)["error"]["code"] == "approval_not_witnessed"
    assert project.show(task)["status"] == WAITING


def test_a_changed_gate_and_bad_input_are_refused_with_a_next_step(project, serve):
    task = project.new_task()["id"]
    client = Client(serve(project))
    gate = client.shown(task)
    project.wf("task", "plan", "--path", "setup.cfg")
    assert client.post("approve", gate)["error"]["code"] == "gate_changed"
    for path, body in [
        ("approve", []),
        ("approve", {"id": "../x", "key": ""}),
        ("request-changes", client.shown(task)),
        ("draft", {"id": task, "comment": {"id": "a", "place": {}, "text": "x" * 5000}}),
        ("files", {"id": task, "files": [], "isWhole": 1}),
    ]:
        assert client.post(path, body)["error"]["hint"]
    assert client.send("POST", "draft", Content_Length=str(2 << 20)).status == 403
    assert [client.send("GET", path).status for path in ("nothing", "open/NOPE")] == [400, 400]
    assert "Rate limiting" in client.get("search?q=SETUP.cfg+rate")
    assert project.show(task)["status"] == WAITING


def test_a_taken_port_is_named(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = project.refused("ui", "--no-open", "--port", port, status=4)
    assert error["message"] == f"the port {port} is taken"


@pytest.mark.parametrize(
    "script",
    ["tmux capture-pane -p", "strings ~/.config/chromium/Default/Cookies", "cat /proc/7/mem"],
)
def test_an_agent_is_kept_from_the_inbox_while_a_person_has_it_open(project, serve, script):
    def refusal(command):
        return tool_refusal(HOSTS["claude"], str(project.path), "Bash", {"command": command})

    assert refusal(script) is None
    server = serve(project)
    assert refusal(script) and refusal(f"curl http://localhost:{server.port}/")
    assert refusal("curl http://localhost:3000/") is None
    server.stop()
    assert refusal(script) is None


def test_the_command_of_workflow_notify_hears_of_each_new_gate_once(project, tmp_path):
    told = tmp_path / "told"
    project.git("config", "workflow.notify", f'printf "%s\\n" "$1" >> {told}')
    project.approve(project.new_task(title="$(touch pwned) `id`"))
    project.wf("task", "block", "--reason", "Which one?")
    deadline = time.monotonic() + 20
    while not told.exists() or len(lines := told.read_text().splitlines()) < 2:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert lines[0] == "git workflow: $(touch pwned) `id`: Authorize this Plan?"
    assert len(lines) == 2 and "Which one?" in lines[1]


def draft(client, record, text, name="a", **more):
    return client.post("draft", {"id": record, "comment": {"id": name, "text": text, **more}})


def test_a_no_among_several_takes_the_drafts_and_never_marks_a_diff_as_seen(project, serve):
    result = project.completed()
    project.wf("review", "submit", "--verdict", "APPROVED")
    plan = project.new_task(title="Other")["id"]
    client = Client(serve(project))
    draft(client, plan, "Too wide", place={"step": "S1"})
    assert "Too wide" in client.get(f"several?id={plan}")
    assert client.post("reject", {**client.shown(result), "text": "No"})["error"]
    client.post("reject", {**client.shown(plan), "text": "Not yet"})
    assert project.show(plan)["reason"] == "On Step S1: Too wide\nNot yet"


def test_comments_are_refused_before_they_would_be_cut(project, serve):
    task = project.new_task()["id"]
    client = Client(serve(project))
    answers = [draft(client, task, f"{n} " + "x" * 3990, f"c{n}", place={}) for n in range(24)]
    kept = answers.count({})
    assert answers[kept]["error"]["code"] == "input_too_large"
    client.post("request-changes", client.shown(task))
    assert project.show(task)["reason"].count("x" * 3990) == kept


def test_a_finding_says_so_if_its_file_has_changed_and_all_earlier_ones_are_shown(project, serve):
    task = project.completed()
    client = Client(serve(project))
    for number in (2, 3):
        project.wf("review", "submit", "--verdict", "APPROVED")
        place = {"path": "src/limit.py", "line": 1}
        draft(client, task, f"Make it {number}", place=place, version="100644-0", quote="LIMIT")
        client.post("request-changes", client.shown(task))
        files = {"src/limit.py": f"LIMIT = {number}\n"}
        finding = project.follow(lambda _, new=files: new, until=("respond",))[-1]["findings"][0]
        assert finding["evidence"] == "src/limit.py:1 as it was before its last change, `LIMIT`"
        project.wf("review", "respond", "--accept", finding["id"], "Done")
    project.wf("review", "submit", "--verdict", "APPROVED")
    assert client.get(f"open/{task}").count('class="thread"') == 2
    assert client.get("search?q=rate").count("data-stop") == 1


def test_text_that_replaces_a_binary_file_or_a_submodule_is_shown(plain, serve):
    plain.git("update-index", "--add", "--cacheinfo", f"160000,{plain.rev()},src/sub")
    plain.commit({"src/was.txt": "\0"})
    (plain.path / "src/sub").mkdir()
    task = plain.init().started()
    (plain.path / "src/sub").rmdir()
    plain.commit({"src/sub": "one\n", "src/was.txt": "two\n"})
    plain.wf("step", "complete")
    page = Client(serve(plain)).get(f"open/{task}")
    assert ">one</td>" in page and ">two</td>" in page


def test_a_version_that_has_changed_under_the_page_is_not_taken(project, serve):
    task, remote = project.new_task()["id"], project.add_remote()
    project.wf("sync")
    other = remote.clone("other")
    other.wf("sync")
    project.wf("task", "plan", "--id", task, "--path", "ours")
    other.wf("task", "plan", "--id", task, "--path", "theirs")
    for clone in (other, project):
        clone.run("sync")
    client = Client(serve(project))
    shown = client.shown(project.wf("resolve")["id"])
    other.wf("task", "plan", "--id", task, "--path", "later")
    for clone in (other, project):
        clone.run("sync")
    assert client.post("resolve", {**shown, "side": "theirs"})["error"]["code"] == "gate_changed"
