"""GitLab, through `glab`."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import quote

from gitflow_state.sharing.forges.forge import CheckState, Events, Forge, PullRequest, Verdict
from gitflow_state.values import Json

_STATUSES: Json = {"opened": "open", "locked": "open", "merged": "merged", "closed": "closed"}
_APPROVED, _CHANGES = "approved this merge request", "requested changes"
_RETARGETED = "changed target branch"


def _moment(item: Json) -> datetime:
    return datetime.fromisoformat(item["created_at"])


class GitLab(Forge):
    program = "glab"
    how_to_log_in = "glab auth login"

    def request(self, path: str, method: str = "GET", fields: dict[str, str] | None = None) -> Any:
        return self._request(self.slug, f"/{path}", method, fields)

    def _request(
        self, slug: str, path: str, method: str = "GET", fields: Json | None = None
    ) -> Any:
        options = ["--hostname", self.host, "--method", method]
        if fields:
            options += ["--header", "Content-Type: application/json", "--input", "-"]
        endpoint = f"projects/{quote(slug, safe='')}{path}"
        return self.call("api", *options, endpoint, data=json.dumps(fields))

    def _pull(self, found: Json) -> PullRequest:
        with self.reading():
            landed = found["merge_commit_sha"] or found["squash_commit_sha"] or found["sha"]
            is_own = found["source_project_id"] == found["target_project_id"]
            return PullRequest(
                number=found["iid"],
                address=found["web_url"],
                status=_STATUSES[found["state"]],
                opener=found["author"]["username"],
                base=found["target_branch"],
                branch=found["source_branch"],
                head=found["sha"],
                source=self.slug if is_own else str(found["source_project_id"]),
                landed=landed if found["state"] == "merged" else None,
                fork=(found.get("diff_refs") or {}).get("base_sha"),
                text=found["description"] or "",
            )

    def _id_of(self, slug: str) -> str:
        found = self._request(slug, "")
        with self.reading():
            return str(found["id"])

    def pull_request(self, number: int) -> PullRequest:
        return self._pull(self.request(f"merge_requests/{number}"))

    def of_branch(self, branch: str) -> Iterator[PullRequest]:
        source = self._id_of(self.fork) if self.fork else self.slug
        found = map(self._pull, self.pages(f"merge_requests?source_branch={quote(branch)}"))
        return (pull for pull in found if pull.source == source)

    def with_head(self, commit: str) -> list[PullRequest]:
        found = [] if self.fork else self.request(f"repository/commits/{commit}/merge_requests")
        return [pull for pull in map(self._pull, found) if pull.head == commit]

    def line_comments(self, pull: PullRequest, verdict: Verdict) -> list[str]:
        notes = self._notes(pull.number)
        with self.reading():
            own = [note for note in notes if note["author"]["username"] == verdict.login]
            still_open = [note for note in own if note.get("position") and not note.get("resolved")]
            return [f"in {note['position']['new_path']}: {note['body']}" for note in still_open]

    def of_commit(self, commit: str) -> PullRequest | None:
        found = map(self._pull, self.request(f"repository/commits/{commit}/merge_requests"))
        numbers = [pull.number for pull in found if pull.landed == commit]
        return self.pull_request(numbers[0]) if numbers else None  # a list leaves out `diff_refs`

    def open(self, branch: str, base: str, title: str, text: str) -> PullRequest:
        fields: Json = {
            "source_branch": branch,
            "target_branch": base,
            "title": title,
            "description": text,
        }
        if self.fork:
            fields["target_project_id"] = int(self._id_of(self.slug))
        return self._pull(self._request(self.fork or self.slug, "/merge_requests", "POST", fields))

    def describe(self, number: int, text: str) -> None:
        self.request(f"merge_requests/{number}", "PUT", {"description": text})

    def _notes(self, number: int) -> list[Json]:
        return list(self.pages(f"merge_requests/{number}/notes?sort=asc&per_page=100"))

    def _versions(self, number: int) -> list[Json]:
        return list(self.pages(f"merge_requests/{number}/versions?per_page=100"))

    def verdicts(self, pull: PullRequest) -> list[Verdict]:
        """An approval names no commit. It is of the version that was current when it was given."""
        standing = self.request(f"merge_requests/{pull.number}/approvals")
        notes, versions = self._notes(pull.number), self._versions(pull.number)
        found = {}
        with self.reading():
            approvers = [one["user"]["username"] for one in standing["approved_by"]]
            for note in (
                one for one in notes if one["system"] and one["body"] in (_APPROVED, _CHANGES)
            ):
                earlier = [version for version in versions if _moment(version) < _moment(note)]
                head = max(earlier, key=_moment)["head_commit_sha"] if earlier else ""
                login = note["author"]["username"]
                found[login] = Verdict(login, note["body"] == _APPROVED, head, note["created_at"])
        return [one for one in found.values() if one.login in approvers or not one.approves]

    def writers(self, pull: PullRequest) -> list[str]:
        return []  # its commits name no accounts

    def events(self, pull: PullRequest) -> Events:
        notes, versions = self._notes(pull.number), self._versions(pull.number)
        with self.reading():
            told = [note for note in notes if note["system"]]
            moves = [one["created_at"] for one in told if one["body"].startswith(_RETARGETED)]
            if pull.head not in [version["head_commit_sha"] for version in versions]:
                return Events(None, moves)
            pushes = [one for one in told if re.match(r"added \d+ commit", one["body"])]
            return Events([pull.opener, *(push["author"]["username"] for push in pushes)], moves)

    def comments(self, number: int) -> list[str]:
        notes = self._notes(number)
        with self.reading():
            return [note["body"] for note in notes]

    def comment(self, number: int, text: str) -> None:
        self.request(f"merge_requests/{number}/notes", "POST", {"body": text})

    def report(self, commit: str, name: str, state: CheckState, summary: str) -> None:
        word = "failed" if state == "failure" else state
        fields = {"state": word, "name": name, "description": summary}
        self.request(f"statuses/{commit}", "POST", fields)
