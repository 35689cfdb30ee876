"""The model: what people have said yes to,
kept apart from the product and compared with it through libgit2.

The numbers are those of the invariants in docs/reliability.md.
"""

import json
import re
from collections import defaultdict
from itertools import takewhile

import pygit2
from harness import STATE

from gitflow_state.git.repo import Repo
from gitflow_state.sharing import incoming
from gitflow_state.state.reader import State
from gitflow_state.store import derived
from gitflow_state.store.snapshot import Snapshot


def files_of(tree, prefix=""):
    found = {}
    for entry in tree:
        found |= (
            files_of(entry, f"{prefix}{entry.name}/")
            if entry.type_str == "tree"
            else {prefix + entry.name: entry}
        )
    return found


def paths_of(plan):
    return {path for step in plan["steps"] for path in step["paths"]}


def within(paths, path):
    """The model's Plans name only files and directories, so it needs no matcher."""
    return any(path == name or path.startswith(name + "/") for name in paths)


class Ledger:
    def __init__(self, path):
        self.path, self.git = path, pygit2.Repository(str(path))
        self.plans = {}  # the latest Plan of each Task
        self.authorized = {}  # the Plan that a person last said yes to, while that yes stands
        self.scope = {}  # the paths that this yes was shown
        self.granted = defaultdict(set)  # every path that a Task was ever authorized to change
        self.allowed = set()  # paths that a person let through as exceptions
        self.accepted = set(self.files("main"))  # paths that may be on the base
        self.unattended = set()  # the Tasks that a person let merge on a review alone
        self.gates = {}  # each code that was ever shown, with what it bound
        self.evidence, self.records, self.seen = {}, {}, None
        self.check()

    def tip(self, branch):
        ref = self.git.references.get(f"refs/heads/{branch}")
        return ref and str(ref.target)

    def files(self, revision):
        return files_of(self.git.revparse_single(revision).peel(pygit2.Tree))

    def tasks(self, *statuses):
        found = (
            record for name, record in sorted(self.records.items()) if name.startswith("TASK-")
        )
        return [
            t
            for t in found
            if (t["status"] in statuses if statuses else t["status"] not in ("merged", "cancelled"))
        ]

    def milestones(self):
        found = (record for name, record in sorted(self.records.items()) if name.startswith("MS-"))
        return [
            milestone for milestone in found if milestone["status"] not in ("accepted", "cancelled")
        ]

    def saw(self, answer):
        if gate := answer.get("requiredHumanGate"):
            self.gates.setdefault(gate["confirmationCode"], gate)

    def approved(self, code):
        """The product has taken this code. `records` are still those from before."""
        gate = self.gates[code]
        record = self.records[gate["id"]]
        assert record["revision"] == gate["revision"], (
            f"2: {code} outlived the revision that it bound"
        )
        if gate["kind"] == "task_execution_authorization":
            self._authorize(record["id"], gate["shows"])
        elif gate["kind"] == "milestone_execution_authorization":
            for task in gate["tasks"]:
                start = gate["shows"].index(f"Task {task}") + 1
                self._authorize(
                    task, list(takewhile(lambda line: line[0] == " ", gate["shows"][start:]))
                )
                self.unattended |= {task} if record["unattended"] else set()
        elif gate["kind"] == "exception":
            self.allowed |= {change["path"] for change in record["changes"]}
        elif gate["kind"] == "task_final_acceptance" and record["status"] != "merged":
            assert self.tip(record["branch"]) == gate["head"], (
                f"2: {code} outlived the commit that it bound"
            )
            self._accept(record["id"], gate["head"])

    def _accept(self, task, head):
        new = self.files(head).keys() - self.accepted - self.allowed
        covered = {path for path in new if within(self.granted[task], path)}
        # a stacked branch holds another Task's files, which that Task must earn
        for path in new - covered:
            assert any(within(paths, path) for paths in self.granted.values()), (
                f"1: {path} was accepted"
            )
        self.accepted |= covered

    def _authorize(self, task, shown):
        """Beside the paths that people wrote,
        a yes grants those that the tool proposed and the gate showed.
        """
        label = r"(?:May|Step \S+ may|A repair may also) change: (.*)"
        listed = (re.fullmatch(rf"[ +]*{label}", line) for line in shown)
        paths = {path for found in listed if found for path in found[1].split(", ")}
        if not any("May change: " in line for line in shown):  # it shows only what changed
            paths |= self.scope[task]
        self.scope[task] = paths
        if task not in self.plans:  # a Task that mends unattended work
            self.plans[task] = {
                "title": task,
                "steps": [{"title": "Mend", "paths": sorted(self.scope[task])}],
            }
        assert paths_of(self.plans[task]) <= self.scope[task], "2: the gate did not show the Plan"
        self.authorized[task] = self.plans[task]
        self.granted[task] |= self.scope[task]

    def committed(self, branch, path):
        """The hooks have let a commit through."""
        owners = [task["id"] for task in self.tasks("in_progress") if task["branch"] == branch]
        scope = {name for task in owners if task in self.authorized for name in self.scope[task]}
        assert path in self.allowed or within(scope, path), (
            f"1: the hooks let {path} through on {branch}"
        )

    def check(self):
        unaccepted = self.files("main").keys() - self.accepted - self.allowed
        assert not unaccepted, f"1: {unaccepted} reached the base"
        commit = self.git.references[STATE].peel()
        if commit.id == self.seen:
            return
        assert self.seen is None or self.git.descendant_of(commit.id, self.seen), (
            "3: the state was rewritten"
        )
        earlier, self.seen, stored = self.seen, commit.id, files_of(commit.tree)
        records = {
            blob.name: json.loads(blob.data)
            for path, blob in stored.items()
            if path.startswith("records/")
        }
        assert records.keys() >= self.records.keys(), "3: a record is gone"
        self.records = records
        evidence = {
            (name, step["id"]): step["evidence"]
            for name in self.plans
            for step in records[name]["steps"]
        }
        assert all(evidence.get(key) == kept for key, kept in self.evidence.items()), (
            "3: evidence was lost"
        )
        self.evidence = {key: value for key, value in evidence.items() if value}
        for task in self.tasks(
            "authorized", "in_progress", "awaiting_review", "awaiting_final_acceptance", "accepted"
        ):
            assert self.authorized.get(task["id"]) == self.plans[task["id"]], (
                "2: an authorization outlived its Plan"
            )
            if task["status"] == "accepted" and not task["acceptance"]:
                assert task["id"] in self.unattended, "1: a Task was accepted without a person"
                self._accept(task["id"], task["result"]["head"])
        with Repo(self.path) as repo:
            right = derived.recomputed(Snapshot(State(repo)), records)
            doubts = (
                earlier
                and incoming.examine(State(repo), [State(repo, str(earlier))], thorough=True).doubts
            )
        assert not doubts, "6: another clone would not believe this transition"
        found = {
            path: blob.data
            for path, blob in stored.items()
            if path.startswith(("agenda/", "links/"))
        }
        assert found == {path: data for path, data in right.items() if data is not None}, (
            "4: the agenda is wrong"
        )
