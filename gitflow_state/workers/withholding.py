"""Makes a worker's answer fit to be stored, and so to be synced.

Its report and the details of its findings stay in this clone. What gates and notes show is stored:
a finding's summary, blockers, questions, decisions, a spec and a Plan. In those, the secrets of
`.env` files are masked.
"""

import os
import re
from glob import glob

from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import Contract
from gitflow_state.model.review import Claim, Opinion
from gitflow_state.state import local, reports

_SETTING = re.compile(
    r"""(?m)^[ \t]*(?:export\s+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(\S+))"""
)
_SECRET_NAME = re.compile(r"(?i)key|token|secret|pass|pwd|credential|auth|dsn|private|salt|webhook")
_SHORTEST = 6
_URL_PASSWORD = re.compile(r"://[^/:@]*:([^/@]{6,})@")
_NOT_PROSE = (
    "paths",
    "repairPaths",
    "forbidden",
    "knowledgeTargets",
    "checks",
    "verify",
    "files",
    "id",
    "dependsOn",
)


def _secrets(repo: Repo) -> list[str]:
    """The secret values in the untracked `.env` files at the top and one folder down, longest
    first.
    """
    names = [
        name for pattern in (".env*", "*/.env*") for name in glob(pattern, root_dir=repo.directory)
    ]
    tracked = repo.objects.blobs(repo.head(), names)
    found = set()
    for name in names:
        file = os.path.join(repo.directory, name)
        if tracked[name] or not os.path.isfile(file) or not os.access(file, os.R_OK):
            continue
        for key, *spellings in _SETTING.findall(local.read(file)):
            value = "".join(spellings)
            found.update(_URL_PASSWORD.findall(value))
            is_placeholder = value.lower() in key.lower()  # DB_PASSWORD=password
            if _SECRET_NAME.search(key) and len(value) >= _SHORTEST and not is_placeholder:
                found.add(value)
    return sorted(found, key=len, reverse=True)


def _masked(value: object, secrets: list[str]) -> object:
    if isinstance(value, dict):
        return {
            key: item if key in _NOT_PROSE else _masked(item, secrets)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    if isinstance(value, str):
        for secret in secrets:
            # A plain word is left alone within a longer word or a path.
            if secret.isalpha():
                pattern = rf"(?<![\w/.-]){secret}(?![\w/-]|\.\w)"
            else:
                pattern = re.escape(secret)
            value = re.sub(pattern, "[.env]", value)
    return value


def _withhold_details(repo: Repo, finding: Claim) -> None:
    """Keep a finding's details here. The file that it cites is stored, if the commit has it."""
    cited = finding.cited
    citation = ""
    if cited and repo.objects.blobs(repo.head(), [cited])[cited]:
        citation = finding.citation
    finding.evidence = citation + reports.withhold(repo, finding.evidence[len(citation) :])
    finding.impact = reports.withhold(repo, finding.impact)
    finding.suggestion = reports.withhold(repo, finding.suggestion)


def of_contract(repo: Repo, contract: Contract) -> Contract:
    kept = contract.model_copy(deep=True)
    kept.report = reports.withhold(repo, kept.report)
    for finding in kept.findings:
        _withhold_details(repo, finding)
    return Contract.model_validate(_masked(kept.dump(), _secrets(repo)))


def of_opinion(repo: Repo, opinion: Opinion) -> Opinion:
    kept = opinion.model_copy(deep=True)
    kept.summary = reports.withhold(repo, kept.summary)
    for finding in kept.findings:
        _withhold_details(repo, finding)
    return masked(repo, kept)


def masked(repo: Repo, opinion: Opinion) -> Opinion:
    """Mask the secrets in a review that someone hands in for the record."""
    return Opinion.model_validate(_masked(opinion.dump(), _secrets(repo)))
