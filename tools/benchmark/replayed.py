"""Times the search for rebased and squashed work, where it is hardest:
many finished Tasks on one file.
"""

import json
import os
import shutil

from ours import write

TASKS, FILE = 20, "src/app.py"
SIZES = {
    "git push": (10, 100),
    "sync, other files": (25, 250),
    "sync, the same file": (25, 250),
    "why": (25, 250),
}
# what is also timed with another installation
SLOWEST = (("git push", 10), ("sync, other files", 250))


class Scene:
    """A project and its remote, made and used by one installation of the tool."""

    def __init__(self, samples, folder, program, label):
        self.samples = samples
        self.path = f"{folder}/project"
        self.program = program
        self.label = label
        self.lines = [f"line {number}\n" for number in range(2000)]
        os.makedirs(self.path)
        (
            self.git("init", "-q", "-b", "main"),
            self.git("init", "-q", "--bare", "-b", "main", "../remote"),
        )
        self.git("remote", "add", "origin", "../remote")
        self.commit(0)
        self.tool("init", "--approval", "relayed")
        for number in range(TASKS):
            self.accept(3 + 3 * number), self.tool("task", "merge")
        self.tool("sync"), self.git("push", "-q", "origin", "main")
        self.start, self.start_lines = self.git("rev-parse", "HEAD").strip(), list(self.lines)

    def git(self, *arguments, key=None):
        return self.samples.run(key, ["git", *arguments], self.path)

    def tool(self, *arguments, key=None):
        answer = json.loads(self.samples.run(key, [self.program, *arguments, "--json"], self.path))
        if gate := answer.get("next", {}).get("requiredHumanGate"):
            self.tool("approve", gate["confirmationCode"])

    def commit(self, line, path=FILE):
        self.lines[line] = f"changed {line}\n"
        write(self.path, path, "".join(self.lines) if path == FILE else str(line))
        (
            self.git("add", path),
            self.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", f"Line {line}"),
        )

    def accept(self, line):
        self.tool("task", "new", f"Line {line}", "--path", "src/**", "--start")
        (
            self.commit(line),
            self.tool("step", "complete"),
            self.tool("review", "submit", "--verdict", "APPROVED"),
        )

    def time(self, row, count, rounds):
        self.lines, key = list(self.start_lines), (row, f"{self.label} {count}")
        if row == "git push":
            self.tool("task", "new", "Pushed", "--path", "src/**", "--start")
        else:
            self.accept(1999), self.git("switch", "-q", "main")
            self.lines = list(self.start_lines)
        for number in range(count):
            self.commit(100 + 3 * number, f"lib/{number}" if row == "sync, other files" else FILE)
        if row != "git push":
            self.git("push", "-q", "--no-verify", "origin", "main"), self.tool("sync")
        for _ in range(rounds):
            if row == "git push":
                self.git("push", "-q", "--dry-run", "origin", "HEAD", key=key)
            elif row == "why":
                self.tool("why", f"HEAD~{count // 2}", key=key)
            else:
                self.tool("sync", key=key)


def measure(samples, scratch, rounds, other=None):
    """Prints Markdown. `other` is the path of another installation's `git-workflow`."""
    every = [(row, count) for row, counts in SIZES.items() for count in counts]
    for label, program, cases in (
        ("ours", "git-workflow", every),
        ("other", other, SLOWEST if other else ()),
    ):
        if cases:
            scene = Scene(samples, f"{scratch}/{label}", program, label)
        for number, (row, count) in enumerate(cases):
            scene.path = (
                shutil.copytree(f"{scratch}/{label}", f"{scratch}/{label}{number}", symlinks=True)
                + "/project"
            )
            scene.time(row, count, rounds if label == "ours" else 1)
    print(
        f"\n| With {TASKS} finished Tasks on one file | Commits | Few | Ten times as many |"
        " Growth |"
    )
    print("|---|---|---:|---:|---:|")
    for row, counts in SIZES.items():
        few, many = (samples.ratio((row, f"ours {count}")) for count in counts)
        print(f"| {row} | {counts[0]}, {counts[1]} | {few:.1f} | {many:.1f} | {many / few:.1f} |")
    for row, count in SLOWEST if other else ():
        share = samples.ratio((row, f"ours {count}")) / samples.ratio((row, f"other {count}"))
        print(f"- {row}, {count} commits: {share:.3f} of the other installation's time")
