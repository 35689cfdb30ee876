"""Times the inbox: its first page on each shape, and a diff of 300 files in a real browser."""

import atexit
import json
import os
import random
import shutil
import subprocess
import sys
import time
import urllib.request

import ours
from timing import BARE

_FILES, _LINES = 300, 120
_FIRST_SCREEN = """() => new Promise((done) => new PerformanceObserver((entries) =>
  done(entries.getEntriesByName("first-contentful-paint")[0]?.startTime ?? performance.now())
).observe({ type: "paint", buffered: true }))"""


class Inbox:
    def __init__(self, path):
        command = ["git-workflow", "ui", "--no-open", "--json"]
        self.process = subprocess.Popen(
            command,
            cwd=path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        atexit.register(self.process.terminate)
        self.address = json.loads(self.process.stdout.readline())["url"]
        self.root = self.address.partition("?")[0]
        handlers = (urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({}))
        self.opener = urllib.request.build_opener(*handlers)

    def seconds_for(self, address):
        began = time.perf_counter()
        self.opener.open(address).read()
        return time.perf_counter() - began

    def close(self):
        """Return the most megabytes that it, or a Git of its own, has held."""
        self.process.terminate()
        usage = os.wait4(self.process.pid, 0)[2]
        return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def first_page(samples, projects, rounds):
    """Each read follows a write, which opens one more gate."""
    inboxes = [(project, Inbox(project.path)) for project in projects]
    for _, inbox in inboxes:
        inbox.seconds_for(inbox.address)
    for number in range(rounds):
        for project, inbox in inboxes:
            project.tool(None, "task", "new", f"Waiting {number}", "--path", "src/**")
            samples.seconds["inbox", project.column].append(inbox.seconds_for(inbox.root))
            samples.run(BARE, [sys.executable, "-c", "pass"], project.path)
    for project, inbox in inboxes:
        samples.megabytes["inbox", project.column] = inbox.close()


def _large_result(project):
    new = project.answer(None, "task", "new", "Large", "--path", "wide/**", "--start")
    project.approve(None, new)
    for number in range(_FILES):
        lines = (f"value_{at} = call('{random.random()}')  # note\n" for at in range(_LINES))
        ours.write(project.path, f"wide/module{number}.py", "".join(lines))
    project.git(None, "add", "wide")
    project.git(None, "commit", "-qm", "Work")
    project.tool(None, "step", "complete")
    project.tool(None, "review", "submit", "--verdict", "APPROVED")
    return new["id"]


def large_diff(samples, project, rounds):
    """Print the time from the request to the first paint, which has the first file's lines."""
    if not (program := shutil.which("chromium")):
        print("- The first screen of a large diff was not timed: that needs Chromium.")
        return
    from playwright.sync_api import sync_playwright

    task, key = _large_result(project), ("first screen", "")
    inbox = Inbox(project.path)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.goto(inbox.address)
        for _ in range(rounds):
            page.goto(f"{inbox.root}open/{task}", wait_until="commit")
            page.locator(".code").first.wait_for()
            samples.seconds[key].append(page.evaluate(_FIRST_SCREEN) / 1000)
            page.goto(inbox.root, wait_until="load")
    first = samples.seconds[key][0] / samples.median(BARE)
    print(
        f"- The inbox paints the first screen of a diff of {_FILES} files in"
        f" {samples.ratio(key):.1f}, and the first time in {first:.1f}."
        f" Its server held at most {inbox.close():.0f} MB."
    )
