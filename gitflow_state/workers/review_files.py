"""The folder through which a reviewer in another window takes part.

The record is the truth; files are only added.
"""

import contextlib
import fcntl
import os
import signal
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.formats import review_answers, review_texts
from gitflow_state.formats.inputs import read_text
from gitflow_state.git.repo import Repo
from gitflow_state.model.review import Opinion, Review
from gitflow_state.model.task import Task
from gitflow_state.state import reports
from gitflow_state.wording.cautions import caution_lines
from gitflow_state.wording.labels import as_lines
from gitflow_state.wording.plans import brief_fields, plan_lines
from gitflow_state.wording.questioning import questioning_fields
from gitflow_state.wording.work import check_lines, last_checks
from gitflow_state.workers import envelopes

_QUIET_SECONDS = 3  # how long an answer without the end mark must lie unchanged
# and how long one that cannot be read, before it counts as its writer's last word
_PATIENCE_SECONDS = 60


def folder_of(repo: Repo, review: Review) -> Path:
    folder = Path(repo.work_tree, review_texts.FOLDER, review.id)
    if folder.parent.is_symlink() or folder.is_symlink():
        raise Refusal(
            "unsafe_path",
            f"{folder} lies behind a symbolic link",
            hint="remove the link, then try again",
        )
    return folder


def _add(file: Path, text: Callable[[], str]) -> None:
    """Add a file, whole or not at all. One that exists stays as it is."""
    if not os.path.lexists(file):
        with (
            tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as drafts,
            contextlib.suppress(FileExistsError),
        ):
            Path(drafts, "draft").write_text(text(), encoding="utf-8", errors="replace")
            os.link(Path(drafts, "draft"), file)


def _context(task: Task) -> list[str]:
    """Tell a reviewer what the work is for, and what has checked it."""
    whole = task.whole()
    return [
        *caution_lines(whole["cautions"]),
        *as_lines(brief_fields(whole["brief"])),
        *plan_lines(task.plan()),
        *check_lines(last_checks(whole)),
        *as_lines(questioning_fields(whole)),
    ]


def _revealed(repo: Repo, text: Callable[[], str]) -> str:
    return reports.revealed(repo, text())


def publish(repo: Repo, review: Review, task: Task | None) -> Path:
    """Write whatever the record calls for and the folder lacks, so that any interruption heals."""
    folder = folder_of(repo, review)
    folder.mkdir(parents=True, exist_ok=True)
    _add(folder.parent / ".gitignore", lambda: "*\n")
    _add(folder / "reviewer-prompt.txt", partial(review_texts.reviewer_prompt, review))
    context = _context(task) if task else []
    for this in review.rounds:
        name = f"R{this.number}"
        if this is review.open_round and this.base and this.head:
            _add(
                folder / f"{name}-01-changes.diff",
                partial(envelopes.diff, repo, this.base, this.head),
            )
        start = partial(
            review_texts.round_start, review, this, context, envelopes.role("quality-contract")
        )
        _add(folder / f"{name}-01-round-start.md", partial(_revealed, repo, start))
        if this.verdict:
            _add(folder / f"{name}-04-claude-claimed.flg", str)
    if review.status != "open":
        _add(folder / "final.md", partial(_revealed, repo, partial(review_texts.final, review)))
    return folder


def _is_being_written(file: Path) -> bool:
    """Has some process the file open for writing? Linux then refuses a read lease on it."""
    if not hasattr(fcntl, "F_SETLEASE"):
        return False
    with open(file, "rb") as stream:
        try:
            # a writer's arrival must not end this process
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False


def look(folder: Path, review: Review) -> tuple[str, Opinion] | str:
    """The reviewer's name and finished answer to the open round; or else what is there so far.

    A finished answer that cannot be read raises `BadInput`.
    """
    number = review.rounds[-1].number
    answers = [file for file in folder.glob(f"R{number}-03-*review.md") if file.is_file()]
    if not answers:
        return f"R{number}-03-codex-review.md has not appeared"
    file = max(answers, key=lambda one: one.stat().st_mtime_ns)
    before, text = file.stat(), ""
    age = abs(time.time() - before.st_mtime)
    try:
        text = read_text(str(file))
        opinion = review_answers.parse(text, number, review.scope)
    except BadInput as error:
        error.message = f"{file.name} cannot be taken: {error.message}"
        if review_answers.END_MARK in text or age > _PATIENCE_SECONDS:
            raise
        return error.message
    settled = (
        age > _QUIET_SECONDS
        and not _is_being_written(file)
        and file.stat().st_mtime_ns == before.st_mtime_ns
    )
    if settled or text.rstrip().endswith(review_answers.END_MARK):
        return file.name.split("-")[2].removesuffix(".md"), opinion
    return f"{file.name} may still be being written"
