"""The command line that starts a worker in Codex, Claude Code, Gemini CLI or a shell, and where its answer is."""

import json
import os
import shutil
from pathlib import Path

from gitflow_state.errors import Broken
from gitflow_state.git.repo import Repo
from gitflow_state.values import Json

HOSTS = ("codex", "claude", "gemini")
_ASK = "Do what `instructions` in the JSON envelope says. Answer with one JSON object that fits its `outputSchema`."
_STRICT_KEYWORDS = ("type", "enum", "description", "$ref", "required")


def configured(repo: Repo, worker: str) -> str | None:
    """It comes from Git's configuration, and never from synced state."""
    names = (repo.config(f"workflow.runner.{name}") or "" for name in (worker, "default"))
    return next((name.strip() for name in names if name.strip()), None)


def missing(worker: str, cause: str) -> Broken:
    return Broken(
        "runner_missing",
        f"{worker} cannot be launched: {cause}",
        hint=f"install it, or choose one: `git config workflow.runner.{worker} codex` (or claude, gemini, or a shell"
        " command); workflow.runner.default serves every worker",
    )


def require_installed(runner: str, worker: str) -> None:
    if runner in HOSTS and not shutil.which(runner):
        raise missing(worker, f"{runner} is not on PATH")


def label(runner: str) -> str:
    """A name for the record. A command may hold secrets and local paths, so it is never stored."""
    return runner if runner in HOSTS else "a runner command"


def closed_schema(schema: Json) -> Json:
    """The dialect of OpenAI's structured output: closed objects whose fields are all required, and so may be null."""
    found = {key: schema[key] for key in _STRICT_KEYWORDS if key in schema}
    if "items" in schema:
        found["items"] = closed_schema(schema["items"])
    if "anyOf" in schema:
        found["anyOf"] = [closed_schema(option) for option in schema["anyOf"]]
    if schema.get("$defs"):
        found["$defs"] = {name: closed_schema(part) for name, part in schema["$defs"].items()}
    if "properties" in schema:
        fields = {name: closed_schema(part) for name, part in schema["properties"].items()}
        for name in fields.keys() - schema.get("required", []):
            if {"type": "null"} not in fields[name].get("anyOf", []):
                fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
        found |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return found


def command_line(runner: str, envelope: Json, scratch: str, *, read_only: bool) -> list[str]:
    """A reader ignores the user's and the repository's configuration as far as its host allows."""
    schema = envelope["outputSchema"]
    if runner == "codex":
        Path(scratch, "schema.json").write_text(json.dumps(closed_schema(schema)))
        mode = ["read-only", "--ignore-user-config", "--ignore-rules"] if read_only else ["workspace-write"]
        files = ["--output-schema", f"{scratch}/schema.json", "--output-last-message", f"{scratch}/answer"]
        return ["codex", "exec", "--sandbox", *mode, "--ephemeral", *files, _ASK]
    if runner == "claude":
        line = ["claude", "--print", _ASK, "--output-format", "json", "--json-schema", json.dumps(schema)]
        line += ["--no-session-persistence", "--permission-mode"]
        if read_only:
            return [*line, "dontAsk", "--tools", "Read,Grep,Glob", "--safe-mode", "--restricted", "--strict-mcp-config"]
        allowed = [f"Bash({check})" for check in envelope.get("checks", [])]
        return [*line, "acceptEdits", *(["--allowedTools", *allowed] if allowed else [])]
    if runner == "gemini":
        mode = ["default", "--extensions", "none", "--allowed-mcp-server-names", "none"] if read_only else ["auto_edit"]
        return ["gemini", "--prompt", _ASK, "--output-format", "json", "--approval-mode", *mode]
    return ["sh", "-c", runner]


def answer(runner: str, printed: bytes, scratch: str) -> bytes:
    """The worker's own last words, out of its host's wrapping. A `ValueError` says why there are none."""
    if runner == "codex":
        return Path(scratch, "answer").read_bytes() if os.path.exists(f"{scratch}/answer") else b""
    if runner not in HOSTS:
        return printed
    try:
        wrapping = json.loads(printed)
        failed = wrapping.get("is_error") or wrapping.get("error")
    except (ValueError, AttributeError):
        raise ValueError(f"{runner} did not print the JSON object that it was asked for") from None
    if failed:
        raise ValueError(f"{runner} reported an error")
    said = wrapping.get("structured_output") or wrapping.get("result") or wrapping.get("response") or ""
    return (said if isinstance(said, str) else json.dumps(said)).encode(errors="replace")
