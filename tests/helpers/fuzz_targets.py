"""The parsers that are written here, each with seeds.

On any text one gives a result or `BadInput`, and nothing else.

`tools/fuzz` drives them with atheris.
"""

import contextlib
import io
import json
import sys
from unittest import mock

from harness import plan
from samples import AGENTS_PLANS, APPROVALS, DENIED, ENGLISH, FILES, ORDINARY, PLAN, RUSSIAN

from gitflow_state.entry import host_hooks
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.formats import imports, inputs, plan_writer, review_answers
from gitflow_state.formats.imports.drafts import File, Shaper
from gitflow_state.formats.source import Source
from gitflow_state.git.patterns import matches
from gitflow_state.hosts import messages, shell_commands
from gitflow_state.model.plan import Plan
from gitflow_state.model.task import Task
from gitflow_state.workers.contracts import checked_contract, contract_value
from gitflow_state.workspace import written_plans

_WHOLE = plan(objective="Cap", acceptance=["It holds"], risks=["None"], verify=["true"])


def plans(text):
    """A Plan that is read also survives being written as Markdown and read again."""
    read = written_plans.parsed(inputs.parse_plan(Source("-", text)))[0].dump()
    try:
        assert (
            Plan.parse(inputs.parse_plan(Source("-", plan_writer.write(read))).plan, "Plan").dump()
            == read
        )
    except BadInput as error:
        raise AssertionError(error.message) from error


def importers(text):
    for draft in Shaper([File("-", "tasks", imports.read(Source("-", text)))]).drafts:
        Task.model_validate({"id": "TASK-" + "0" * 26, "projectId": "0" * 24, **draft.fields})


def reviews(text):
    review_answers.parse(text, 1, "production-change")


def contracts(text):
    with contextlib.suppress(Refusal):
        checked_contract(contract_value(text), "create-plan", None)


def shell(text):
    list(shell_commands._offences(text, set()))
    messages.replies_in(text)


def payloads(text):
    """Outside any repository.

    Whatever a host sends, the hook ends well and prints nothing but JSON.
    """
    for event in ("tool", "prompt", "start"):
        given = io.TextIOWrapper(io.BytesIO(text.encode()))
        with (
            mock.patch.object(sys, "stdin", given),
            contextlib.redirect_stdout(io.StringIO()) as printed,
        ):
            assert host_hooks.main(["claude", event]) == 0
        assert isinstance(json.loads(printed.getvalue() or "{}"), dict)


def patterns(text):
    pattern, _, path = text.partition("\n")
    assert matches(pattern, path) in (True, False)


def _payload(tool, **given):
    return json.dumps(
        {"cwd": "/nowhere", "prompt": "Go on", "tool_name": tool, "tool_input": given}
    )


_FINDING = {"severity": "major", "summary": "Off by one", "evidence": "src/a.py", "confidence": 90}
TARGETS = {
    "plans": (
        plans,
        [
            PLAN,
            *AGENTS_PLANS,
            json.dumps(plan("src/**", {"paths": ["docs"], "checks": ["true"]}, risks=["None"])),
        ],
    ),
    "importers": (importers, [text for text, *_ in FILES.values()]),
    "reviews": (
        reviews,
        [RUSSIAN, ENGLISH, json.dumps({"verdict": "NEEDS_WORK", "findings": [_FINDING]})],
    ),
    "contracts": (
        contracts,
        [json.dumps({"status": "PASS", "report": "Done", "plan": _WHOLE, "findings": [_FINDING]})],
    ),
    "shell": (shell, [*APPROVALS, *DENIED, *ORDINARY, "reject RUN-00000000 No"]),
    "payloads": (
        payloads,
        [
            _payload("Write", file_path="src/a.py"),
            _payload("Bash", command="git commit -am x"),
            _payload("apply_patch", command="*** Update File: a\n*** Move to: b"),
        ],
    ),
    "patterns": (patterns, ["src/**/[!a-c]?*.py\nsrc/a/bd.py", "[[:alpha:]]\\*\na*"]),
}


def feed(name, data):
    """Files reach the parsers as UTF-8 without NUL, since reading them refuses the rest."""
    with contextlib.suppress(BadInput):
        TARGETS[name][0](data.decode(errors="replace").replace("\0", ""))
