"""What a stretch of the state's history holds: its records, stored files and reasons."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256

from gitflow_state.git.batch import read_many
from gitflow_state.git.repo import Repo
from gitflow_state.sharing.redaction import free_text

_AT_ONCE = 2000
_LARGEST_SEARCHED = 100_000  # bytes of a stored file, in which a text is sought by its hash


@dataclass
class Piece:
    """One free text, with the id of its record or blob, or that of its commit for a reason."""

    text: str
    owner: str
    field: str


def _revisions(tip: str, known: Sequence[str | None]) -> list[str]:
    return ["--ignore-missing", tip, *(f"^{commit}" for commit in known if commit)]


def files(repo: Repo, tip: str, known: Sequence[str | None] = ()) -> list[tuple[str, str]]:
    """List the blob and the path of each version of a record, and of each stored file."""
    walk = ("rev-list", "--objects", "--full-history", *_revisions(tip, known))
    rows = (row.partition(" ") for row in repo.git(*walk, "--", "records", "blobs").splitlines())
    depths = {"records": 3, "blobs": 2}
    return [
        (blob, path) for blob, _, path in rows if path.count("/") == depths.get(path.split("/")[0])
    ]


def read(repo: Repo, found: list[tuple[str, str]]) -> Iterator[tuple[str, str, bytes]]:
    """Yield each blob with its path and content, without holding them all."""
    for start in range(0, len(found), _AT_ONCE):
        some = found[start : start + _AT_ONCE]
        data = read_many(repo, [blob for blob, _ in some])
        yield from ((blob, path, data.get(blob, b"")) for blob, path in some)


def reasons(repo: Repo, tip: str, known: Sequence[str | None] = ()) -> Iterator[Piece]:
    log = repo.git("rev-list", "--format=%b", *_revisions(tip, known))
    commit = ""
    for line in log.split("\n"):
        if line.startswith("commit "):
            commit = line.removeprefix("commit ")
        elif line.startswith("Reason: "):
            yield Piece(line.removeprefix("Reason: "), commit, "reason")


def pieces(repo: Repo, tip: str, known: Sequence[str | None]) -> Iterator[Piece]:
    """Yield each text once that is in the history of `tip`, and may not be in that of `known`."""
    seen: set[str] = set()
    for piece in _all_pieces(repo, tip, known):
        if piece.text not in seen:
            seen.add(piece.text)
            yield piece


def _all_pieces(repo: Repo, tip: str, known: Sequence[str | None]) -> Iterator[Piece]:
    for blob, path, data in read(repo, files(repo, tip, known)):
        if path.startswith("blobs/"):
            yield Piece(os.fsdecode(data), blob, "file")
            continue
        try:
            record = json.loads(data)
        except (ValueError, RecursionError):
            continue  # `doctor` has since restored it
        for text, field, is_free in free_text.strings(record):
            if is_free:
                yield Piece(text, path.rpartition("/")[2], field)
    yield from reasons(repo, tip, known)


def fingerprint(salt: str, text: str) -> str:
    return sha256((salt + text).encode(errors="surrogatepass")).hexdigest()


def matches(piece: Piece, salt: str, lengths: dict[str, int]) -> Iterator[str]:
    """Yield the parts of a text that have these fingerprints, each given with its length."""
    if piece.field == "file" and len(piece.text) > _LARGEST_SEARCHED:
        return
    for line in piece.text.splitlines():
        for length in set(lengths.values()):
            for start in range(len(line) - length + 1):
                if fingerprint(salt, part := line[start : start + length]) in lengths:
                    yield part
