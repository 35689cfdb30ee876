"""Fills a repository with generated Tasks, made by the product's own rules.

Run as a process of its own.

usage: populate.py REPOSITORY SEED TASKS FINISHED_SHARE FILES COMMITS
"""

import gc
import random
import subprocess
import sys

from gitflow_state.actions import gates, setup
from gitflow_state.actions.context import Context
from gitflow_state.git import changes
from gitflow_state.guard.suspects import changes_hash, paths_hash
from gitflow_state.model.base import Approval
from gitflow_state.model.evidence import CheckRun, Evidence
from gitflow_state.model.plan import Plan
from gitflow_state.model.task import Landing, ReviewOutcome
from gitflow_state.rules import gates as gate_rules
from gitflow_state.rules import results, steps
from gitflow_state.rules import tasks as rules
from gitflow_state.state import local
from gitflow_state.workspace import branches, planning

WORDS = [
    "add",
    "fix",
    "move",
    "split",
    "cache",
    "parser",
    "limiter",
    "session",
    "token",
    "queue",
    "export",
    "index",
]
BATCH = 5000
# four commits each; later Tasks name commits that this clone has not fetched
WITH_REAL_COMMITS = 2500


def sentence(rng, words):
    return " ".join(rng.choices(WORDS, k=words)).capitalize()


def plan(rng):
    parts = [f"{rng.choice(WORDS)}{rng.randrange(100)}" for _ in range(3)]
    return {
        "title": sentence(rng, 5),
        "objective": sentence(rng, 20),
        "acceptance": [sentence(rng, 8) for _ in range(2)],
        "priority": rng.randrange(1, 5),
        "steps": [
            {"title": sentence(rng, 4), "paths": [f"src/{part}/**"], "checks": ["true"]}
            for part in parts
        ],
    }


class History:
    """Writes commits through `git fast-import`."""

    def __init__(self, path, parent=None):
        self.path, self.chunks, self.marks, self.tip = path, [], 0, parent

    def commit(self, files, parent, merge=None):
        self.marks += 1
        who = f"Bench <bench@example.com> {1_700_000_000 + self.marks} +0000"
        rows = [
            "commit refs/heads/main",
            f"mark :{self.marks}",
            f"committer {who}",
            "data 4",
            "Work",
        ]
        rows += [f"{word} {name}" for word, name in (("from", parent), ("merge", merge)) if name]
        rows += [
            f"M 100644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()
        ]
        self.chunks.append("\n".join(rows) + "\n\n")
        return f":{self.marks}"

    def write(self):
        for command, data in (
            (["fast-import", "--quiet"], "".join(self.chunks)),
            (["reset", "-q", "--hard"], ""),
        ):
            subprocess.run(["git", "-C", self.path, *command], input=data, text=True, check=True)


def baseline(path, rng, files, commits):
    history = History(path)
    names = [f"lib/{n % 40}/{n // 40 % 50}/file{n}.py" for n in range(files)]
    start = {
        "README.md": "# Bench\n",
        "AGENTS.md": "Be brief.\n",
        "docs/architecture.md": "Layers.\n",
    }
    tip = history.commit({**start, **{name: name for name in names}}, None)
    for number in range(commits - 1):
        tip = history.commit({rng.choice(names): str(number)}, tip)
    history.write()


def landed_commits(ctx, plans):
    """Three commits and a merge for each Plan, oldest first."""
    history, start = History(ctx.repo.top), ctx.repo.head()
    base = start
    for number, given in enumerate(plans):
        tip = base
        files = {
            f"{s['paths'][0][:-2]}{n}-{number}.py": str(number)
            for n, s in enumerate(given["steps"])
        }
        for path, text in files.items():
            tip = history.commit({path: text}, tip)
        base = history.commit(files, base, tip)
    history.write()
    found = changes.commits(ctx.repo, ["refs/heads/main"], [start])[::-1]
    return [found[at : at + 4] for at in range(0, len(found), 4)]


