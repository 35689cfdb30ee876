"""The real `gh` and `glab`, against a stand-in for their forges on this machine.

Its answers have the shapes of the forges' API documents. No test meets GitHub or GitLab.
"""

import json
import shutil
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest

from gitflow_state.errors import Broken
from gitflow_state.model.project import Policy
from gitflow_state.sharing.forges.github import GitHub
from gitflow_state.sharing.forges.gitlab import GitLab
from gitflow_state.sharing.forges.tally import Tally

pytestmark = pytest.mark.skipif(
    not (shutil.which("gh") and shutil.which("glab")), reason="needs gh and glab"
)
OLD, HEAD = "a" * 40, "b" * 40
POLICY = Policy(base="main", reviewers=["bob", "cy", "dee", "eve"])
TEXT = '@file, "quoted"\n{owner} :id'


class Handler(BaseHTTPRequestHandler):
    """Answers by the end of the path, and cuts each list into pages of two."""

    def answer(self):
        address, stage = urlsplit(self.path), self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Transfer-Encoding") == "chunked":
            while size := int(self.rfile.readline(), 16):
                sent += self.rfile.read(size + 2)[:size]
        stage.requests.append((self.command, address.path, json.loads(sent or "null")))
        found = next((one for end, one in stage.answers.items() if address.path.endswith(end)), {})
        if page := parse_qs(address.query).get("page"):
            found = found[2 * int(page[0]) - 2 : 2 * int(page[0])]
        status, found = stage.failure or (200, found)
        body = json.dumps(found).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = answer

    def log_message(self, *_):
        pass


def on_github(stage):
    def review(login, state, head=HEAD):
        said = {"state": state, "commit_id": head, "body": "", "id": 1, "user": {"login": login}}
        return {**said, "submitted_at": "2027-01-02T10:00:00Z"}

    def push(login, after, kind="push"):
        return {"actor": {"login": login}, "after": after, "activity_type": kind}

    pull = {
        "number": 7,
        "html_url": "https://forge.example/a/b/pull/7",
        "state": "open",
        "merged_at": None,
        "merge_commit_sha": "c" * 40,
        "user": {"login": "ada"},
        "body": None,
        "base": {"ref": "main", "sha": OLD},
        "head": {"label": "a:fix", "sha": HEAD, "repo": {"full_name": "a/b"}},
    }
    reviews = [
        review("bob", "APPROVED", OLD),
        review("cy", "DISMISSED"),
        review("dee", "APPROVED"),
        review("eve", "APPROVED"),
        review("eve", "COMMENTED"),
    ]
    pushes = [push("dee", HEAD), push("ada", OLD, "branch_creation"), push("eve", OLD)]
    stage.answers = {"/pulls/7": pull, "/pulls": pull, "/reviews": reviews, "/activity": pushes}
    stage.answers |= {"/events": [{"event": "labeled"}], "/commits": [{"author": None}]}


def on_gitlab(stage):
    def note(login, body, hour, system=True):
        at = f"2027-01-02T{hour:02}:00:00.000Z"
        return {"author": {"username": login}, "body": body, "system": system, "created_at": at}

    request = {
        "iid": 7,
        "web_url": "https://forge.example/a/b/-/merge_requests/7",
        "state": "opened",
        "author": {"username": "ada"},
        "description": None,
        "source_branch": "fix",
        "target_branch": "main",
        "sha": HEAD,
        **dict.fromkeys(["merge_commit_sha", "squash_commit_sha"]),
        **dict.fromkeys(["source_project_id", "target_project_id"], 1),
    }
    approved = "approved this merge request"
    notes = [
        note("bob", approved, 2),
        note("dee", "added 1 commit\n\n<ul>", 3),
        *(note(login, approved, 4) for login in ("cy", "dee", "eve")),
        note("bob", approved, 5, system=False),
    ]
    versions = [{**note("", "", hour), "head_commit_sha": at} for hour, at in ((3, HEAD), (1, OLD))]
    standing = {"approved_by": [{"user": {"username": name}} for name in ("bob", "dee", "eve")]}
    stage.answers = {
        "/merge_requests/7": request,
        "/merge_requests": request,
        "/notes": notes,
        "/versions": versions,
        "/approvals": standing,
    }


@pytest.fixture(params=["gh", "glab"])
def forge(request, home, monkeypatch):
    """A forge whose program has a login, and the stand-in that it talks to."""
    quiet = {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false", "DO_NOT_TRACK": "1"}
    quiet |= {"GLAB_CHECK_UPDATE": "false", "GLAB_SEND_TELEMETRY": "false"}
    for name, value in {**quiet, "GH_TOKEN": "test", "GITLAB_TOKEN": "test"}.items():
        monkeypatch.setenv(name, value)
    with tempfile.TemporaryDirectory() as folder:
        if request.param == "gh":  # it speaks plain HTTP only to this name
            stage = socketserver.UnixStreamServer(f"{folder}/socket", Handler)
            found, settings = (
                GitHub("github.localhost", "a/b"),
                f"http_unix_socket: {folder}/socket",
            )
            on_github(stage)
        else:
            stage = socketserver.TCPServer(("127.0.0.1", 0), Handler)
            host = f"127.0.0.1:{stage.server_address[1]}"
            found = GitLab("127.0.0.1", "a/b")
            settings = f"hosts:\n  127.0.0.1:\n    api_protocol: http\n    api_host: {host}"
            on_gitlab(stage)
        file = home / ".config" / {"gh": "gh", "glab": "glab-cli"}[request.param] / "config.yml"
        file.parent.mkdir(parents=True)
        file.write_text(f"{settings}\n"), file.chmod(0o600)
        stage.requests, stage.failure = [], None
        threading.Thread(target=stage.serve_forever, args=[0.01], daemon=True).start()
        yield found, stage
        stage.shutdown(), stage.server_close()


def test_a_pull_request_is_opened_with_its_text_unchanged(forge):
    found, stage = forge
    assert found.open("fix", "main", "A, b", TEXT).number == 7
    [(method, path, sent)] = stage.requests
    assert method == "POST" and path in (
        "/repos/a/b/pulls",
        "/api/v4/projects/a%2Fb/merge_requests",
    )
    assert set(sent.values()) == {"fix", "main", "A, b", TEXT}


def test_only_a_standing_approval_of_the_head_by_one_who_did_not_push_counts(forge):
    found, _ = forge
    pull = found.pull_request(7)
    assert (pull.status, pull.landed, pull.branch) == ("open", None, "fix")
    assert [one.login for one in Tally(found, pull).approvals(POLICY)] == ["eve"]


@pytest.mark.parametrize(
    ("status", "said", "code"),
    [
        (401, "Bad credentials", "forge_login"),
        (403, "API rate limit exceeded", "forge_rate_limit"),
        (403, "Forbidden", "forge_failed"),
        (404, "Not Found", "forge_not_found"),
        (200, "Something else", "forge_failed"),
    ],
)
def test_a_failure_is_named(forge, status, said, code):
    found, stage = forge
    stage.failure = (status, {"message": said})
    with pytest.raises(Broken) as failed:
        found.pull_request(7)
    assert failed.value.code == code
