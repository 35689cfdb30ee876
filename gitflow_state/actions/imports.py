"""Importing other task tools' files as drafts, in one transition. Nothing imported is authorized."""

import os
import re
from collections.abc import Iterator, Sequence

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.formats import imports, limits
from gitflow_state.formats.imports.drafts import Draft, File, Shaper, without_cycles
from gitflow_state.formats.imports.items import require_few
from gitflow_state.formats.inputs import Reader
from gitflow_state.model.base import new_id
from gitflow_state.model.task import Task
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json, digest

_IMPORTABLE = re.compile(
    r"(?i)(?:.*/)?(?:tasks\.md|tasks\.json|issues\.jsonl|beads\.jsonl|PLAN_[^/]*/plan\.md"
    r"|(?:tasks|drafts|completed)/[a-z]+-\d[^/]*\.md)"
)
_NOT_SEARCHED = (".git", "node_modules", ".venv", "archive", "templates")
_IMPORTED_FIELDS = {
    "title", "plan_objective", "acceptance_criteria", "priority", "steps", "depends_on", "risks", "forbidden", "verify",
    "knowledge_impact", "knowledge_impact_reason", "knowledge_targets", "targets_must_change", "graph_use",
}  # fmt: skip


def run(ctx: Context, paths: Sequence[str], dry_run: bool = False) -> Json:
    """Each path is a file, a folder to search, or `-`. One bad file stops the whole import."""
    ctx.state()  # says that `init` is missing before the files are read
    files = _read(paths, ctx.repo.top)
    _locate(files, ctx)
    shaper = Shaper(files)
    if dry_run:
        return _Import(ctx.snapshot(), shaper).answer(files, dry_run)
    with ctx.transaction("import") as tx:
        tx.reason = ", ".join(file.place for file in files[:10])
        return _Import(tx, shaper).answer(files, dry_run)


