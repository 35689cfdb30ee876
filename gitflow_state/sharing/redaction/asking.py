"""Works out what a redaction would change, for its gate, and carries an approved one out."""

import os

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git import changes
from gitflow_state.model.exception import Exemption
from gitflow_state.model.redaction import MOST_LINES, SHORTEST, Redaction
from gitflow_state.rules import redactions
from gitflow_state.sharing.redaction import contents, free_text
from gitflow_state.sharing.redaction.rewriting import Rewrite, texts_of
from gitflow_state.state import layout
from gitflow_state.state.reader import State
from gitflow_state.store.reading import open_state
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import listed, slug


def lines_of(text: str) -> list[str]:
    """Take each line for itself, since a record may hold it indented or cut off."""
    lines = list(dict.fromkeys(line.strip() for line in text.splitlines()))
    wanted = [line for line in lines if len(line) >= SHORTEST and line not in free_text.MARK]
    if not wanted or len(wanted) > MOST_LINES:
        raise BadInput(
            "invalid_text",
            f"give 1 to {MOST_LINES} lines, each of at least {SHORTEST} characters",
            hint="run `git workflow redact --stdin < FILE`; for a stored file, --file PATH",
        )
    return wanted


def vouched_in(snapshot: Snapshot) -> set[str]:
    return {one for record in snapshot.linked(Redaction, "redacted") for one in record.signatures}


def request(tx: Transaction, texts: list[str], paths: list[str]) -> Redaction:
    """Open the gate for removing these texts, and every stored version of these files."""
    state = tx.state
    named = [blob for path in paths for blob in _versions_of(tx, path)]
    texts = list(dict.fromkeys(texts + _in_branch_names(state, texts)))[:MOST_LINES]
    require_no_meaning(state, texts)
    rewrite = Rewrite(tx.repo, state.commit, texts, named, vouched_in(tx))
    _require_only_free_text(rewrite, texts)
    if rewrite.tip == state.commit and not named:
        hint = "check for a typo. If a teammate has it, run `git workflow sync --fetch-only` first"
        raise Refusal(
            "text_not_found", "the state and its history do not hold that text", hint=hint
        )
    holders = _exceptions_with(tx, rewrite.blobs)
    salt = os.urandom(16).hex()
    fields = {
        "salt": salt,
        "texts": [{"length": len(one), "sha256": contents.fingerprint(salt, one)} for one in texts],
        "blobs": sorted(rewrite.blobs),
        "state": state.commit,
        "records": sorted({*rewrite.records, *holders}),
        "signatures": sorted(rewrite.signatures),
    }
    return redactions.request(fields, tx.linked(Redaction, "redacting"), tx)


def carry_out(tx: Transaction, record: Redaction) -> None:
    """Put the approval on top of the new history, so that one move of the ref makes both true."""
    state = tx.state
    texts = texts_of(tx.repo, record, state.commit)
    require_no_meaning(state, texts)
    rewrite = Rewrite(tx.repo, state.commit, texts, record.blobs, vouched_in(tx))
    is_as_shown = set(record.records).issuperset(rewrite.records) and rewrite.blobs == {
        *record.blobs
    }
    if not is_as_shown or not rewrite.signatures.issubset(record.signatures):
        raise Refusal(
            "outdated_code",
            "the text has reached more of the state since this gate opened",
            hint="run `git workflow redact` again",
        )
    rewrite.write()
    tx.move_onto(open_state(tx.repo, rewrite.tip), record)


def _in_branch_names(state: State, texts: list[str]) -> list[str]:
    """Find what is left of a title's text in the branch that was named after it."""
    pieces = list(contents.pieces(state.repo, state.commit, ()))
    branches = [piece for piece in pieces if piece.field == "branch"]
    found = []
    for text in texts:
        owners = {piece.owner for piece in pieces if piece.field == "title" and text in piece.text}
        for branch in (one.text for one in branches if one.owner in owners):
            starts = (slug(text)[:length] for length in range(len(text), SHORTEST - 1, -1))
            found += [start for start in starts if len(start) >= SHORTEST and start in branch][:1]
    return found


def _versions_of(world: Snapshot, path: str) -> list[str]:
    records = world.linked(Exemption, "path", path)
    edits = [edit for record in records for edit in record.changes if edit.path == path]
    if not edits:
        hint = "give its path from the top of the repository, as `git workflow show` has it"
        raise BadInput("unknown_path", f"no approved exception has stored {path}", hint=hint)
    versions = (version for edit in edits for version in (edit.old, edit.new) if version)
    return list(filter(None, map(changes.blob_of, versions)))


def _exceptions_with(world: Snapshot, blobs: set[str]) -> list[str]:
    if not blobs:
        return []
    names = [name for name in world.state.ids() if name.startswith(Exemption.PREFIX)]
    return [
        name
        for name in names
        for edit in world.get(Exemption, name).changes
        if not blobs.isdisjoint(changes.blob_of(version or "") for version in (edit.old, edit.new))
    ]


def _require_only_free_text(rewrite: Rewrite, texts: list[str]) -> None:
    for path, stored in rewrite.versions.values():
        for value, field, is_free in free_text.strings(stored):
            if not is_free and any(text in value for text in texts):
                raise Refusal(
                    "not_free_text",
                    f"the text is in {field} of {path.rpartition('/')[2]}, which means something",
                    hint="paths, names and verdicts cannot be redacted; give a longer text",
                )


def require_no_meaning(state: State, texts: list[str], clone: str | None = None) -> None:
    """Refuse to change a command that may still run, or a branch that is still in use.

    With a `clone`, only its own records count.
    """
    policy = state.stored(layout.PROJECT_ID)
    live = {entry["id"]: state.stored(entry["id"]) for entry in state.entries()}
    live[layout.PROJECT_ID] = {"policy": policy["policy"], "proposed": policy["proposed"]}
    for name, stored in live.items():
        if clone and stored.get("home") != clone:
            continue
        fields = [
            field
            for value, field, _ in free_text.strings({**stored, "previousPlan": None})
            if field.rpartition(".")[2] in free_text.WHILE_OPEN
            and any(one in value for one in texts)
        ]
        if fields:
            raise Refusal(
                "text_in_use",
                f"the text is in {listed(dict.fromkeys(fields))} of {name}, which is still in use",
                hint=(
                    "first take it out of that Plan or the policy, or cancel the Task. For a"
                    " branch: `git branch -m NAME`, then `git workflow refresh`"
                ),
            )
