"""SSH signatures over gates, through `ssh-keygen -Y`. Only its exit status is believed."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from gitflow_state.errors import BadInput, Broken, Refusal
from gitflow_state.model import passkeys

# a signature made for a commit or a file is worthless here, and the reverse
NAMESPACE = "git-workflow-gate"


def _keygen(*arguments: str, data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["ssh-keygen", "-Y", *arguments], input=data, capture_output=True, check=False
        )
    except FileNotFoundError:
        raise Broken(
            "ssh_keygen_missing", "ssh-keygen is not on PATH", hint="install OpenSSH 8.2 or newer"
        ) from None


def sign(statement: bytes, key: str) -> str:
    """Sign with `key`: a private key, or a public one whose private half is in an agent."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "gate").write_bytes(statement)
        result = _keygen(
            "sign", "-q", "-n", NAMESPACE, "-f", os.path.expanduser(key), f"{folder}/gate"
        )
        if result.returncode:
            raise BadInput(
                "signing_failed",
                f"cannot sign with {key}: {os.fsdecode(result.stderr).strip()}",
                hint="name a private key, or the public half of one that `ssh-add -l` lists",
            )
        return Path(folder, "gate.sig").read_text()


def may_expire(approvers: list[str]) -> bool:
    return any("valid-before" in line.lower() for line in approvers)


def signer(
    statement: bytes | None, signature: str, approvers: list[str], when: float | None = None
) -> str | None:
    """The listed approver who made this signature over this statement, if any did.

    The key must be valid now, or at the time `when`. Without a statement, only the key is named.
    """
    if passkeys.lacks_verification(signature):
        return None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "signers").write_text("".join(f"{line}\n" for line in approvers))
        Path(folder, "signature").write_text(signature)
        options = ["-f", f"{folder}/signers", "-s", f"{folder}/signature"]
        if when is not None:
            options.append(time.strftime("-Overify-time=%Y%m%d%H%M%S", time.localtime(when)))
        for name in os.fsdecode(_keygen("find-principals", *options).stdout).splitlines():
            if statement is None:
                return name
            verified = _keygen("verify", "-n", NAMESPACE, "-I", name, *options, data=statement)
            if verified.returncode == 0:
                return name
    return None


def is_genuine(statement: bytes, signature: str) -> bool:
    """Did any key make this signature over this statement?"""
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(signature)
        file.flush()
        checked = _keygen("check-novalidate", "-n", NAMESPACE, "-s", file.name, data=statement)
    return checked.returncode == 0


def require_signer(statement: bytes, signature: str, approvers: list[str]) -> str:
    if name := signer(statement, signature, approvers):
        return name
    if passkeys.lacks_verification(signature):
        raise Refusal(
            "user_not_verified",
            "the passkey did not verify its user",
            hint="give it a PIN or a fingerprint, and approve again",
        )
    if not is_genuine(statement, signature):
        raise Refusal(
            "invalid_signature",
            "that signature is not of this gate",
            hint="look at the gate again, and sign that",
        )
    raise Refusal(
        "unlisted_key",
        "that key is not an approver's, or has expired",
        hint="`git workflow policy show` lists the approvers",
    )
