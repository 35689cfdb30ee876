"""Brings two states to one history, where only one of them has been through a redaction."""

from gitflow_state.audit import consistency, shape
from gitflow_state.audit.auditor import Auditor
from gitflow_state.model.redaction import Redaction
from gitflow_state.rules import quorum, redactions
from gitflow_state.sharing import incoming
from gitflow_state.sharing.redaction.asking import require_no_meaning, vouched_in
from gitflow_state.sharing.redaction.rewriting import Rewrite, texts_of
from gitflow_state.state import layout, local
from gitflow_state.state.reader import State
from gitflow_state.store import local_questions
from gitflow_state.store.reading import open_state
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.store.transaction import Transaction
from gitflow_state.wording.decisions import approved
from gitflow_state.wording.project_gates import redaction_lines


def news_for(state: State, other: State) -> list[Redaction]:
    """List the redactions that `other` has been through, and `state` has not."""
    known, world = state.linked("redacted"), Snapshot(other)
    names = [name for name in other.linked("redacted") if name not in known and shape.is_id(name)]
    return [record for name in names if (record := world.get(Redaction, name)).removes]


class Repeated:
    """`state` after the redactions that `other` has had. `signatures` were genuine before."""

    def __init__(
        self, state: State, other: State, news: list[Redaction], clone: str | None = None
    ) -> None:
        """`clone` is this one, if `state` is its own."""
        repo, tip = state.repo, state.commit
        vouched = vouched_in(Snapshot(state)) if news else set()
        self.signatures: set[str] = set()
        self.records: set[str] = set()
        for record in news:
            texts = texts_of(repo, record, tip, [other.commit])
            if clone:
                require_no_meaning(state, texts, clone)
            rewrite = Rewrite(repo, tip, texts, record.blobs, vouched | self.signatures)
            rewrite.write()
            tip = rewrite.tip
            self.signatures |= rewrite.signatures
            self.records.update(rewrite.records)
        self.is_changed = tip != state.commit
        self.state = open_state(repo, tip) if self.is_changed else state


def require_proof(ours: State, theirs: State, news: list[Redaction]) -> None:
    """Refuse a redaction without the proof that our policy, or the one that came with it, asks for.

    A policy that came with it is checked afterwards, as one always is.
    """
    auditor = Auditor(world := Snapshot(theirs))
    policies = (Snapshot(ours).project.policy, world.project.policy)
    for record in news:
        approval = record.approval
        if approval is None or consistency.inconsistency(record, world):
            raise incoming.rejected(f"{record.id}: it is not the redaction that was approved")
        if not any(
            auditor.meets(approval, one) and not quorum.lacking(record, approval.actors, one, [])
            for one in policies
        ):
            raise incoming.rejected(f"{record.id}: it lacks the proof that the policy asks for")


def require_person(ours: State, theirs: State, news: list[Redaction]) -> None:
    """Have this clone's person agree to give up its history, unless a pinned key has signed."""
    repo, auditor = ours.repo, Auditor(Snapshot(theirs))
    lines, grants = [], []
    for record in news:
        assert record.approval
        is_pinned = auditor.signer(record.approval, local.pinned(repo))
        if not is_pinned and not local.is_trusted(repo, record.content_hash()):
            lines += [f"Approved by {approved(record.approval.whole())}"]
            lines += [one for one in redaction_lines(record.whole()) if not one.startswith("You")]
            grants.append(record.content_hash())
    if grants:
        why = "A teammate has redacted the state. Drop this clone's old history too?"
        lines.append("Your unsynced work is kept, without the text. Until then nothing is synced.")
        raise local_questions.ask(
            ours, layout.PROJECT_ID, "history_rewrite", why, lines, grants=grants
        )


def ask_for_the_rest(tx: Transaction, theirs: State, sides: list[Repeated]) -> None:
    """Open a gate for the signatures that were changed here, and that no redaction knew of."""
    changed = {one for side in sides for one in side.signatures}
    if changed and (
        rest := changed - vouched_in(Snapshot(tx.state)) - vouched_in(Snapshot(theirs))
    ):
        records = sorted({name for side in sides for name in side.records})
        nothing = {"salt": "", "texts": [], "blobs": []}
        about = {"state": tx.state.commit, "records": records, "signatures": sorted(rest)}
        tx.clone = local.clone_id(tx.repo) or None
        redactions.request({**nothing, **about}, [], tx)
