"""A real `git workflow ui`, at a terminal or without one, and ways to talk to it."""

import http.client
import json
import os
import pty
import re
import select
import subprocess
import sys
from urllib.parse import urlsplit

CHROMIUM_OPTIONS = ["--disable-background-networking", "--disable-component-update"]


class Server:
    def __init__(self, checkout, *options, at_terminal=True):
        self.screen = ""
        self._ours, theirs = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "gitflow_state", "ui", "--no-open", *options],
            cwd=checkout.path,
            stdin=theirs if at_terminal else subprocess.DEVNULL,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)
        self.address = self.until(r"(http://\S+)\s")[1]
        self.root = self.address.partition("?")[0]
        self.port = urlsplit(self.address).port

    def until(self, pattern):
        """Read the terminal until it shows this."""
        start = len(self.screen)
        while not (found := re.search(pattern, self.screen[start:])):
            assert select.select([self._ours], [], [], 60)[0], self.screen
            self.screen += os.read(self._ours, 1 << 16).decode()
        return found

    def type(self, text):
        os.write(self._ours, text.encode())

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
            assert self.process.wait(60) == 0
            while select.select([self._ours], [], [], 0)[0]:
                try:
                    self.screen += os.read(self._ours, 1 << 16).decode()
                except OSError:  # Linux reports the closed terminal so
                    break
            os.close(self._ours)
        assert "Traceback" not in self.screen, self.screen


class Client:
    """Sends what a browser would. A header that is given as None is left out."""

    def __init__(self, server):
        self.server = server
        self.headers = {}
        welcome = self.send("GET", "?" + urlsplit(server.address).query)
        self.headers = {
            "Cookie": welcome.headers["Set-Cookie"].partition(";")[0],
            "X-Inbox-Key": welcome.headers["Location"].partition("#key=")[2],
            "Origin": f"http://localhost:{server.port}",
        }

    def send(self, method, path, body=None, **headers):
        given = {"Host": f"localhost:{self.server.port}", **self.headers}
        given |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=60)
        sent = {name: value for name, value in given.items() if value is not None}
        connection.request(method, urlsplit(self.server.root).path + path, body, sent)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def get(self, path=""):
        response = self.send("GET", path)
        assert response.status == 200, response.text
        return response.text

    def post(self, path, body, **headers):
        return json.loads(self.send("POST", path, json.dumps(body), **headers).text)

    def shown(self, record):
        """Open a record's page, and return what its buttons would send."""
        return {"id": record, "key": re.search(r'data-key="(\w+)"', self.get(f"open/{record}"))[1]}
