"""Random histories of two clones and a forge.

Doing only what `next` says lands every Task, and the base verifies.
"""

import itertools
import json
import random
import re

import pytest
import soak
from harness import Checkout, plan
from teamwork import Forge, member

HISTORIES, LENGTH = (20, 50) if soak.IS_LONG else (2, 14)
MOVES = (
    ["follow"] * 8
    + ["new_task", "sync", "land"] * 3
    + ["suggest", "take_up", "reopen", "update_branch"]
)


class Pair:
    def __init__(self, folder):
        first = Checkout.create(folder / "project")
        self.remote = first.add_remote()
        first.init("--landing", "forge").wf("sync")
        self.clones, self.forge = [first, member(self.remote, "other")], Forge(self.remote)
        self.log, self.numbers = [], itertools.count(1)

    def wf(self, clone, *args, **options):
        done = clone.run(*args, "--json", **options)
        answer = json.loads(done.out)
        said = answer.get("error") or [
            (answer.get("next") or answer).get(key) for key in ("action", "id", "why")
        ]
        self.log.append(f"{clone.path.name}: git workflow {' '.join(args)} -> {done.status} {said}")
        assert done.status in (0, 1, 3)
        return answer

    def open_tasks(self, clone, *statuses):
        tasks = clone.wf("task", "list")["tasks"]
        return sorted(task["id"] for task in tasks if not statuses or task["status"] in statuses)

    def obey(self, clone, answer):
        """Its command succeeds, or moves the state or the branch on."""
        before = clone.git("for-each-ref")
        if answer["action"] == "approve":
            result = self.wf(clone, "approve", clone.code(answer))
        elif answer["action"] == "review":
            result = self.wf(
                clone, "review", "submit", "--id", answer["id"], "--verdict", "APPROVED"
            )
        elif answer["action"] == "resolve":  # everyone agrees to keep what reached the remote first
            side = self.wf(clone, "resolve", "--id", answer["id"])["inForce"]
            result = self.wf(clone, "resolve", "--id", answer["id"], "--take", side)
        else:
            if answer["action"] == "work":
                if other := re.search(r"`git merge (\w+)`", answer["step"].get("description", "")):
                    clone.git("merge", "-q", "--no-edit", "-Xours", other[1])
                clone.commit({f"src/{next(self.numbers)}.txt": "work\n"})
            result = self.wf(clone, *answer["command"][2:])
        assert "error" not in result or clone.git("for-each-ref") != before, (
            f"`next` said {answer}: {result['error']}"
        )

    def follow(self, clone, n):
        """Returns whether there was anything to do."""
        for turn in range(1 + n % 6):
            if (answer := self.wf(clone, "next"))["action"] in ("idle", "wait"):
                return bool(turn)
            self.obey(clone, answer)
        return True

    def new_task(self, clone, n):
        if len(self.open_tasks(clone)) < 3:
            self.wf(clone, "task", "new", "--plan", "-", stdin=plan(title=f"Task {n % 2}"))

    def sync(self, clone, n):
        self.wf(clone, "sync")

    def take_up(self, clone, n):
        for task in self.open_tasks(clone, "awaiting_execution_authorization")[:1]:
            self.obey(clone, self.wf(clone, "next", "--id", task))

    def reopen(self, clone, n):
        for task in self.open_tasks(clone, "accepted")[:1]:
            # the forge may merge a published one at any time
            if not clone.show(task)["publication"]:
                self.wf(clone, "task", "reopen", "--id", task)

    def pull_requests(self):
        """The branches whose check is green:
        the state on the remote has them accepted, at that very head.
        """
        self.forge.git("fetch", "-q", "--prune")
        tasks = map(self.remote.show, self.open_tasks(self.remote, "accepted"))
        return [
            task["branch"]
            for task in tasks
            if task["publication"]
            and self.remote.try_git("rev-parse", "--verify", "-q", task["branch"]).out.strip()
            == task["work"]["head"]
            and self.remote.next(task["id"])["action"] != "resolve"
        ]

    def land(self, clone, n):
        for branch in self.pull_requests()[:1]:
            has_merges = self.forge.git("rev-list", "--merges", f"origin/main..origin/{branch}")
            how = ("squash", "merge", "rebase")[n % (2 if has_merges else 3)]
            self.log.append(f"forge: {how} {branch}")
            return self.forge.land(branch, how)

    def _push_to_a_pull_request(self, change):
        for branch in self.pull_requests()[:1]:
            self.forge.git("switch", "-q", "--detach", f"origin/{branch}")
            change()
            (
                self.forge.git("push", "-q", "origin", f"HEAD:refs/heads/{branch}"),
                self.forge.git("switch", "-q", "main"),
            )
            self.log.append(f"forge: pushed to {branch}")

    def suggest(self, clone, n):
        self._push_to_a_pull_request(
            lambda: self.forge.commit({f"src/{next(self.numbers)}.txt": "suggested\n"})
        )

    def update_branch(self, clone, n):
        self._push_to_a_pull_request(
            lambda: self.forge.git("merge", "-q", "--no-edit", "origin/main")
        )

    def finish(self):
        for number in range(40):
            for clone in self.clones:
                self.sync(clone, 0)
                while self.follow(clone, 5):
                    assert len(self.log) < 2000, "`next` goes in circles"
                self.sync(clone, 0)
            self.land(None, number)
            if not any(map(self.open_tasks, (*self.clones, self.remote))):
                break
        for clone in self.clones:
            assert (
                clone.next()["action"] == "idle"
                and clone.wf("verify", "--accepted", "origin/main")["ok"]
            )


@pytest.mark.parametrize("number", range(HISTORIES))
def test_two_clones_that_follow_next_land_every_task(tmp_path, number):
    pair, chance = Pair(tmp_path), random.Random(f"{soak.SEED} {number}")
    try:
        for name in ["new_task", *chance.choices(MOVES, k=LENGTH)]:
            getattr(pair, name)(chance.choice(pair.clones), chance.randrange(60))
        pair.finish()
    except Exception as error:
        error.add_note("\n".join(pair.log))
        raise
    soak.tally(histories=1, moves=LENGTH, steps=len(pair.log))
