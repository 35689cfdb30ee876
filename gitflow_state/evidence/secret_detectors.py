"""Tells whether text holds a likely secret, with the detectors of detect-secrets.

It says of which sort, and never the value. Nothing is sent anywhere.
"""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from detect_secrets.plugins.base import BasePlugin

# Those that know a token by its form. The others go by a name or by entropy alone, and so guess.
_BY_FORM = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "npm": "NpmDetector",
    "openai": "OpenAIDetector",
    "private_key": "PrivateKeyDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
}
# These know a secret by its place. What they find counts only if it also looks random.
_BY_PLACE = {"basic_auth": "BasicAuthDetector", "keyword": "KeywordDetector"}
_SHORTEST_RANDOM, _LEAST_ENTROPY = 12, 3.3
# The library takes a tenth of a second to load, so it is given only text with one of these: a long
# word with a digit or in capitals, a password in an address, or the mark of a key or a Slack token.
_WORTH_A_LOOK = re.compile(
    rb"(?<![\w+/=-])(?=[\w+/=-]{12})[a-zA-Z_+/=-]*+\d|[A-Z]{20}|[a-zA-Z]{36}|://[^\s/:@]+:[^\s/@]+@"
    rb"|PRIVATE KEY|PuTTY-User-Key|xox[a-z]-|_authToken"
    rb"|(?i:key|pass|secret|pwd)\w{0,30}\W{1,6}(?=[^\s\"']{12})[^\s\"'\d]{0,60}\d"
)
_AROUND = 300  # bytes on each side, since a minified file is one line


def sorts_in(lines: list[bytes], path: str) -> list[str]:
    sorts: dict[str, None] = {}
    for line in lines:
        looked_at = -1
        for match in _WORTH_A_LOOK.finditer(line):
            if match.end() > looked_at:
                looked_at = match.end() + _AROUND // 2
                text = line[max(0, match.start() - _AROUND) : match.end() + _AROUND]
                if sort := _sort_of(text.decode(errors="replace"), path):
                    sorts[sort] = None
    return list(sorts)


def _sort_of(text: str, path: str) -> str | None:
    for detector in map(_detector, _BY_FORM):
        if any(detector.analyze_string(text)):
            return str(detector.secret_type)
    for detector in map(_detector, _BY_PLACE):
        if any(_looks_random(one.secret_value or "") for one in detector.analyze_line(path, text)):
            return str(detector.secret_type)
    return None


@cache
def _detector(name: str) -> BasePlugin:
    module = import_module(f"detect_secrets.plugins.{name}")
    detector: BasePlugin = getattr(module, (_BY_FORM | _BY_PLACE)[name])()
    return detector


def _looks_random(value: str) -> bool:
    """Is it long, varied, and of letters and digits that take turns as they do in no name?"""
    from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString

    if len(value) < _SHORTEST_RANDOM or re.search(r"[\s{}<>()]", value):
        return False
    takes_turns = len(re.findall(r"\d[a-zA-Z]", value)) >= 2
    entropy = Base64HighEntropyString().calculate_shannon_entropy(value)
    return takes_turns and entropy >= _LEAST_ENTROPY
