"""Which forge a clone's remote is on."""

import os
import re
from urllib.parse import urlsplit

from gitflow_state.errors import BadInput, Broken
from gitflow_state.git.repo import Repo
from gitflow_state.sharing.forges.forge import Forge
from gitflow_state.sharing.forges.gitea import Gitea
from gitflow_state.sharing.forges.github import GitHub
from gitflow_state.sharing.forges.gitlab import GitLab

FORGES: dict[str, type[Forge]] = {"gitea": Gitea, "github": GitHub, "gitlab": GitLab}
# Gitea's runner sets GitHub's variable too, so it comes first.
_IN_CI = {"GITEA_ACTIONS": "gitea", "GITHUB_ACTIONS": "github", "GITLAB_CI": "gitlab"}


def _place(repo: Repo, remote: str) -> tuple[str, str] | None:
    """Return the host and the path of a remote, unless it is on this machine's disk."""
    address = repo.run("remote", "get-url", "--", remote).text or remote
    if "://" not in address:  # the form git@host:path
        address = re.sub(r"^([^/:]+):/?", r"ssh://\1/", address)
    try:
        parts = urlsplit(address)
    except ValueError:
        return None
    if not parts.hostname:
        return None
    host = parts.netloc.rpartition("@")[2] if parts.scheme.startswith("http") else parts.hostname
    return host, parts.path.strip("/").removesuffix(".git")


def _kind(repo: Repo, host: str) -> str:
    if chosen := repo.config("workflow.forge"):
        if chosen not in (*FORGES, "none"):
            hint = f"set it to {', '.join(FORGES)} or none"
            raise BadInput("unknown_forge", f"workflow.forge is {chosen}", hint=hint)
        return chosen
    for variable, kind in _IN_CI.items():
        if os.environ.get(variable):
            return kind
    for kind in ("github", "gitlab"):
        if kind in host.split("."):
            return kind
    return "gitea" if Gitea(host, "").is_known() else "none"


def find(repo: Repo, remote: str) -> Forge | None:
    """Find the repository that takes pull requests: `upstream` if `remote` is a fork of it."""
    own = _place(repo, remote)
    if own is None or (kind := _kind(repo, own[0])) == "none":
        return None
    host, slug = own
    home = _place(repo, "upstream") if repo.config("remote.upstream.url") else None
    slugs = [home[1], slug] if home and home[0] == host and home[1] != slug else [slug]
    if kind == "gitea":  # which may be served below a path
        slugs = ["/".join(one.split("/")[-2:]) for one in slugs]
    return FORGES[kind](host, *slugs)


def require(repo: Repo, remote: str) -> Forge:
    if forge := find(repo, remote):
        return forge
    raise Broken(
        "forge_unknown",
        "the policy needs the forge's word, and no forge is known for this remote",
        hint=(
            "log in with `gh`, `glab` or `tea`, and if need be run `git config workflow.forge"
            " github`, `gitlab` or `gitea`"
        ),
    )
