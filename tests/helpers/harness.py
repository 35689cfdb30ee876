"""A checkout to test in: real Git, real hooks, and the tool as a real process."""

import json
import os
import pty
import subprocess
import sys
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path

import pygit2

from gitflow_state.__main__ import run

STATE = "refs/workflow/state"
GIT_CONFIG = (
    "[user]\nname = Tester\nemail = tester@example.com\n"
    "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
)


@dataclass
class Done:
    status: int
    out: str
    err: str = ""

    @property
    def text(self):
        return self.out + self.err


def _become_the_tool(path, args, descriptors, env):
    """In a forked child: a process of its own, without the cost of importing everything again."""
    status = 70
    try:
        os.chdir(path)
        os.environ.update(env or {})
        for number, descriptor in enumerate(descriptors):
            os.dup2(descriptor, number)
        sys.stdin = os.fdopen(0, "r", closefd=False)
        sys.stdout = os.fdopen(1, "w", closefd=False)
        sys.stderr = os.fdopen(2, "w", closefd=False)
        status = run([str(arg) for arg in args])
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def plan(*steps, **fields):
    """A Plan whose Steps are given as a path, a list of paths, or in full."""
    full = [
        s if isinstance(s, dict) else {"paths": [s] if isinstance(s, str) else s}
        for s in steps or ["src/**"]
    ]
    return {
        "title": "Rate limiting",
        "steps": [{"title": f"Part {n}", **s} for n, s in enumerate(full, 1)],
        **fields,
    }


