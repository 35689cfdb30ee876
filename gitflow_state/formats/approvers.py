"""Reads an SSH allowed-signers file."""

import re

from gitflow_state.errors import BadInput
from gitflow_state.formats.inputs import read_text

_SIGNER = r"(?!(sk-)?(ssh|ecdsa)-\S+ AAAA)\S+\s+(.*\s)?(sk-)?(ssh|ecdsa)-\S+\s+AAAA\S+.*"


def read_approvers(path: str) -> list[str]:
    """The lines of an SSH allowed-signers file."""
    return parse_approvers(read_text(path), path)


def parse_approvers(text: str, path: str) -> list[str]:
    found = []
    for number, raw in enumerate(text.splitlines(), 1):
        if (line := raw.strip()) and not line.startswith("#"):
            if not re.fullmatch(_SIGNER, line):
                raise BadInput(
                    "invalid_approvers",
                    f"line {number} of {path} is not a name followed by a public key",
                    hint="write each approver as: ada@example.com ssh-ed25519 AAAA...",
                )
            found.append(line)
    if not found:
        raise BadInput(
            "invalid_approvers", f"{path} lists no one", hint="add a line: NAME ssh-ed25519 AAAA..."
        )
    return found
