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
