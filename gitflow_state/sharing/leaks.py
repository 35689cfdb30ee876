"""Keeps a likely secret, and a text that was redacted, from leaving the clone with the state."""

import os
from collections.abc import Iterator

from gitflow_state.errors import Refusal
from gitflow_state.evidence.secret_detectors import sorts_in
from gitflow_state.git.changes import blob_of
from gitflow_state.sharing.redaction import contents, free_text
from gitflow_state.sharing.redaction.contents import Piece
from gitflow_state.state import layout, local, redacted
from gitflow_state.state.bases import home_tip
from gitflow_state.state.reader import State
from gitflow_state.values import digest

_MOST_SHOWN = 20
_HOW = "`git workflow redact --stdin` removes a text, and `redact --file PATH` a stored file"


def require_not_redacted(state: State, pieces: list[Piece]) -> None:
    for record in redacted.approved(state):
        lengths = {text["sha256"]: text["length"] for text in record["texts"]}
        for piece in pieces:
            is_back = piece.owner in record["blobs"]
            if is_back or any(contents.matches(piece, record["salt"], lengths)):
                message = f"{_place(state, piece)} holds what {record['id']} has removed"
                raise Refusal("redacted_text", message, hint=f"nothing was pushed; {_HOW}")


def require_none(state: State, theirs: str | None, remote: str) -> None:
    """Refuse to push what `theirs` lacks, until a person has cleared each likely secret in it."""
    pieces = list(contents.pieces(state.repo, state.commit, [theirs]))
    require_not_redacted(state, pieces)
    found: dict[str, str] = {}
    for piece in pieces:
        for line, sort in _suspects(state, piece, theirs):
            if not local.is_trusted(state.repo, grant := digest(["false alarm", line])):
                found.setdefault(grant, f"{sort} in {_place(state, piece)}")
    if not found:
        return
    from gitflow_state.store import local_questions  # which loads the models

    shown = dict(list(found.items())[:_MOST_SHOWN])
    why = (
        f"The state holds a likely secret, so nothing was pushed to {remote}. Is it a false alarm?"
    )
    lines = [*dict.fromkeys(shown.values()), f"A yes publishes it. If it is real: {_HOW}"]
    raise local_questions.ask(
        state, layout.PROJECT_ID, "false_alarm", why, lines, grants=list(shown)
    )


def _suspects(state: State, piece: Piece, theirs: str | None) -> Iterator[tuple[str, str]]:
    """Yield each line with a likely secret that the remote does not have, and its sort."""
    if not sorts_in(os.fsencode(piece.text).splitlines(), ""):
        return
    published = _published(state, piece, theirs)
    for line in piece.text.splitlines():
        if line not in published and (sorts := sorts_in([os.fsencode(line)], "")):
            yield line, sorts[0]


def _published(state: State, piece: Piece, theirs: str | None) -> str:
    if piece.field == "file":
        home, holders = home_tip(state), _holders(state, piece.owner)
        versions = (home and state.repo.objects.read(f"{home}:{path}") for _, path in holders)
        return "\n".join(os.fsdecode(data) for data in versions if data)
    earlier = State(state.repo, theirs).load(layout.record_path(piece.owner)) if theirs else None
    return "\n".join(text for text, _, _ in free_text.strings(earlier))


def _holders(state: State, blob: str) -> list[tuple[str, str]]:
    """List each exception that has stored a blob, with its path."""
    return [
        (name, edit["path"])
        for name in state.ids()
        if name.startswith("EXC-")
        for edit in state.exception(name)["changes"]
        if blob in (blob_of(edit["old"] or ""), blob_of(edit["new"] or ""))
    ]


def _place(state: State, piece: Piece) -> str:
    if piece.field == "file":
        name, path = next(iter(_holders(state, piece.owner)), ("an exception", piece.owner))
        return f"{path}, as {name} stored it"
    if state.has(piece.owner):
        is_current = any(
            piece.text == one for one, _, _ in free_text.strings(state.stored(piece.owner))
        )
        return f"{piece.owner} ({piece.field}{'' if is_current else ' of an earlier revision'})"
    message = os.fsdecode(state.repo.objects.read(piece.owner) or b"")
    about = [row.split()[1] for row in message.splitlines() if row.startswith("Record: ")]
    return f"a reason in the log of {about[0] if about else piece.owner[:12]}"