def _files_in(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    found = []
    for folder, below, names in os.walk(path):
        below[:] = [name for name in below if name not in _NOT_SEARCHED]
        files = (os.path.join(folder, name) for name in names)
        found += [file for file in files if _IMPORTABLE.fullmatch(os.path.abspath(file)) and os.path.isfile(file)]
    if not found and not os.path.isfile(os.path.join(path, "plan.md")):
        raise imports.unknown(f"{path} holds no file to import")
    yield from sorted(found) or [os.path.join(path, "plan.md")]


def _place(path: str, text: str, top: str | None) -> str:
    """The same in every clone and worktree. The state is shared, so it holds no path of this machine."""
    if path == "-" or not os.path.isfile(path):  # a pipe is known by its words, whatever is ticked
        return "stdin-" + digest(re.findall(r"[^\W_]+", re.sub(r"\[.?\]", "", text).lower()))[:12]
    real = os.path.realpath(path)
    if top and real.startswith(inside := os.path.realpath(top) + os.sep):
        return real.removeprefix(inside)
    return f"{digest(real)[:12]}/{os.path.basename(real)}"


def _read(paths: Sequence[str], top: str | None) -> list[File]:
    reader, files, found = Reader(limits.IMPORT_BYTES), [], 0
    for path in {os.path.realpath(file): file for given in paths for file in _files_in(given)}.values():
        source = reader.source(path)
        files.append(File(path, _place(path, source.text, top), imports.read(source)))
        found += files[-1].listing.found
        require_few(found)
    return files


def _locate(files: list[File], ctx: Context) -> None:
    """Texts name `cli/main.py` for `src/app/cli/main.py`. Add the tracked path, where only one ends so."""
    guessed = [
        item for file in files if file.listing.format != "lp"
        for top in file.listing.items for item in top.whole() if item.paths
    ]  # fmt: skip
    if not guessed or not (head := ctx.repo.head()):
        return
    ends: dict[str, list[str]] = {path.rstrip("/"): [] for item in guessed for path in item.paths}
    for path in ctx.repo.git("ls-tree", "-r", "-t", "-z", "--full-tree", "--name-only", head).split("\0"):
        end = path
        while end:
            if end in ends:
                ends[end].append(path)
            end = end.partition("/")[2]
    for item in guessed:
        only = (found[0] for path in item.paths if len(found := ends[path.rstrip("/")]) == 1)
        item.paths += [path for path in dict.fromkeys(only) if {path, f"{path}/"}.isdisjoint(item.paths)]


def _follows_its_file(task: Task) -> bool:
    """A draft is refreshed by each import until someone gives it a Plan or a Brief."""
    return task.status == "draft" and task.knowledge_map_hash is None and task.brief is None and not task.run_id


class _Import:
    def __init__(self, world: Snapshot, shaper: Shaper) -> None:
        self.world, self.shaper = world, shaper
        self.ids: dict[Draft, str] = {}
        self.new: set[Draft] = set()
        self.changed: list[tuple[Draft, Task]] = []
        self.waits: dict[str, list[str]] = {}  # of the Tasks that this import may write
        for draft in shaper.drafts:
            earlier = self._earlier(draft.origin)
            self.ids[draft] = earlier.id if earlier else new_id(Task.PREFIX)
            self.new |= set() if earlier else {draft}
            if not earlier or _follows_its_file(earlier):
                self.waits[self.ids[draft]] = []
        self._connect()
        for draft in shaper.drafts:
            self._write(draft)

    def _earlier(self, origin: str) -> Task | None:
        found = self.world.state.linked("origin", origin)
        return self.world.get(Task, found[0]) if found else None

    def _awaited(self, draft: Draft, origin: str) -> str | None:
        """The Task to wait for. None for finished work, and for what will never be a Task."""
        item, holder = self.shaper.items.get(origin, (None, None))
        if holder in self.new:
            return self.ids[holder]
        task = self._earlier(holder.origin if holder else origin) if holder or not item else None
        if not item and not task:
            name = re.split("[:#]", origin, maxsplit=1)[1]
            draft.file.listing.warnings.append(
                (draft.item.line, f"its dependency {name} is no open item, and is left out")
            )
        return task.id if task and task.status != "cancelled" else None

    def _connect(self) -> None:
        drafts = {task_id: draft for draft, task_id in self.ids.items()}
        for task_id in self.waits:
            draft = drafts[task_id]
            awaited = (self._awaited(draft, origin) for origin in dict.fromkeys(draft.after))
            waits = dict.fromkeys([*awaited, *self._children_from_other_files(draft)])
            self.waits[task_id] = [name for name in waits if name and name != task_id]
        parents: dict[str, Task] = {}
        for draft in self.shaper.drafts:
            if draft.parent and draft.parent not in self.shaper.items and (parent := self._earlier(draft.parent)):
                if _follows_its_file(parent) and draft in self.new and draft.parent not in draft.after:
                    parents[parent.id] = parent
                    self.waits.setdefault(parent.id, parent.depends_on).append(self.ids[draft])
        dropped: set[tuple[str, str]] = set()

        def drop(task_id: str, other: str) -> None:
            if task_id not in self.waits:
                cause = f"the import would make {task_id} and {other} wait for each other"
                raise BadInput("dependency_cycle", cause, hint="drop that dependency from the file or from the Plan")
            dropped.add((task_id, other))
            if draft := drafts.get(task_id):
                draft.file.listing.warnings.append((draft.item.line, "a dependency that made a cycle is left out"))

        def edges(task_id: str) -> list[str]:
            return self.waits[task_id] if task_id in self.waits else self.world.get(Task, task_id).depends_on

        # Tasks that cannot change come first, so that a cycle closes at one that can.
        without_cycles(sorted([*drafts, *parents], key=self.waits.__contains__), edges, drop)
        for task_id in {task_id for task_id, _ in dropped}:
            self.waits[task_id] = [name for name in self.waits[task_id] if (task_id, name) not in dropped]
        for parent in parents.values():
            parent.depends_on = self.waits[parent.id]

    def _children_from_other_files(self, draft: Draft) -> Iterator[str]:
        """Backlog.md's 7.1 stays a child of 7 when the file of 7 is imported again alone."""
        for name in () if draft in self.new else self.world.get(Task, self.ids[draft]).depends_on:
            origin = self.world.get(Task, name).origin or ""
            if origin.startswith(f"{draft.origin}.") and origin not in self.shaper.items:
                yield name

    def _write(self, draft: Draft) -> None:
        if (task_id := self.ids[draft]) not in self.waits:
            return
        fields = {**draft.fields, "id": task_id, "origin": draft.origin, "dependsOn": self.waits[task_id]}
        fresh = Task.parse({**fields, "projectId": self.world.project.project_id}, "Task")
        if draft in self.new:
            self.world.add(fresh)
            self.changed.append((draft, fresh))
            return
        task = self.world.get(Task, task_id)
        if fresh.plan() != task.plan():
            for name in _IMPORTED_FIELDS:
                setattr(task, name, getattr(fresh, name))
            self.changed.append((draft, task))

    def _skip_the_rest(self) -> None:
        """Say why each open item of a Task that this import leaves alone is not imported."""
        changed = {draft for draft, _ in self.changed}
        for draft in self.shaper.drafts:
            if draft not in changed:
                task = self.world.get(Task, self.ids[draft])
                held = {name for step in task.steps for name in (step.id, step.title)}
                for item in draft.open_items:
                    if item not in draft.steps or draft.steps[item] in held or item.title in held:
                        item.skip = f"already imported as {task.id}"
                    else:
                        item.skip = f"{task.id} has been planned or closed, and has no Step for it"

    def _note_finished(self, file: File) -> None:
        for top in file.listing.items:
            if (
                not top.has_work
                and top.key
                and (task := self._earlier(file.origin(top.key)))
                and _follows_its_file(task)
            ):
                file.listing.warnings.append((top.line, f"it is no longer open here, but {task.id} is still a draft"))

    def answer(self, files: list[File], dry_run: bool) -> Json:
        for file in files:
            self._note_finished(file)
        self._skip_the_rest()
        every = [(file, item) for file in files for top in file.listing.items for item in top.whole()]
        skipped = [
            {"file": file.name, "line": item.line, "title": item.title[:200], "reason": item.skip}
            for file, item in every
            if item.skip and not item.done
        ]
        return {
            "found": len(every),
            "done": sum(item.done for _, item in every),
            "imported": sum(item.is_open for _, item in every),
            "tasks": [task.id for draft, task in self.changed if draft in self.new and not dry_run],
            "skipped": skipped,
            "drafts": [self._summary(draft, task, dry_run) for draft, task in self.changed],
            "files": [{"file": f.name, "format": f.listing.format, "found": f.listing.found} for f in files],
            "warnings": [
                {"file": file.name, "line": line, "reason": why}
                for file in files
                for line, why in sorted(file.listing.warnings)
            ],
            "dryRun": dry_run,
        }

    def _summary(self, draft: Draft, task: Task, dry_run: bool) -> Json:
        return {
            "id": None if dry_run and draft in self.new else task.id,
            "title": task.title,
            "new": draft in self.new,
            "steps": len(task.steps) or 1,
            "hasPaths": bool(task.steps) and all(step.paths for step in task.steps),
        }
