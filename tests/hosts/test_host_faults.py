"""What a launched host says when it fails, and what it keeps of the user's rules."""

import pytest

from gitflow_state.workers import runners

ABOUT_THE_ACCOUNT = {
    "ERROR: You've hit your usage limit.\ntokens used\n12,345": True,
    "You've hit your limit · resets 3pm": True,
    "OAuth token revoked · Please run /login": True,
    "ERROR: Your access token could not be refreshed. Please log out and sign in again.": True,
    "ERROR: Missing environment variable: `OPENAI_API_KEY`": True,
    "ERROR: unexpected status 401": True,
    "ERROR: stream disconnected\ntokens used\n12,429": False,
    "    at run (cli.js:401:7)": False,
}


@pytest.mark.parametrize(("errors", "expected"), ABOUT_THE_ACCOUNT.items())
def test_a_fault_of_login_or_quota_is_told_from_others(errors, expected):
    said = runners.complaint("codex", b"", errors.encode())
    assert said == errors.splitlines()[0].strip()
    assert runners.is_about_the_account(said) == expected


def test_gemini_keeps_policy_files_that_commented_settings_name(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    (tmp_path / ".gemini").mkdir()
    settings = '{ // mine\n "policyPaths": ["/rules//deny.toml"] /* "and": */ }'
    (tmp_path / ".gemini/settings.json").write_text(settings)
    assert "/rules//deny.toml" in runners.command_line(
        "gemini", {}, str(tmp_path), str(tmp_path), "read"
    )


DAMAGED = [
    b"",
    b"\xff\x00",
    b"[" * 100_000,
    b"[1]",
    b'{"modelUsage": {"m": {"inputTokens": 12',
    b'{"modelUsage": {"m": {"inputTokens": "12", "outputTokens": true}, "n": null}}',
    b'{"modelUsage": [], "stats": {"models": 1}, "modelMetrics": {"m": {"usage": 1}}}',
    b'{"type": "turn.completed", "usage": {"input_tokens": -1, "output_tokens": 1e999}}',
]


@pytest.mark.parametrize("runner", [*runners.HOSTS, "./review.sh"])
def test_damaged_output_reports_no_tokens(runner, tmp_path):
    assert runners.tokens(runner, b"", str(tmp_path / "gone")) is None
    for printed in DAMAGED:
        (tmp_path / "usage.json").write_bytes(printed)
        assert runners.tokens(runner, printed, str(tmp_path)) is None
