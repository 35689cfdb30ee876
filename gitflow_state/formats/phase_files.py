"""The phase files and the manifests that lie beside a plan."""

import re

from gitflow_state.errors import BadInput
from gitflow_state.formats import front_matter, mentions, outline, sections
from gitflow_state.formats.outline import Block
from gitflow_state.formats.plan_steps import KINDS, Phase, Phases, number_of, references
from gitflow_state.formats.source import Source, parse_json, string, strings
from gitflow_state.values import Json

_FINISHED = ("completed", "complete", "done")


class PhaseFiles:
    """Adds what they say to the plan's Steps. `texts` has the phase files that were read."""

    def __init__(self, source: Source, phases: Phases) -> None:
        self._source, self._phases = source, phases
        self.texts: list[str] = []

    def read(self) -> None:
        files = self._source.beside("[Pp]hase[-_][0-9]*.md") | self._source.beside(
            "phases/[Pp]hase[-_][0-9]*.md"
        )
        for name in sorted(files, key=_place):
            if not name.lower().endswith(("-notes.md", "-report.md")):
                self.texts.append(Source(name, files[name]).text)
                self._read_file(name, outline.parse(self.texts[-1], name))
        for phase in self._phases.all:
            if phase.file and not phase.paths and self._phases.is_own:
                raise self._error(f"line {phase.line} names {phase.file}, which is not beside it")
        self._read_manifests()

    def _read_file(self, name: str, document: outline.Outline) -> None:
        phases = self._phases
        phase = phases.find(name) or phases.add(Phase(name, 1, number_of(name)))
        blocks = document.blocks
        if titles := [
            block for block in blocks if block.kind == "heading" and not sections.named(block)[0]
        ]:
            top = titles[-1]
            if phase.file or phase.title == name:
                phases.entitle(phase, top.text)
            blocks = [*top.children, *(block for block in blocks if block is not top)]
        phase.file = ""
        found = sections.sort(blocks, *KINDS, "goal", "summary", "scope", "acceptance", "status")
        aim = found["goal"] or found["scope"] or found["summary"]
        about = [phase.description, mentions.paragraph(aim)]
        about += [f"Done when: {text}" for text in mentions.texts(found["acceptance"])]
        phase.description = "\n".join(filter(None, about))
        if "after" in found and not all(map(phases.find, references(found["after"]))):
            # Prerequisites in words: only the phases that they name count.
            names = re.findall(r"(?i)\b(?:phase[\s_-]*|P)\d+", outline.prose(found.pop("after")))
            phase.after = names or phase.after
        phases.fill(phase, found, blocks)
        head = front_matter.read(
            document.front_matter, name, "status", "dependencies", "depends_on", "owned_files"
        )
        phase.after = head.get("dependencies", head.get("depends_on", phase.after))
        phase.allow(head.get("owned_files", []))
        status = string(head.get("status")) or mentions.paragraph(found["status"])
        phase.done = phase.done or status.strip("`*").lower() in _FINISHED

    def _error(self, what: str) -> BadInput:
        return BadInput(
            "invalid_plan",
            f"{self._source.name}: {what}",
            hint="correct the Plan; nothing has changed",
        )

    def _manifest(self, name: str) -> Json:
        for path, text in self._source.beside(f"manifests/{name}").items():
            if not isinstance(value := parse_json(text, path), dict):
                raise self._error(f"{path} should hold an object")
            return value
        return {}

    def _entry(self, entry: object, manifest: str) -> Phase:
        """The phase that an entry of a manifest is about. Manifests differ in how they name it."""
        keys = ("phase_file", "id", "phase", "phase_id", "name")
        names = strings([entry.get(key) for key in keys] if isinstance(entry, dict) else entry)
        phase = next(filter(None, map(self._phases.find, names)), None)
        if phase is None:
            raise self._error(
                f"manifests/{manifest} names the phase '{''.join(names[:1])}', which the Plan lacks"
            )
        self._phases.name(phase, names)
        return phase

    def _read_manifests(self) -> None:
        ownership = self._manifest("ownership.json")
        for entry in self._ownership_entries(ownership):
            phase = self._entry(entry, "ownership.json")
            if isinstance(entry, dict):
                for key in ("owned_files", "files", "owns", "paths"):
                    phase.allow(strings(entry.get(key)))
        for holder in (ownership, ownership.get("execution_boundary")):
            if isinstance(holder, dict):
                self._phases.boundary.read(_as_items(holder.get("allowed")), "allows")
                self._phases.boundary.read(_as_items(holder.get("do_not_modify")), "forbids")
        self._read_graph(self._manifest("dependency-graph.json"))

    def _ownership_entries(self, manifest: Json) -> list[object]:
        """List the phases of ownership.json, which has them as a list or by name, at its top or
        under a key.
        """
        at_top = {
            name: value
            for name, value in manifest.items()
            if self._phases.find(name) or name.lower().startswith(("phase", "step"))
        }
        entries = manifest.get("phases", manifest.get("ownership", at_top))
        if not isinstance(entries, dict):
            return _as_list(entries)
        found: list[object] = []
        for name, value in entries.items():
            entry = value if isinstance(value, dict) else {"files": value}
            found.append({**entry, "id": name})
        return found

    def _read_graph(self, graph: Json) -> None:
        name, edges = "dependency-graph.json", []
        for node in _as_list(graph.get("nodes")):
            phase = self._entry(node, name)
            if (
                isinstance(node, dict)
                and (after := node.get("depends_on", node.get("dependencies"))) is not None
            ):
                phase.after = strings(after)
        for edge in _as_list(graph.get("edges")):
            ends = edge
            if isinstance(edge, dict):
                ends = [edge.get("from"), edge.get("to")]
            if not isinstance(ends, list) or len(ends) != 2:
                raise self._error(f"each edge in manifests/{name} needs `from` and `to`")
            edges.append((self._entry(ends[0], name), self._entry(ends[1], name)))
        if edges or graph.get("parallel_groups"):
            self._phases.connect(edges)


def _place(name: str) -> tuple[str, str]:
    """Sort phase 2 before 2b, and both before 10."""
    number = number_of(name)
    return number.rstrip("abcdefghijklmnopqrstuvwxyz").zfill(5), number


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _as_items(value: object) -> list[Block]:
    return [Block("item", text, 1) for text in strings(value)]
