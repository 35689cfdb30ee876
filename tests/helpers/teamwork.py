"""What the tests of teams share:
a remote, a forge, SSH keys, and edits of the state that bypass the tool.
"""

import json
import shutil
import subprocess

import pytest
from harness import STATE, Checkout

NOTES = "refs/notes/workflow"
needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")


def member(remote, name, *options):
    """A fresh clone after its first `sync`."""
    clone = remote.clone(name)
    clone.wf("sync", *options)
    return clone


def records(checkout):
    return checkout.wf("state", "snapshot")["records"]


def titles(checkout):
    return {task["title"] for task in checkout.wf("task", "list", "--all")["tasks"]}


def rewrite(checkout, files):
    """Commit files, or None to delete one, straight onto the state."""
    repo = Checkout(checkout.git("rev-parse", "--absolute-git-dir"))
    env = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(repo.path),
        "GIT_INDEX_FILE": str(repo.path / "edited-index"),
    }
    repo.git("read-tree", STATE, env=env)
    for path, text in files.items():
        entry = (
            f"100644 {repo.git('hash-object', '-w', '--stdin', stdin=text)}"
            if text is not None
            else f"0 {'0' * 40}"
        )
        repo.git("update-index", "--index-info", stdin=f"{entry}\t{path}\n", env=env)
    repo.git(
        "update-ref",
        STATE,
        repo.git("commit-tree", "-p", STATE, "-m", "edit", repo.git("write-tree", env=env)),
    )


def path_of(record_id):
    return f"records/{record_id[-1]}/{record_id[-2]}/{record_id}"


def edit(checkout, record_id, change):
    """Let `change` alter a stored record, and store it as the tool would."""
    record = json.loads(checkout.git("cat-file", "blob", f"{STATE}:{path_of(record_id)}"))
    record["revision"] += 1
    change(record)
    rewrite(
        checkout, {path_of(record_id): json.dumps(record, sort_keys=True, separators=(",", ":"))}
    )


def push_raw(checkout, *refspecs):
    return checkout.try_git("push", "--no-verify", "origin", *(refspecs or [STATE]))


def reachable(checkout):
    """Everything that a repository's refs and reflogs lead to, as one text."""
    listed = checkout.git("rev-list", "--objects", "--all", "--reflog", "--no-object-names")
    return checkout.git("cat-file", "--batch", stdin=listed + "\n")


def make_key(folder, name):
    """A private key, and an allowed-signers file that lists only it."""
    key = folder / name
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key], check=True)
    key.with_suffix(".signers").write_text(
        f"{name}@example.com {key.with_suffix('.pub').read_text()}"
    )
    return key, key.with_suffix(".signers")


class Signing(Checkout):
    """A checkout whose person signs each gate."""

    def __init__(self, checkout, key):
        super().__init__(checkout.path)
        self.key = key

    def approve(self, answer=None):
        return self.wf("approve", self.code(answer), "--key", self.key)


class Forge(Checkout):
    """Plain Git in a clone without the tool, doing what a forge's buttons do."""

    def __init__(self, remote):
        super().__init__(remote.clone("forge").path)

    def others_commit(self, files):
        self.git("pull", "-q")
        commit = self.commit(files, "Someone else's work")
        self.git("push", "-q")
        return commit

    def land(self, branch, how="squash", then=None):
        """`then` has files to change on the way."""
        self.git("pull", "-q")
        if how == "squash":
            self.git("merge", "-q", "--squash", f"origin/{branch}")
            self.stage(then) if then else None
            self.git("commit", "-qm", "Squashed (#1)")
        elif how == "rebase":
            self.git("cherry-pick", f"HEAD..origin/{branch}")
        else:
            self.git("merge", "-q", "--no-ff", "-m", "Merge pull request", f"origin/{branch}")
        self.git("push", "-q", "origin", "main", f":{branch}")
        return self.rev()
