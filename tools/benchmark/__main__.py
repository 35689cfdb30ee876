"""Times git workflow through each interface, and prints Markdown.

Times are multiples of a bare Python start.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import zip_longest

import chart
import inbox
import ours
import peers
import replayed
from timing import BARE, Samples

# Tasks, the share of them that is finished, files and commits.
SHAPES = {
    "10": (10, 0.5, 100, 10),
    "2k done": (2_222, 0.9, 100, 10),
    "10k open": (10_000, 0.1, 100, 10),
    "10k done": (10_000, 0.9, 100, 10),
    "100k open": (100_000, 0.1, 100, 10),
    "100k done": (100_000, 0.9, 100, 10),
    "big repo": (10, 0.5, 100_000, 50_000),
}
FULL = [name for name in SHAPES if name != "2k done"]


def options():
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument(
        "--full", action="store_true", help="up to 100,000 Tasks, and a large repository"
    )
    parser.add_argument(
        "--peers", action="store_true", help="also install and time other tools; needs npm"
    )
    parser.add_argument("--inbox", action="store_true", help="time only the inbox")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seed", type=int, default=int(time.time()), help="default: a new one")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="only these")
    parser.add_argument(
        "--keep", metavar="DIR", help="keep generated repositories and peers here, for another run"
    )
    parser.add_argument("--chart", metavar="FILE", help="write the chart; needs --peers")
    parser.add_argument(
        "--against",
        metavar="PROGRAM",
        help="another git-workflow, for the search for replayed work",
    )
    return parser.parse_args()


def isolate(scratch):
    for name in [
        name for name in os.environ if name.startswith("GIT_") or name == "PYTHONDONTWRITEBYTECODE"
    ]:
        del os.environ[name]
    settings = (
        "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto ="
        " false\n"
    )
    ours.write(scratch, "home/.gitconfig", settings)
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    os.environ.update(HOME=f"{scratch}/home", GIT_CONFIG_NOSYSTEM="1", PATH=path)


def copy_of(shape, seed, kept, target):
    source = os.path.join(kept, shape.replace(" ", "-"))
    if not os.path.exists(source):
        print(f"generating {shape}", file=sys.stderr)
        script = os.path.join(ours.HERE, "populate.py")
        subprocess.run(
            [sys.executable, script, source + ".part", *map(str, (seed, *SHAPES[shape]))],
            check=True,
        )
        os.rename(source + ".part", source)
    subprocess.run(["cp", "-Rp", source, target], check=True)
    # refreshes the index
    subprocess.run(["git", "-C", target, "status"], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(
        ["git-workflow", "init", "--repo", target], check=True, stdout=subprocess.DEVNULL
    )
    return target


def added(samples, what, column):
    return samples.ratio((what, column)) - samples.ratio((f"{what} without hooks", column))


def print_table(samples, columns):
    print(f"| | {' | '.join(columns)} | peak MB |\n|---|{'---:|' * (len(columns) + 1)}")
    for row in dict.fromkeys(
        row for row, column in samples.seconds if column in columns and "without" not in row
    ):
        by_hooks = (f"{row} without hooks", columns[0]) in samples.seconds
        cells = [
            (
                f"{added(samples, row, c) if by_hooks else samples.ratio((row, c)):.1f}"
                if (row, c) in samples.seconds
                else ""
            )
            for c in columns
        ]
        peak = max(samples.megabytes[row, column] for column in columns)
        print(
            f"| {'added to a ' * by_hooks}{row} | {' | '.join(cells)} |"
            f" {f'{peak:.0f}' if peak else ''} |"
        )


def comparison(samples, column, hook_managers, task_tools):
    groups = {"Time added to a commit": {"git workflow": added(samples, "commit", column)}}
    groups["Time added to a commit"] |= {
        name: added(samples, "commit", name) for name in hook_managers
    }
    for theirs, mine in (
        (("what next", "next, during a Step"), ("create a task", "task new")) if task_tools else ()
    ):
        bars = {name: samples.ratio((theirs, name)) for name in task_tools}
        groups[theirs.capitalize()] = {"git workflow": samples.ratio((mine, column)), **bars}
    return groups


def time_inbox(samples, given, scratch, shapes):
    kept = os.path.abspath(given.keep or scratch)
    projects = [
        ours.Project(samples, shape, copy_of(shape, given.seed, kept, f"{scratch}/inbox{number}"))
        for number, shape in enumerate([*shapes, "10"])
    ]
    for project in projects:
        project.close()
    inbox.first_page(samples, projects[:-1], given.rounds)
    costs = (f"{samples.ratio(('inbox', shape)):.2f} ({shape})" for shape in shapes)
    peak = max(samples.megabytes["inbox", shape] for shape in shapes)
    print(f"- The inbox's first page: {', '.join(costs)}, in at most {peak:.0f} MB.")
    inbox.large_diff(samples, projects[-1], given.rounds)


def main(given, scratch):
    kept, samples = os.path.abspath(given.keep or scratch), Samples()
    shapes = given.shape or (FULL if given.full else ["10", "2k done"])
    if given.inbox:
        isolate(scratch)
        time_inbox(samples, given, scratch, given.shape or ["10", "10k open", "10k done"])
        print(f"A bare Python start took {samples.median(BARE) * 1000:.1f} ms.")
        return
    hook_managers, task_tools = (
        (["pre-commit", "prek"], list(peers.TASK_TOOLS)) if given.peers else (["pre-commit"], [])
    )
    versions = peers.install(f"{kept}/peers", hook_managers, task_tools)
    isolate(scratch)
    projects = [
        ours.Project(samples, s, copy_of(s, given.seed, kept, f"{scratch}/run{n}"))
        for n, s in enumerate(shapes)
    ]
    others = [
        peers.HookManager(samples, name, f"{scratch}/{name}", f"{kept}/peers")
        for name in hook_managers
    ]
    others += [
        peers.TaskTool(samples, name, f"{scratch}/peer{n}") for n, name in enumerate(task_tools)
    ]
    for number in range(given.rounds + 1):
        if number == 1:  # the first round only warms caches and servers
            samples.seconds.clear()
        for _ in zip_longest(*(subject.round(number) for subject in (*projects, *others))):
            samples.run(BARE, [sys.executable, "-c", "pass"], scratch)
    for project in projects:
        project.close()
        project.light(given.rounds)
        project.question(given.rounds)
        project.rebase()
    verified = {project.column: project.verify() for project in projects}
    projects[0].import_items(10_000)
    stored = ours.stored_kilobytes(
        samples, copy_of("10", given.seed, kept, f"{scratch}/stored"), 25 if given.full else 5
    )

    print(
        f"A bare Python start took {samples.median(BARE) * 1000:.1f} ms. Seed {given.seed},"
        f" {given.rounds} rounds.\n"
    )
    print_table(samples, shapes)
    print(
        "\nCommits verified:"
        f" {', '.join(f'{count:,} ({column})' for column, count in verified.items())}."
    )
    print(f"A finished three-Step Task takes {stored:.0f} KB after `git gc`.\n")
    groups = comparison(samples, shapes[0], hook_managers, task_tools)
    for heading, bars in groups.items():
        named = (
            f"{name} {f'({versions[name]}) ' if name in versions else ''}{value:.1f}"
            for name, value in bars.items()
        )
        print(f"- {heading}: {', '.join(named)}")
    time_inbox(samples, given, scratch, shapes)
    replayed.measure(samples, f"{scratch}/replayed", given.rounds, given.against)
    if given.chart:
        with open(given.chart, "w") as file:
            file.write(chart.svg(groups))


with tempfile.TemporaryDirectory(prefix="git-workflow-bench-") as folder:
    main(options(), os.path.realpath(folder))
