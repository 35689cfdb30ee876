"""Where things lie in the state's tree. docs/storage.md describes the format."""

from __future__ import annotations

import os
from binascii import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Lane


FORMAT = 2  # what this version writes; it reads every earlier one
RULES = 6  # raise it whenever the same records would give another agenda or other links
STATE_REF = "refs/workflow/state"
# deleting a ref deletes its reflog, so a second one follows the state
BACKUP_REF = "refs/workflow-backup/state"
NOTES_REF = "refs/notes/workflow"
HELD_REFS = "refs/workflow/held"  # the files of approved exceptions, until they enter the state
PROJECT_ID = "PROJECT"
MAP_ID = "PROJECT-KNOWLEDGE-MAP"
CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

MOST_NAMED = 50  # records that the message of a transition names

FORMAT_PATH = "format"
RULES_PATH = "agenda/rules"
SETTINGS_PATH = "agenda/settings"
RANKING = "ranking"

# Each open record is in one lane: an agent can act, a person must, it is an imported draft, or it
# waits for others. Plain `next` tries them in this order, and never looks at what is parked.
LIVE_LANES: tuple[Lane, ...] = ("work", "person", "backlog", "wait")
LANES: tuple[Lane, ...] = (*LIVE_LANES, "parked")


def fan(record_id: str) -> str:
    """Return the two folders in which a record lies: the last two characters of its id."""
    return f"{record_id[-1:]}/{record_id[-2:-1]}".upper()


def record_path(record_id: str) -> str:
    return f"records/{fan(record_id)}/{record_id}"


def entry_path(record_id: str) -> str:
    return f"agenda/{fan(record_id)}/{record_id}"


def blob_path(blob: str) -> str:
    return f"blobs/{blob[:2]}/{blob[2:]}"


def link_prefix(kind: str, key: str) -> str:
    """Return the path of a link, less the id that it leads to. A link is an empty file."""
    name = (
        f"{kind}={key}".replace("%", "%25")
        .replace("/", "%2F")
        .replace("\\", "%5C")
        .replace(" ", "%20")
    )
    number = crc32(os.fsencode(name))
    return f"links/{CROCKFORD[number & 31]}/{CROCKFORD[number >> 5 & 31]}/{name} "
