"""Turns an import's drafts into Tasks, or refreshes those that an earlier import made."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gitflow_state.errors import BadInput
from gitflow_state.formats.imports.drafts import Draft, File, Shaper, closing_edges
from gitflow_state.model.base import new_id
from gitflow_state.model.task import Task
from gitflow_state.rules import drafts as draft_rules
from gitflow_state.rules.drafts import follows_its_file
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json


class Importer:
    def __init__(self, world: Snapshot, shaper: Shaper) -> None:
        self.world, self.shaper = world, shaper
        self.ids: dict[Draft, str] = {}
        self.new: set[Draft] = set()
        self.changed: list[tuple[Draft, Task]] = []
        self.waits: dict[str, list[str]] = {}  # of the Tasks that this import may write
        for draft in shaper.drafts:
            earlier = self._earlier(draft.origin)
            self.ids[draft] = earlier.id if earlier else new_id(Task.PREFIX)
            if earlier is None:
                self.new.add(draft)
            if not earlier or follows_its_file(earlier):
                self.waits[self.ids[draft]] = []
        self._connect()
        for draft in shaper.drafts:
            self._write(draft)

    def _earlier(self, origin: str) -> Task | None:
        found = self.world.state.linked("origin", origin)
        if not found:
            return None
        return self.world.get(Task, found[0])

    def _awaited(self, draft: Draft, origin: str) -> str | None:
        """Return the Task to wait for.

        None for finished work, and for what will never be a Task.
        """
        item, holder = self.shaper.items.get(origin, (None, None))
        if holder in self.new:
            return self.ids[holder]
        if item and not holder:
            return None
        task = self._earlier(holder.origin if holder else origin)
        if not item and not task:
            _, name = re.split("[:#]", origin, maxsplit=1)
            draft.warn(f"its dependency {name} is no open item, and is left out")
        if task and task.status != "cancelled":
            return task.id
        return None

    def _connect(self) -> None:
        """Work out which Tasks each of those that the import may write waits for."""
        drafts = {task_id: draft for draft, task_id in self.ids.items()}
        for task_id in self.waits:
            draft = drafts[task_id]
            awaited = (self._awaited(draft, origin) for origin in dict.fromkeys(draft.after))
            waits = dict.fromkeys([*awaited, *self._children_from_other_files(draft)])
            self.waits[task_id] = [name for name in waits if name and name != task_id]
        parents = self._connect_earlier_parents()
        self._break_cycles(drafts, parents)
        for parent_id in parents:
            draft_rules.wait_for(self.world.get(Task, parent_id), self.waits[parent_id])

    def _connect_earlier_parents(self) -> list[str]:
        """Have the parents that an earlier import made wait for their new children.

        Return their ids.
        """
        parents = []
        for draft in self.shaper.drafts:
            if draft not in self.new or not draft.parent or draft.parent in self.shaper.items:
                continue
            parent = self._earlier(draft.parent)
            if parent and follows_its_file(parent) and draft.parent not in draft.after:
                parents.append(parent.id)
                self.waits.setdefault(parent.id, list(parent.depends_on)).append(self.ids[draft])
        return list(dict.fromkeys(parents))

    def _break_cycles(self, drafts: dict[str, Draft], parents: list[str]) -> None:
        # Tasks that cannot change come first, so that a cycle closes at one that can.
        starts = sorted([*drafts, *parents], key=lambda task_id: task_id in self.waits)
        dropped: dict[str, set[str]] = defaultdict(set)
        for task_id, other in closing_edges(starts, self._dependencies):
            if task_id not in self.waits:
                cause = f"the import would make {task_id} and {other} wait for each other"
                raise BadInput(
                    "dependency_cycle",
                    cause,
                    hint="drop that dependency from the file or from the Plan",
                )
            dropped[task_id].add(other)
            if task_id in drafts:
                drafts[task_id].warn("a dependency that made a cycle is left out")
        for task_id, others in dropped.items():
            self.waits[task_id] = [name for name in self.waits[task_id] if name not in others]

    def _dependencies(self, task_id: str) -> list[str]:
        if task_id in self.waits:
            return self.waits[task_id]
        return self.world.get(Task, task_id).depends_on

    def _children_from_other_files(self, draft: Draft) -> Iterator[str]:
        """Yield the children that a Task keeps: Backlog.md's 7.1, when the file of 7 is imported
        again alone.
        """
        if draft in self.new:
            return
        for name in self.world.get(Task, self.ids[draft]).depends_on:
            origin = self.world.get(Task, name).origin or ""
            if origin.startswith(f"{draft.origin}.") and origin not in self.shaper.items:
                yield name

    def _write(self, draft: Draft) -> None:
        if (task_id := self.ids[draft]) not in self.waits:
            return
        fields = {
            **draft.fields,
            "id": task_id,
            "origin": draft.origin,
            "dependsOn": self.waits[task_id],
        }
        fresh = Task.parse({**fields, "projectId": self.world.project.project_id}, "Task")
        if draft in self.new:
            self.world.add(fresh)
            self.changed.append((draft, fresh))
            return
        task = self.world.get(Task, task_id)
        if fresh.plan() != task.plan() or fresh.checklist not in (None, task.checklist):
            draft_rules.refresh(task, fresh)
            self.changed.append((draft, task))

    def _skip_the_rest(self) -> None:
        """Say why each open item of a Task that this import leaves alone is not imported."""
        changed = {draft for draft, _ in self.changed}
        for draft in self.shaper.drafts:
            if draft in changed:
                continue
            task = self.world.get(Task, self.ids[draft])
            held = {name for step in task.steps for name in (step.id, step.title)}
            for item in draft.open_items:
                if item not in draft.steps or draft.steps[item] in held or item.title in held:
                    item.skip = f"already imported as {task.id}"
                else:
                    item.skip = f"{task.id} has been planned or closed, and has no Step for it"

    def _note_finished(self, file: File) -> None:
        for top in file.listing.items:
            if top.has_work or not top.key:
                continue
            task = self._earlier(file.origin(top.key))
            if task and follows_its_file(task):
                file.listing.warnings.append(
                    (top.line, f"it is no longer open here, but {task.id} is still a draft")
                )

    def answer(self, files: list[File], faults: dict[str, BadInput], dry_run: bool) -> Json:
        for file in files:
            self._note_finished(file)
        self._skip_the_rest()
        every = [
            (file, item) for file in files for top in file.listing.items for item in top.whole()
        ]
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
            "files": [
                {"file": f.name, "format": f.listing.format, "found": f.listing.found}
                for f in files
            ],
            "warnings": [
                {"file": file.name, "line": line, "reason": why}
                for file in files
                for line, why in sorted(file.listing.warnings)
            ],
            "unread": [{"file": name, "reason": error.message} for name, error in faults.items()],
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
