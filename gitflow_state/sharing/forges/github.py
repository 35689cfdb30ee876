"""GitHub, through `gh`."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from gitflow_state.sharing.forges.forge import CheckState, Events, Forge, PullRequest, Verdict
from gitflow_state.values import Json


def login_of(user: Json | None) -> str:
    """Name an account, which may have been deleted."""
    return str(user["login"]) if user else "ghost"


class GitHub(Forge):
    program = "gh"
    how_to_log_in = "gh auth login"
    asks_for_changes = "CHANGES_REQUESTED"

    def request(self, path: str, method: str = "GET", fields: dict[str, str] | None = None) -> Any:
        options = ["--hostname", self.host, "--method", method]
        if fields:
            options += ["--input", "-"]
        return self.call("api", *options, f"repos/{self.slug}/{path}", data=json.dumps(fields))

    def _pull(self, found: Json) -> PullRequest:
        with self.reading():
            head, is_merged = found["head"], bool(found["merged_at"])
            return PullRequest(
                number=found["number"],
                address=found["html_url"],
                status="merged" if is_merged else found["state"],
                opener=login_of(found["user"]),
                base=found["base"]["ref"],
                branch=head["label"].rpartition(":")[2],  # `ref` changes when the branch is deleted
                head=head["sha"],
                source=head["repo"]["full_name"] if head["repo"] else "",
                landed=found["merge_commit_sha"] if is_merged else None,
                fork=found.get("merge_base") or found["base"]["sha"],
                text=found["body"] or "",
            )

    def _head(self, branch: str) -> str:
        return f"{(self.fork or self.slug).partition('/')[0]}:{branch}"

    def pull_request(self, number: int) -> PullRequest:
        return self._pull(self.request(f"pulls/{number}"))

    def of_branch(self, branch: str) -> Iterator[PullRequest]:
        return map(self._pull, self.pages(f"pulls?state=all&head={quote(self._head(branch))}"))

    def with_head(self, commit: str) -> list[PullRequest]:
        found = map(self._pull, self.request(f"commits/{commit}/pulls") if not self.fork else [])
        return [pull for pull in found if pull.head == commit]

    def line_comments(self, pull: PullRequest, verdict: Verdict) -> list[str]:
        found = self.request(
            f"pulls/{pull.number}/reviews/{verdict.review_id}/comments?per_page=100"
        )
        with self.reading():
            return [f"in {comment['path']}: {comment['body']}" for comment in found]

    def of_commit(self, commit: str) -> PullRequest | None:
        found = map(self._pull, self.request(f"commits/{commit}/pulls"))
        return next((pull for pull in found if pull.landed == commit), None)

    def open(self, branch: str, base: str, title: str, text: str) -> PullRequest:
        head = self._head(branch) if self.fork else branch
        fields = {"head": head, "base": base, "title": title, "body": text}
        return self._pull(self.request("pulls", "POST", fields))

    def describe(self, number: int, text: str) -> None:
        self.request(f"pulls/{number}", "PATCH", {"body": text})

    def verdicts(self, pull: PullRequest) -> list[Verdict]:
        last: dict[str, Json] = {}
        reviews = list(self.pages(f"pulls/{pull.number}/reviews?per_page=100&limit=50"))
        with self.reading():
            for review in reviews:  # oldest first
                if review["state"] in ("APPROVED", self.asks_for_changes, "DISMISSED"):
                    last[login_of(review["user"])] = review
            return [
                Verdict(
                    login,
                    one["state"] == "APPROVED",
                    one["commit_id"],
                    one["submitted_at"],
                    one["body"],
                    one["id"],
                )
                for login, one in last.items()
                if one["state"] != "DISMISSED" and not one.get("dismissed")
            ]

    def writers(self, pull: PullRequest) -> list[str]:
        commits = list(self.pages(f"pulls/{pull.number}/commits?per_page=100&limit=50&files=false"))
        with self.reading():
            return [commit["author"]["login"] for commit in commits if commit["author"]]

    def events(self, pull: PullRequest) -> Events:
        timeline = list(self.pages(f"issues/{pull.number}/events?per_page=100"))
        with self.reading():
            moves = [one["created_at"] for one in timeline if one["event"] == "base_ref_changed"]
        return Events(self._pushers(pull), moves)

    def _pushers(self, pull: PullRequest) -> list[str] | None:
        ref = quote(f"refs/heads/{pull.branch}")
        path = f"repos/{pull.source or self.slug}/activity?per_page=100&ref={ref}"
        pages = self.call("api", "--hostname", self.host, "--paginate", "--slurp", path)
        found: list[str] = []
        with self.reading():
            for push in (push for page in pages for push in page):  # newest first
                if found or push["after"] == pull.head:
                    found.append(login_of(push["actor"]))
                    if push["activity_type"] == "branch_creation":
                        break
        return found or None

    def comments(self, number: int) -> list[str]:
        found = list(self.pages(f"issues/{number}/comments?per_page=100"))
        with self.reading():
            return [comment["body"] for comment in found]

    def comment(self, number: int, text: str) -> None:
        self.request(f"issues/{number}/comments", "POST", {"body": text})

    def report(self, commit: str, name: str, state: CheckState, summary: str) -> None:
        fields = {"state": state, "context": name, "description": summary}
        self.request(f"statuses/{commit}", "POST", fields)
