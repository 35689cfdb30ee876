"""A real Gitea on the loopback address, and the people who use it."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

from harness import Checkout

PASSWORD = "only-for-this-test"
NOBODY = 65534
SETTINGS = """
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 3
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Error
"""
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def eventually(get, seconds=30):
    """Gitea does much in queues, after it has answered."""
    deadline = time.monotonic() + seconds
    while not (found := get()):
        assert time.monotonic() < deadline, "Gitea did not get there"
        time.sleep(0.1)
    return found


class Gitea:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.tokens = {}

    def request(self, login, method, path, body=None):
        """The status and the answer."""
        given = b64encode(f"{login}:{self.tokens.get(login, PASSWORD)}".encode()).decode()
        headers = {"Authorization": f"Basic {given}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        try:
            with _DIRECT.open(request) as answer:
                return answer.status, json.loads(answer.read() or "null")
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def api(self, login, method, path, body=None):
        status, answer = self.request(login, method, path, body)
        assert status < 300, answer
        return answer

    def is_up(self):
        try:
            return self.request("root", "GET", "version")[0] == 200
        except OSError:
            return False

    def token(self, login):
        """Make the account if need be."""
        if login not in self.tokens:
            account = {"username": login, "email": f"{login}@example.com", "password": PASSWORD}
            self.api("root", "POST", "admin/users", {**account, "must_change_password": False})
            wish = {"name": "test", "scopes": ["all"]}
            self.tokens[login] = self.api(login, "POST", f"users/{login}/tokens", wish)["sha1"]
        return self.tokens[login]


@contextmanager
def running():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder:
        Path(folder, "app.ini").write_text(SETTINGS.format(folder=folder, port=port))
        program = [shutil.copy(shutil.which("gitea"), folder), "--config", f"{folder}/app.ini"]
        options = {"cwd": folder, "env": {"HOME": folder, "PATH": "/usr/bin:/bin", "USER": "git"}}
        if os.geteuid() == 0:  # Gitea refuses to run as root
            for path in (folder, f"{folder}/app.ini"):
                os.chown(path, NOBODY, NOBODY)
            options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        root = ["--username", "root", "--password", PASSWORD, "--email", "root@example.com"]
        subprocess.run([*program, "migrate"], check=True, **options)
        subprocess.run(
            [*program, "admin", "user", "create", "--admin", *root], check=True, **options
        )
        with subprocess.Popen([*program, "web"], **options) as process:
            try:
                eventually((server := Gitea(port)).is_up, 60)
                yield server
            finally:
                process.kill()


class Person(Checkout):
    """A clone whose owner has logged `tea` in."""

    def __init__(self, server, login, slug, folder):
        super().__init__(folder / login)
        self.server, self.login, self.slug = server, login, slug
        token = server.token(login)
        self.env = {"XDG_CONFIG_HOME": str(folder / f"{login}-config")}
        address = server.url.replace("//", f"//{login}:{token}@")
        Checkout(folder).git("clone", "-q", f"{address}/{slug}.git", self.path)
        self.git("config", "user.name", login)
        self.git("config", "user.email", f"{login}@example.com")
        adding = ["tea", "login", "add", "--name", "test", "--url", server.url, "--token", token]
        subprocess.run(adding, env=os.environ | self.env, check=True, capture_output=True)

    def run(self, *args, env=None, **options):
        return super().run(*args, env=self.env | (env or {}), **options)

    def api(self, method, path, body=None):
        return self.server.api(self.login, method, f"repos/{self.slug}/{path}".rstrip("/"), body)

    def open_pull_request(self, head, base="main"):
        return self.api("POST", "pulls", {"head": head, "base": base, "title": head})["number"]

    def review(self, number, event="APPROVED", body="Looks right"):
        return self.api("POST", f"pulls/{number}/reviews", {"event": event, "body": body})

    def try_merge(self, number, style="merge"):
        """Press the button. Gitea answers 405 for a while, as it looks for conflicts."""

        def press():
            path = f"repos/{self.slug}/pulls/{number}/merge"
            wish = {"Do": style, "delete_branch_after_merge": True}
            status, answer = self.server.request(self.login, "POST", path, wish)
            return "try again later" not in str(answer) and (status, answer)

        return eventually(press)

    def merge(self, number, style="merge"):
        status, answer = self.try_merge(number, style)
        assert status == 200, answer
        return self.api("GET", f"pulls/{number}")["merge_commit_sha"]
