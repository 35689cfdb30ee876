"""SSH signatures over gates, through `ssh-keygen -Y`. Only its exit status is believed."""

import os
import subprocess
import tempfile
from pathlib import Path

from gitflow_state.errors import BadInput, Broken, Refusal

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


def signer(statement: bytes, signature: str, approvers: list[str]) -> str | None:
    """The listed approver who made this signature over this statement, if any did."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "signers").write_text("".join(f"{line}\n" for line in approvers))
        Path(folder, "signature").write_text(signature)
        files = ("-f", f"{folder}/signers", "-s", f"{folder}/signature")
        for name in os.fsdecode(_keygen("find-principals", *files).stdout).splitlines():
            verified = _keygen("verify", "-n", NAMESPACE, "-I", name, *files, data=statement)
            if verified.returncode == 0:
                return name
    return None


def require_signer(statement: bytes, signature: str, approvers: list[str]) -> str:
    if name := signer(statement, signature, approvers):
        return name
    raise Refusal(
        "unlisted_key",
        "that key is not an approver's",
        hint="`git workflow policy show` lists the approvers",
    )