def unfetched_commits(rng, given):
    made = [
        changes.Commit(*(rng.randbytes(20).hex() for _ in range(2)), [rng.randbytes(20).hex()], "")
        for _ in "1234"
    ]
    for commit, step in zip(made, given["steps"], strict=False):
        commit.changes = {
            f"{step['paths'][0][:-2]}{commit.id[:8]}.py": (None, f"100644 {commit.tree}")
        }
    return made


def say_yes(tx, task):
    proven = {"actor": tx.actor, "at": tx.now, "proof": "relayed", "channel": "command"}
    gate_rules.approve(task, Approval.model_validate({**task.question().dump(), **proven}), tx)


def finish(tx, task, commits, empty):
    *own, merge = commits
    base, net = own[0].parents[0], {}
    task.branch, task.bases = f"task/{task.id[-10:].lower()}", [base]
    task.work = empty.model_copy(update={"base": base, "head": base})
    for number, (step, commit) in enumerate(zip(list(task.steps), own, strict=True), 1):
        steps.start(task, [step], ("bench", "."), tx)
        net |= commit.changes
        fields = {
            "head": commit.id,
            "tree": commit.tree,
            "commits": [c.id for c in own[:number]],
            "files": len(net),
        }
        stat = [{"path": path, "added": 1, "removed": 0} for path in net]
        done = empty.model_validate(
            {
                **task.work.dump(),
                **fields,
                "pathsHash": paths_hash(net),
                "changesHash": changes_hash(net),
                "stat": stat,
            }
        )
        done.print = commit.tree[:16]  # these commits are never replayed, so any number will do
        runs = [
            CheckRun(
                command="true",
                exit_status=0,
                duration_ms=1,
                output_hash=commit.id + commit.tree[:24],
            )
        ]
        facts = {"commit": commit.id, "tree": commit.tree, "commits": [commit.id], "checks": runs}
        steps.complete(
            task, step, done, Evidence(**facts, actor=tx.actor, recorded_at=tx.now), None
        )
    review = ReviewOutcome(
        id="REV-" + task.id[-26:], reviewer="Bench", independence="claimed", rounds=1
    )
    results.present(task, review, tx)
    say_yes(tx, task)
    results.land(task, Landing(commit=merge.id, how="merge", at=tx.now))


def populate(path, seed, count, finished_share, files, commits):
    rng = random.Random(seed)
    subprocess.run(["git", "init", "-q", "-b", "main", path], check=True)
    baseline(path, rng, files, commits)
    with Context(path) as ctx:
        gates.approve(
            ctx, setup.init(ctx, "relayed")["next"]["requiredHumanGate"]["confirmationCode"]
        )
        plans, finished = [plan(rng) for _ in range(count)], round(count * finished_share)
        real = landed_commits(ctx, plans[: min(finished, WITH_REAL_COMMITS)]) if finished else []
        empty = branches.no_work_yet(ctx.repo, ctx.repo.head())
        for first in range(0, count, BATCH):
            with ctx.transaction("generate") as tx:
                tx.clone = None  # the Tasks belong to whichever copy of the project is timed
                planning.follow_branch(tx, rules.draft("Unplanned", tx))
                for number, given in enumerate(plans[first : first + BATCH], first):
                    task = rules.draft(given["title"], tx)
                    rules.set_plan(task, Plan.model_validate(given), tx)
                    if number < finished:
                        say_yes(tx, task)
                        finish(
                            tx,
                            task,
                            real[number] if number < len(real) else unfetched_commits(rng, given),
                            empty,
                        )
                    elif rng.random() < 0.5:
                        say_yes(tx, task)
                        local.trust(ctx.repo, task.definition_hash())
            gc.collect()


if __name__ == "__main__":
    gc.disable()
    path, seed, count, share, files, commits = sys.argv[1:]
    populate(path, int(seed), int(count), float(share), int(files), int(commits))
