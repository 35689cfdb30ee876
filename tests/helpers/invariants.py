"""Two promises of the design, checked in every command that the tests run in a fork of their own
process.
"""

import sys
from pathlib import Path

import gitflow_state
from gitflow_state.audit import shape
from gitflow_state.model.base import Gate, Record
from gitflow_state.model.milestone import Membership
from gitflow_state.model.review import Round
from gitflow_state.model.run import Batch, Job
from gitflow_state.model.task import Lease, Publication, Step
from gitflow_state.store.transaction import Transaction

PACKAGE = str(Path(gitflow_state.__file__).parent)
MAY_CHANGE_RECORDS = tuple(f"{PACKAGE}/{name}/" for name in ("model", "rules", "store"))


def only_rules_change_records():
    for model in (Record, Gate, Step, Lease, Publication, Membership, Round, Batch, Job):
        model.__setattr__ = _checked(model.__setattr__)


def _checked(assign):
    def checked(self, name, value):
        file = sys._getframe(1).f_code.co_filename
        assert not file.startswith(PACKAGE) or file.startswith(MAY_CHANGE_RECORDS), (
            f"{file} sets {name}"
        )
        assign(self, name, value)

    return checked


def other_clones_would_take_what_is_written():
    write = Transaction.write

    def checked(self, changed):
        for record in changed:
            fault = shape.malformed(record) or shape.dangling(record, self)
            assert fault is None, f"{record.id}: {fault}"
        write(self, changed)

    Transaction.write = checked