class Checkout:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *init_options):
        """A repository with one commit on main, and without the tool."""
        Path(path).mkdir(parents=True)
        checkout = cls(path)
        checkout.git("init", "-q", "-b", "main", *init_options)
        lines = "".join(f"line {number}\n" for number in range(1, 21))
        checkout.commit(
            {"README.md": "# Example\n", "src/app.py": lines, "setup.cfg": lines}, "Start"
        )
        return checkout

    # Git

    def try_git(self, *args, stdin="", env=None):
        done = subprocess.run(
            ["git", *map(str, args)],
            cwd=self.path,
            input=stdin,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            env=env,
        )
        return Done(done.returncode, done.stdout, done.stderr)

    def git(self, *args, **options):
        done = self.try_git(*args, **options)
        assert done.status == 0, done.text
        return done.out.rstrip("\n")

    def rev(self, name="HEAD"):
        return self.git("rev-parse", name)

    @property
    def branch(self):
        return self.git("branch", "--show-current")

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text) if text is not None else (self.path / name).unlink()

    def stage(self, files):
        self.write(files)
        self.git("--literal-pathspecs", "add", "-A", "--", *files)

    def try_commit(self, files, message="Work"):
        self.stage(files)
        return self.try_git("commit", "-qm", message)

    def commit(self, files, message="Work", hooks=True):
        self.stage(files)
        self.git(*(() if hooks else ("-c", "core.hooksPath=/dev/null")), "commit", "-qm", message)
        return self.rev()

    def commit_like_an_ide(self, files):
        """Through libgit2, which runs no hook."""
        self.stage(files)
        repo, who = pygit2.Repository(str(self.path)), pygit2.Signature("IDE", "ide@example.com")
        return str(
            repo.create_commit(
                "HEAD", who, who, "Work", repo.index.write_tree(), [repo.head.target]
            )
        )

    def add_remote(self, name="origin"):
        """A bare remote that has main."""
        remote = self.path.with_name(f"{self.path.name}-{name}.git")
        self.git("init", "-q", "--bare", "-b", "main", remote)
        self.git("remote", "add", name, remote)
        self.git("push", "-qu", name, "main")
        return Checkout(remote)

    def clone(self, name):
        self.git("clone", "-q", self.path, self.path.with_name(name))
        return Checkout(self.path.with_name(name))

    def add_worktree(self, name, *options):
        self.git("worktree", "add", "-q", *(options or ("-b", name)), self.path.with_name(name))
        return Checkout(self.path.with_name(name))

    def note(self, commit="HEAD"):
        return self.git("notes", "--ref=workflow", "show", commit)

    # The tool

    def run(self, *args, stdin="", env=None):
        """Run `git workflow ARGS` without a terminal. It must not leave a traceback."""
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            given.write((stdin if isinstance(stdin, str) else json.dumps(stdin)).encode())
            given.seek(0)
            if (pid := os.fork()) == 0:
                _become_the_tool(
                    self.path, args, [file.fileno() for file in (given, out, err)], env
                )
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            out.seek(0), err.seek(0)
            done = Done(status, out.read().decode(), err.read().decode())
        assert "Traceback (most recent" not in done.err, done.err
        return done

    def at_terminal(self, *args, typed="y\n", env=None):
        """Run it on a real pseudo-terminal, with `typed` as what the person types."""
        ours, theirs = pty.openpty()
        if (pid := os.fork()) == 0:
            _become_the_tool(self.path, args, [theirs] * 3, env)
        os.close(theirs)
        os.write(ours, typed.encode() + b"\x04")
        screen = b""
        try:
            while chunk := os.read(ours, 1 << 16):
                screen += chunk
        except OSError:  # Linux reports the closed terminal so
            pass
        os.close(ours)
        done = Done(
            os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), screen.decode().replace("\r\n", "\n")
        )
        assert "Traceback (most recent" not in done.out, done.out
        return done

    def wf(self, *args, status=0, **options):
        """The JSON answer of a command that exits with `status`."""
        done = self.run(*args, "--json", **options)
        assert done.status == status, done.text
        return json.loads(done.out)

    def refused(self, *args, status=1, **options):
        """The error of a command that must fail with a next step, and change nothing."""
        before = self.try_git("rev-parse", STATE).out
        error = self.wf(*args, status=status, **options)["error"]
        assert error["code"] and error["message"] and error["hint"]
        assert self.try_git("rev-parse", STATE).out == before
        return error

    def next(self, record=None):
        return self.wf("next", *(("--id", record) if record else ()))

    def show(self, record):
        return self.wf("show", record)

    def code(self, answer=None):
        """The code of the gate in a write's answer, in an answer of `next`, or in plain `next`."""
        answer = answer or self.next()
        return answer.get("next", answer)["requiredHumanGate"]["confirmationCode"]

    def approve(self, answer=None):
        return self.wf("approve", self.code(answer))

    # Shortcuts through the main job, under the policy `relayed`

    def init(self, *options):
        self.approve(self.wf("init", "--approval", "relayed", *options))
        return self

    def new_task(self, *steps, **fields):
        return self.wf("task", "new", "--plan", "-", stdin=plan(*steps, **fields))

    def authorized(self, *steps, **fields):
        return self.approve(self.new_task(*steps, **fields))["id"]

    def started(self, *steps, **fields):
        return self.wf("step", "start", "--id", self.authorized(*steps, **fields))["id"]

    def completed(self, files=None, *steps, **fields):
        """A one-Step Task that awaits review."""
        task = self.started(*steps, **fields)
        self.commit(files or {"src/limit.py": "LIMIT = 1\n"})
        self.wf("step", "complete")
        return task

    def accepted(self, files=None, *steps, **fields):
        task = self.completed(files, *steps, **fields)
        self.approve(self.wf("review", "submit", "--verdict", "APPROVED"))
        return task

    def merged(self, files=None, *steps, **fields):
        return self.wf("task", "merge", "--id", self.accepted(files, *steps, **fields))["id"]

    def follow(self, work=None, record=None, until=("idle", "wait")):
        """Do only what `next` says, as agent, reviewer and person.

        Returns its answers, the last one not acted on.

        `work(answer)` gives the files to commit for a Step.
        """
        answers = [self.next(record)]
        while (answer := answers[-1])["action"] not in until:
            assert len(answers) < 100, [a["why"] for a in answers[-6:]]
            if answer["action"] == "work" and work and (files := work(answer)):
                self.commit(files)
            if answer["action"] == "approve":
                self.approve(answer)
            elif answer["action"] == "review":
                self.wf("review", "submit", "--id", answer["id"], "--verdict", "APPROVED")
            elif answer["command"][1] == "workflow":
                self.wf(*answer["command"][2:])
            else:
                self.git(*answer["command"][1:])
            answers.append(self.next(record))
        return answers
