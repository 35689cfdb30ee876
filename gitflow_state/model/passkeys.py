"""A passkey as an SSH key, and its assertion as an SSH signature, which OpenSSH can check.

The formats are those of OpenSSH's PROTOCOL.u2f and PROTOCOL.sshsig.
"""

import base64
import hashlib
import json
import textwrap
from dataclasses import dataclass

SITE = "localhost"  # to which the browser ties the key
_KEY_TYPE = "sk-ecdsa-sha2-nistp256@openssh.com"
_SIGNATURE_TYPE = f"webauthn-{_KEY_TYPE}".encode()
_MAGIC, _HASH = b"SSHSIG", b"sha512"
_COMMENT = "passkey:"  # and the id by which the browser finds it
_SPKI_START = bytes.fromhex("3059301306072a8648ce3d020106082a8648ce3d030107034200")  # of P-256
_PRESENT_AND_VERIFIED = 0x01 | 0x04


def _strings(*parts: bytes) -> bytes:
    return b"".join(len(part).to_bytes(4) + part for part in parts)


def _split(data: bytes, count: int) -> list[bytes]:
    """Take `count` strings off the start. What is left comes last."""
    parts = []
    for _ in range(count):
        end = 4 + int.from_bytes(data[:4])
        parts.append(data[4:end])
        data = data[end:]
    return [*parts, data]


def public_key(spki: bytes) -> bytes:
    """Turn the key that a browser has made into OpenSSH's form. A `ValueError` says why not."""
    point = spki.removeprefix(_SPKI_START)
    if len(point) != 65 or point == spki:
        raise ValueError("it is no P-256 key")
    return _strings(_KEY_TYPE.encode(), b"nistp256", point, SITE.encode())


def fingerprint(key: bytes) -> str:
    """Name a key as `ssh-keygen -l` does."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(key).digest()).decode().rstrip("=")


def approver_line(name: str, key: bytes, credential: bytes) -> str:
    return f"{name} {_KEY_TYPE} {base64.b64encode(key).decode()} {_COMMENT}{credential.hex()}"


def enrolled(approvers: list[str]) -> dict[bytes, bytes]:
    """Return the passkeys among the approvers, each under its id."""
    found = {}
    for words in map(str.split, approvers):
        if words[-3:-2] == [_KEY_TYPE] and words[-1].startswith(_COMMENT):
            try:
                credential = bytes.fromhex(words[-1].removeprefix(_COMMENT))
                found[credential] = base64.b64decode(words[-2])
            except ValueError:
                continue
    return found


def challenge(statement: bytes, namespace: str) -> bytes:
    """Return what a passkey must sign for a statement."""
    return _MAGIC + _strings(namespace.encode(), b"", _HASH, hashlib.sha512(statement).digest())


@dataclass
class Assertion:
    """What the browser answers to a challenge."""

    credential: bytes
    authenticator_data: bytes
    client_data: bytes
    signature: bytes

    def as_ssh_signature(self, key: bytes, namespace: str) -> str:
        """A `ValueError` says that it is no assertion."""
        client = json.loads(self.client_data)
        if not isinstance(client, dict) or len(self.authenticator_data) < 37:
            raise ValueError("it is incomplete")
        flags_and_counter, extensions = self.authenticator_data[32:37], self.authenticator_data[37:]
        signature = _strings(_SIGNATURE_TYPE, _strings(*_integers(self.signature)))
        signature += flags_and_counter
        signature += _strings(str(client.get("origin")).encode(), self.client_data, extensions)
        whole = _MAGIC + (1).to_bytes(4) + _strings(key, namespace.encode(), b"", _HASH, signature)
        lines = textwrap.wrap(base64.b64encode(whole).decode(), 70)
        return "\n".join(["-----BEGIN SSH SIGNATURE-----", *lines, "-----END SSH SIGNATURE-----\n"])


def _integers(der: bytes) -> tuple[bytes, bytes]:
    """Return r and s of an ECDSA signature. DER and SSH spell an integer the same."""
    if len(der) < 8:
        raise ValueError("its signature is incomplete")
    end_of_r = 4 + der[3]
    return der[4:end_of_r], der[end_of_r + 2 :]


def _key_and_signature(armoured: str) -> tuple[bytes, bytes]:
    body = armoured.partition("SIGNATURE-----")[2].partition("-----END")[0]
    try:
        key, _, _, _, signature, _ = _split(base64.b64decode(body)[len(_MAGIC) + 4 :], 5)
    except ValueError:
        return b"", b""
    return key, signature


def is_by_passkey(armoured: str) -> bool:
    kind, _, _, site, _ = _split(_key_and_signature(armoured)[0], 4)
    return (kind, site) == (_KEY_TYPE.encode(), SITE.encode())


def lacks_verification(armoured: str) -> bool:
    """Has a passkey signed without its owner's PIN or fingerprint? OpenSSH lets that pass."""
    if not is_by_passkey(armoured):
        return False
    _, _, rest = _split(_key_and_signature(armoured)[1], 2)
    return int.from_bytes(rest[:1]) & _PRESENT_AND_VERIFIED != _PRESENT_AND_VERIFIED
