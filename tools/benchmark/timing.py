"""Times whole processes. This one stays small, since a child's peak memory starts at ours."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict

BARE = ("bare Python start", "")


class Samples:
    def __init__(self):
        self.seconds, self.megabytes = defaultdict(list), defaultdict(float)

    def run(self, key, command, cwd, stdin=""):
        """Run a command that must succeed, and record it under `key`: a row and a column."""
        began = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=cwd,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        process.stdin.write(stdin)
        process.stdin.close()
        output = process.stdout.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        took = time.perf_counter() - began
        if process.returncode:
            raise SystemExit(f"{command} failed in {cwd}:\n{output}")
        if key:
            self.seconds[key].append(took)
            self.megabytes[key] = max(
                self.megabytes[key], usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
            )
        return output

    def median(self, key):
        values = sorted(self.seconds[key])
        return values[len(values) // 2]

    def ratio(self, key):
        return self.median(key) / self.median(BARE)


class Server:
    """A process that answers a line of JSON with a line of JSON."""

    def __init__(self, command, cwd):
        self.process = subprocess.Popen(
            command, cwd=cwd, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def tell(self, message):
        self.process.stdin.write(json.dumps(message) + "\n")
        self.process.stdin.flush()

    def ask(self, message):
        """The answer, and the seconds that it took."""
        began = time.perf_counter()
        self.tell(message)
        return json.loads(self.process.stdout.readline()), time.perf_counter() - began

    def close(self):
        self.process.stdin.close()
        self.process.wait()
