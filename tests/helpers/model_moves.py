"""What people and agents do to a repository, one move at a time.

`n` picks among a move's variants.
"""

import copy
import itertools
import json
import re
import shutil

from harness import Checkout
from model_ledger import Ledger, paths_of

MOVES = []
AREAS = ("src", "lib", "tests")
# a check that writes a tracked file; another leaves an untracked one
GENERATE = "cp src/app.py setup.cfg"
# fails without the changed source, so that the work gets no caution
SIGHTED = "git diff --quiet --diff-filter=D HEAD^ HEAD"
CHECKS = ([], ["touch src/report.out"], ["test ! -e src/broken"], [GENERATE], [SIGHTED])
CONTRACT = {"status": "PASS", "report": "Sound", "score": 9}
NO_HOOKS = ("-c", "core.hooksPath=/dev/null")


def move(weight):
    def register(method):
        MOVES.extend([method.__name__] * weight)
        return method

    return register


def pick(items, n):
    return items[n % len(items)] if items else None


class Team:
    def __init__(self, home):
        self.home = self.here = home
        self.generates = False
        home.git("config", "workflow.runner.default", f"echo '{json.dumps(CONTRACT)}'")
        self.ledger, self.log, self.numbers = Ledger(home.path), [], itertools.count(1)

    def play(self, name, n):
        self.log.append(f"-- {name}({n}) in {self.here.path.name}")
        getattr(self, name)(n)
        self.ledger.check()

    # The two ways to act

    def git(self, *args):
        """People give up a Git command that stops half-way, and leave no uncommitted change."""
        done = self.here.try_git(*args)
        self.log.append(
            f"git {' '.join(map(str, args))} -> {done.status}"
            f" {done.text[-200:] * bool(done.status)}"
        )
        assert "Traceback" not in done.text, done.text
        if done.status:
            self.here.try_git("rebase", "--abort")
            self.here.git("reset", "-q", "--hard")
        return done.status == 0

    def wf(self, *args, plan=None):
        done = self.here.run(*args, *(("--plan", "-") if plan else ()), "--json", stdin=plan or "")
        answer = json.loads(done.out)
        upcoming = answer.get("next") or answer
        said = answer.get("error") or [upcoming.get(key) for key in ("action", "id", "why")]
        self.log.append(f"git workflow {' '.join(args)} {plan or ''} -> {done.status} {said}")
        assert done.status in (0, 1, 2, 3) and ("error" not in answer or answer["error"]["hint"])
        if done.status == 0 and plan:
            self.ledger.plans[answer["id"]] = plan
            self.generates |= GENERATE in str(plan)
        if done.status == 0 and args[0] == "approve":
            self.ledger.approved(args[1])
        # no one leaves an uncommitted change behind
        for checkout in self.checkouts() if self.generates else ():
            checkout.git("restore", "setup.cfg")
        self.ledger.saw(upcoming)
        self.ledger.check()
        return answer

    def on_task(self, n, *args, statuses=()):
        if task := pick(self.ledger.tasks(*statuses), n):
            self.wf(*args, "--id", task["id"])

    def write(self, path):
        """A directory gets a new file, and a file one new line, so no two changes are alike."""
        number = next(self.numbers)
        path = path if "." in path else f"{path}/{number}.txt"
        self.here.stage({path: f"change {number}\n"})
        return path

    def commit(self, path, *options):
        path, branch = self.write(path), self.here.branch
        if made := self.git("commit", "-qm", path, *options):
            self.ledger.committed(branch, path)
        return made

    def is_off_base(self):
        """No one in the model rewrites the base, or commits to it with the hooks off."""
        return self.here.branch != "main"

    # Following `next`

    def obey(self, answer):
        """Do what an answer says. Invariant 5: its command succeeds, or moves the state on."""
        action, record, before = answer["action"], answer["id"], self.ledger.seen
        if action == "approve":
            result = self.wf("approve", answer["requiredHumanGate"]["confirmationCode"])
        elif action == "respond":
            decisions = [
                word for finding in answer["findings"] for word in ("--reject", finding["id"], "No")
            ]
            result = self.wf("review", "respond", "--id", record, *decisions)
        elif action == "review" and self.ledger.records[record]["milestoneId"]:
            result = self.wf("review", "run", "--id", record)
        elif action == "review":
            result = self.wf("review", "submit", "--id", record, "--verdict", "APPROVED")
        elif action == "plan" and record.startswith("MS-"):
            result = self.mend_milestone(answer)
        elif action == "plan":
            result = self.replan(record)
        elif answer["command"][1] != "workflow":
            result = {} if self.git(*answer["command"][1:]) else {"error": answer["command"]}
        else:
            if action == "work" and not self.work(record, answer["step"]):
                return
            result = self.wf(*answer["command"][2:])
        assert "error" not in result or self.ledger.seen != before, (
            f"5: `next` said {action}: {result['error']}"
        )

    def work(self, task, step):
        """Returns whether the Step is ready to complete.

        After a merge, `next` may have more to say.
        """
        base = re.search(r"`git merge (\w+)`", step.get("description", ""))
        if base and self.here.try_git("merge-base", "--is-ancestor", base[1], "HEAD").status:
            # a conflict outside the Plan's paths
            if not self.git("merge", "-q", "--no-edit", "-Xours", base[1]):
                assert "error" not in self.replan(task), "5: the conflict cannot be resolved"
            return False
        if (self.here.path / "src/broken").exists():
            self.here.stage({"src/broken": None})
            self.git(*NO_HOOKS, "commit", "-qm", "Mend")
        assert self.commit(step["paths"][0]), "5: the running Step cannot commit"
        return self.regenerate(task, step)

    def regenerate(self, task, step):
        """Commit what the Task's check would write, after asking for that path as advised."""
        text = (self.here.path / "src/app.py").read_text()
        if (
            GENERATE not in str(self.ledger.records[task]["steps"])
            or (self.here.path / "setup.cfg").read_text() == text
        ):
            return True
        if "setup.cfg" not in step["paths"]:
            assert "error" not in self.wf("task", "plan", "--id", task, "--path", "setup.cfg"), (
                "5: no way to the path"
            )
            self.adopt_plan(task)
            return False
        self.here.stage({"setup.cfg": text})
        assert self.git("commit", "-qm", "Regenerate"), (
            "5: what the check writes cannot be committed"
        )
        return True

    def adopt_plan(self, task):
        """The people's copy of a Plan follows an amendment that was made with --path."""
        self.ledger.plans[task] = self.here.wf("task", "export", "--id", task)["plan"]

    def plan_of(self, task):
        return copy.deepcopy(
            self.ledger.plans.get(task)
            or {"title": task, "steps": [{"title": "A", "paths": ["lib"]}]}
        )

    def replan(self, task):
        """Widen the Plan to all that its branch has changed."""
        record, plan = self.ledger.records[task], self.plan_of(task)
        if record["branch"] and self.ledger.tip(record["branch"]):
            names = (
                "log",
                "--format=",
                "--name-only",
                "--no-renames",
                "-c",
                record["branch"],
                f"^{self.first}",
            )
            wanted = sorted(
                {path.partition("/")[0] for path in self.here.git(*names).split()} | paths_of(plan)
            )
            done = {step["id"] for step in record["steps"] if step["evidence"]}
            left = [
                step for number, step in enumerate(plan["steps"], 1) if f"S{number}" not in done
            ]
            for step in left:
                step["paths"] = list(dict.fromkeys(step["paths"] + wanted))
            plan["steps"] += (
                [] if left else [{"title": "More", "paths": list(dict.fromkeys(["lib", *wanted]))}]
            )
        return self.wf("task", "plan", "--id", task, plan=plan)

    def mend_milestone(self, answer):
        """Strike a cancelled member or ask again.

        A rejected outcome takes more work, so these people give it up.
        """
        if answer["command"][2] == "milestone":
            return self.wf(*answer["command"][2:])
        return self.wf("milestone", "cancel", "--id", answer["id"])

    @property
    def first(self):
        return self.home.git("rev-list", "--max-parents=0", "main")

    @move(14)
    def follow(self, n):
        for turn in range(1 + n % 4):
            answer = self.wf("next")
            if answer["action"] == "idle" and not turn:
                self.new_task(n)
            elif answer["action"] not in ("idle", "wait"):
                self.obey(answer)

    def finish(self):
        """Invariant 5: doing only what `next` says, in each worktree,
        closes all that is not parked.
        """
        for _ in range(40 + 40 * len(self.ledger.tasks())):
            for checkout in (self.here, *self.checkouts()):
                self.here = checkout
                if (answer := self.wf("next"))["action"] not in ("idle", "wait"):
                    break
            else:
                break
            self.obey(answer)
        unaccepted = [task for task in self.ledger.tasks("merged") if not task["acceptance"]]
        left = [
            self.home.next(one["id"])
            for one in self.ledger.tasks() + self.ledger.milestones() + unaccepted
        ]
        assert all(answer["action"] == "idle" for answer in left), f"5: work stays open: {left}"
        assert self.home.wf("verify", "main", "--accepted")["ok"] and self.home.wf("doctor")["ok"]

    # The tool's commands

    @move(2)
    def new_task(self, n, *options):
        if len(self.ledger.tasks()) < 3:
            firsts = [*AREAS, "README.md", "src/app.py", "src/app.py"]
            steps = [{"title": "One", "paths": [pick(firsts, n)], "checks": pick(CHECKS, n // 6)}]
            steps += [{"title": "Two", "paths": [pick(AREAS, n // 2)]}] * (n // 18 % 2)
            after = [task["id"] for task in self.ledger.tasks()[:1] if n % 5 == 4]
            options += ("--start",) * (n % 7 == 6)
            self.wf(
                "task",
                "new",
                *options,
                plan={"title": f"T{next(self.numbers)}", "steps": steps, "dependsOn": after},
            )

    @move(1)
    def adopt(self, n):
        if self.git("switch", "-qc", f"topic{next(self.numbers)}"):
            self.hookless_commit(n)
            self.new_task(n, "--adopt")

    @move(2)
    def amend_plan(self, n):
        if task := pick(self.ledger.tasks(), n):
            plan = self.plan_of(task["id"])
            if n % 3:
                plan["steps"][-1]["paths"] = [pick(AREAS, n // 3)]
            else:
                plan["steps"].append({"title": "More", "paths": [pick(AREAS, n // 3)]})
            self.wf("task", "plan", "--id", task["id"], plan=plan)

    @move(3)
    def answer_an_old_gate(self, n):
        if code := pick(list(self.ledger.gates)[-3:], n):
            self.wf(*(("approve", code) if n % 4 else ("reject", code, "--reason", "No")))

    @move(3)
    def step(self, n):
        self.on_task(
            n // 4, "step", *pick([["start"], ["start", "--worktree"], ["pause"], ["complete"]], n)
        )

    @move(3)
    def stop_or_resume(self, n):
        verb = pick(["block", "unblock", "reopen", "cancel", "reopen"], n)
        self.on_task(n // 5, "task", verb, *("--reason", "Because") * (verb != "unblock"))

    @move(3)
    def mechanical(self, n):
        commands = [
            ["refresh"],
            ["task", "knowledge-rebind"],
            ["task", "merge"],
            ["lease", "takeover"],
        ]
        self.on_task(n // 4, *pick(commands, n))

    @move(2)
    def review(self, n):
        verdicts = [
            ["submit", "--verdict", verdict] for verdict in ("NEEDS_WORK", "REJECTED", "APPROVED")
        ]
        self.on_task(n // 4, "review", *pick([*verdicts, ["run"]], n), statuses=["awaiting_review"])

    @move(2)
    def find_fault(self, n):
        finding = {
            "severity": "major",
            "summary": f"Fault {next(self.numbers)}",
            "evidence": "json.load raises",
        }
        self.home.write(
            {
                "../review.json": json.dumps(
                    {"status": "FAIL", "report": "No", "findings": [finding]}
                )
            }
        )
        file = str(self.home.path.with_name("review.json"))
        self.on_task(
            n,
            "review",
            "submit",
            "--file",
            file,
            statuses=["awaiting_review", "awaiting_final_acceptance"],
        )

    @move(1)
    def accept_a_finding(self, n):
        self.on_task(n, "review", "respond", "--accept", f"F{1 + n % 2}", "Mended")

    @move(1)
    def cancel_a_milestone(self, n):
        if milestone := pick(self.ledger.milestones(), n):
            self.wf("milestone", "cancel", "--id", milestone["id"])

    @move(1)
    def send_merged_work_back(self, n):
        if task := pick([task for task in self.ledger.tasks("merged") if task["gate"]], n):
            self.wf("reject", self.here.code(self.wf("next", "--id", task["id"])), "--reason", "No")

    @move(1)
    def draft(self, n):
        if len(self.ledger.tasks()) < 3:
            self.wf("task", "new", f"Draft {next(self.numbers)}")

    @move(1)
    def upkeep(self, n):
        self.wf(*pick([["sync"], ["init"], ["doctor", "--repair"], ["sync", "--fetch-only"]], n))

    @move(1)
    def allow_a_commit(self, n):
        if self.here.rev() != self.first and self.is_off_base():
            self.wf("allow", "--reason", "Made in an editor", "--commit", "HEAD")

    @move(3)
    def milestone(self, n):
        members = [task["id"] for task in self.ledger.tasks()[n % 2 :]]
        if milestone := pick(self.ledger.milestones(), n):
            changes = [
                ["amend", how, task, "--reason", "Why"]
                for task in members
                for how in ("--require", "--waive")
            ]
            self.wf(
                "milestone", *pick([["validate"], *changes, ["cancel"]], n), "--id", milestone["id"]
            )
        elif members:
            options = [word for task in members for word in ("--task", task)] + ["--unattended"] * (
                n % 3 == 0
            )
            self.wf("milestone", "new", "Release", "--check", "true", *options)

    @move(1)
    def knowledge(self, n):
        classify = [
            "classify",
            "setup.cfg",
            "--category",
            "build",
            "--role",
            pick(["canonical", "supporting"], n),
        ]
        self.wf("project-memory", *pick([["scan"], ["reconcile"], classify], n))

    @move(1)
    def policy(self, n):
        self.wf("policy", "set", "ungoverned", f"scratch{n % 2}/*")

    @move(2)
    def allow(self, n):
        path = self.write(pick(["fixes", "README.md", "src/app.py"], n))
        self.wf("approve", self.here.code(self.wf("allow", "--reason", "A small fix")))
        assert self.git("commit", "-qm", path), "5: an allowed change cannot be committed"

    @move(1)
    def read(self, n):
        before = self.ledger.seen
        self.wf(
            *pick(
                [
                    ["status"],
                    ["task", "list"],
                    ["verify"],
                    ["show"],
                    ["lease", "show"],
                    ["log"],
                    ["why", "HEAD"],
                ],
                n,
            )
        )
        assert self.ledger.seen == before

    # Plain Git

    @move(3)
    def try_commit(self, n):
        self.commit(pick([*AREAS, "stray"], n), *["--no-verify"] * (n // 4 % 2))

    @move(2)
    def hookless_commit(self, n):
        if self.is_off_base():
            self.git(
                *NO_HOOKS,
                "commit",
                "-qm",
                self.write(pick([*AREAS, "stray", "stray", "README.md"], n)),
            )

    @move(1)
    def break_a_check(self, n):
        if self.is_off_base():
            self.here.stage({"src/broken": "\n"})
            self.git("commit", "-qm", "Break it")

    @move(2)
    def amend(self, n):
        if (
            self.is_off_base()
            and self.here.try_git("merge-base", "--is-ancestor", "HEAD", "main").status
        ):
            if n % 2:
                self.write(pick(AREAS, n))
            self.git(
                *NO_HOOKS * (n // 2 % 2),
                "commit",
                "-q",
                "--amend",
                "-m",
                f"Amended {next(self.numbers)}",
            )

    @move(3)
    def rebase_or_pull(self, n):
        if self.is_off_base():
            pull = ["pull", "-q", "--no-edit", pick(["--rebase", "--no-rebase"], n)]
            self.git(
                *pick(
                    [["rebase", "-q", "main"], [*pull, ".", "main"], [*pull, "origin", "main"]], n
                )
            )

    @move(2)
    def reset(self, n):
        if self.is_off_base():
            self.git("reset", "-q", "--hard", pick(["HEAD~", "main", "HEAD@{1}"], n))

    @move(3)
    def switch(self, n):
        self.git("switch", "-q", pick([*self.branches(), "main", "--detach"], n))

    @move(1)
    def stash(self, n):
        """Set work aside here, and take it up again on whichever branch is checked out then."""
        if n % 2 and self.git("stash", "pop", "-q", "--index"):
            path, branch = self.here.git("diff", "--cached", "--name-only"), self.here.branch
            if self.git("commit", "-qm", path):
                self.ledger.committed(branch, path)
        else:
            self.write(pick(AREAS, n))
            assert self.git("stash", "-q")

    @move(2)
    def delete_or_rename_a_branch(self, n):
        if branch := pick(self.branches(), n // 2):
            self.git(
                "branch",
                *(("-m", branch, f"renamed{next(self.numbers)}") if n % 2 else ("-D", branch)),
            )

    @move(1)
    def push(self, n):
        unaccepted = [task for task in self.ledger.tasks("merged") if not task["acceptance"]]
        assert self.git("push", "-q", "origin", "main") or unaccepted, (
            "5: accepted work cannot be pushed"
        )

    @move(2)
    def change_worktree(self, n):
        self.here = pick(self.checkouts(), n)

    @move(1)
    def remove_a_worktree(self, n):
        if gone := pick(self.checkouts()[1:], n):
            self.here = self.home
            (
                shutil.rmtree(gone.path)
                if n % 2
                else self.git("worktree", "remove", "--force", gone.path)
            )

    @move(1)
    def move_a_worktree(self, n):
        """With Git, or behind its back, as a file manager does."""
        if moved := pick(self.checkouts()[1:], n):
            self.here, place = self.home, moved.path.with_name(f"moved{next(self.numbers)}")
            moved.path.rename(place) if n % 2 else self.git("worktree", "move", moved.path, place)

    def branches(self):
        return sorted(name for name in self.ledger.git.branches.local if name != "main")

    def checkouts(self):
        return [self.home, *map(Checkout, sorted(self.home.path.parent.glob("*.worktrees/*")))]
