"""The SDK's own client, against the real program over stdio."""

import asyncio
import json
import os
import re
from contextlib import asynccontextmanager

import pytest
from agent_host import witnessed
from everyday import FIX, light
from harness import STATE, plan
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult
from scripted import is_gone, until

pytestmark = pytest.mark.anyio
each_protocol = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])


@pytest.fixture
def anyio_backend():
    return "asyncio"


def types_the_code(message):
    return ElicitResult(action="accept", content={"code": re.search(r"Code: (\S+)", message)[1]})


class Chat:
    def __init__(self):
        self.person, self.forms = types_the_code, []

    async def elicit(self, context, params):
        self.forms.append(params)
        return self.person(params.message)

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text


@asynccontextmanager
async def chatting(checkout, mode="auto", forms=True):
    chat = Chat()
    server = StdioServerParameters(
        command="git", args=["workflow", "mcp"], cwd=checkout.path, env=dict(os.environ)
    )
    async with Client(
        server, mode=mode, elicitation_callback=chat.elicit if forms else None
    ) as chat.client:
        yield chat


@each_protocol
async def test_the_main_job_runs_through_mcp(plain, mode):
    plain.wf("init")
    async with chatting(plain, mode) as chat:
        tools = await chat.client.list_tools()
        assert (
            len(tools.tools) <= 8
            and len(json.dumps(tools.model_dump(mode="json", by_alias=True))) < 8000
        )
        await chat("gate")
        task = (
            await chat(
                "plan", plan=plan({"paths": ["src"], "checks": ["echo noise; grep 2 src/limit.py"]})
            )
        )["id"]
        assert (await chat("gate"))["proof"] == "witnessed"
        assert "grep 2 src/limit.py" in chat.forms[-1].message
        await chat("step", action="start")
        assert await chat("next") == plain.next()
        plain.commit({"src/limit.py": "1\n"})
        assert "check_failed" in await chat.refused("step", action="complete")
        plain.commit({"src/limit.py": "2\n"})
        assert "revision_conflict" in await chat.refused(
            "step", action="complete", expectedRevision=1
        )
        await chat("step", action="complete")
        assert (await chat("review", verdict="APPROVED"))["independence"] == "claimed"
        await chat("gate")
        await chat("task", action="merge")
        record = await chat("show", id=task)
    assert (record["status"], record["acceptance"]["channel"]) == ("merged", "elicitation")
    assert plain.wf("verify", "--accepted")["ok"]


@each_protocol
async def test_a_form_without_the_typed_code_leaves_the_gate_closed(plain, mode):
    witnessed(plain, quick=True)
    task, other = plain.new_task(), plain.new_task()
    before = plain.rev(STATE)
    contents = [
        None,
        {},
        {"code": ""},
        {"code": "yes"},
        {"code": True},
        {"code": plain.code(other)},
    ]
    replies = [ElicitResult(action="accept", content=content) for content in contents]
    replies += [
        ElicitResult(action=action, content={"code": plain.code(task)})
        for action in ("decline", "cancel")
    ]
    async with chatting(plain, mode) as chat:
        for reply in replies:
            chat.person = lambda message, reply=reply: reply
            await chat.refused("gate", id=task["id"])
        await chat.refused(
            "gate", id=task["id"], code=plain.code(task), reply={"code": plain.code(task)}
        )
        assert plain.rev(STATE) == before and len(chat.forms) == len(replies)
        schema = chat.forms[0].requested_schema
        assert schema["required"] == ["code"] and plain.code(task) not in json.dumps(schema)

        def after_the_plan_changed(message):
            plain.wf("task", "plan", "--id", task["id"], "--plan", "-", stdin=plan("**"))
            chat.person = lambda _: types_the_code(message)
            return types_the_code(message)

        chat.person = after_the_plan_changed
        assert "invalid_code" in await chat.refused("gate", id=task["id"])
        chat.person = lambda _: ElicitResult(
            action="accept", content={"code": plain.code(other), "reason": "Too wide"}
        )
        assert "Too wide" in (await chat("gate", id=other["id"]))["next"]["why"]


async def test_no_route_sets_a_status_or_runs_a_command_before_the_gate(plain):
    witnessed(plain, quick=True)
    wanted = plan({"paths": ["src"], "checks": ["touch ran"]})
    task = plain.wf("task", "new", "--plan", "-", stdin=wanted)["id"]
    before = plain.rev(STATE)
    plain.refused("task", "plan", "--plan", "-", stdin={**wanted, "status": "authorized"}, status=2)
    async with chatting(plain, forms=False) as chat:
        assert "status: is not a known field" in await chat.refused(
            "plan", plan={**wanted, "status": "authorized"}
        )
        await chat.refused("plan", id=task, plan=plan({"paths": ["src"], "status": "completed"}))
        for action in ("start", "complete"):
            await chat.refused("step", action=action, id=task, status="in_progress")
        for action in ("merge", "takeover", "unblock", "reopen", "accept"):
            await chat.refused("task", action=action, id=task, reason="Now")
        await chat.refused("review", verdict="APPROVED", id=task)
        assert "needs a reason" in await chat.refused("task", action="cancel")
        assert f"approve {plain.code()}" in json.loads(await chat.refused("gate"))["gate"]
    assert plain.rev(STATE) == before and not (plain.path / "ran").exists()

    plain.write(
        {
            "../tasks.md": (
                "# Done already\n\nStatus: merged\n\n"
                "- [x] T001 First\n- [ ] T002 Change src/app.py\n"
            )
        }
    )
    for imported in plain.wf("import", "../tasks.md")["tasks"]:
        assert plain.show(imported)["authorizations"] == []
        plain.refused("step", "start", "--id", imported)


async def test_findings_are_answered_through_mcp(project):
    project.completed()
    finding = {"severity": "major", "summary": "The limit is too low", "evidence": "src/limit.py"}
    contract = {
        "status": "NEEDS_REVISION",
        "report": "One fault",
        "score": 5,
        "findings": [finding],
    }
    project.wf("review", "submit", "--file", "-", stdin=contract)
    asked = project.follow(lambda answer: {"src/limit.py": "LIMIT = 2\n"}, until=("respond",))[-1]
    async with chatting(project) as chat:
        assert "invalid_decision" in await chat.refused("respond", decisions=[{"finding": 1}])
        decision = {
            "finding": asked["findings"][0]["id"],
            "decision": "REJECTED",
            "reason": "One is what was asked",
        }
        assert (await chat("respond", decisions=[decision]))["next"]["action"] != "respond"


async def test_an_unknown_argument_is_an_error_and_nothing_is_done(project):
    task = project.authorized()
    async with chatting(project, "legacy") as chat:
        assert "no argument task_id" in await chat.refused(
            "task", action="cancel", reason="No", task_id="TASK-NOPE"
        )
    assert project.show(task)["status"] == "authorized"


async def test_a_long_check_sends_progress_and_a_caution_can_be_explained(project):
    project.started({"paths": ["src"], "checks": ["until test -f ../go; do sleep .05; done"]})
    project.commit({"src/a.py": "1\n"})
    told = []

    async def on_progress(progress, total, message):
        told.append(message)
        project.path.with_name("go").touch()

    async with chatting(project) as chat:
        arguments = {"action": "complete"}
        done = await chat.client.call_tool("step", arguments, 60, progress_callback=on_progress)
        [caution] = done.structured_content["cautions"]
        answer = await chat("task", action="explain", caution=caution["kind"], reason="A constant")
    assert told[0].startswith("running for ")
    assert project.show(answer["id"])["cautions"][0]["claim"] == "A constant"


async def test_a_cancelled_call_ends_its_check_and_can_be_made_again(project):
    check = "test -f ../pid || { echo $$ >../new; mv ../new ../pid; sleep 600; }"
    task = project.started({"paths": ["src"], "checks": [check]})
    project.commit({"src/a.py": "1\n"})
    pid = project.path.with_name("pid")
    async with chatting(project, "legacy") as chat:
        call = asyncio.create_task(chat("step", action="complete"))
        await asyncio.to_thread(until, pid.exists)
        call.cancel()
        await asyncio.to_thread(until, lambda: is_gone(int(pid.read_text())))
        assert project.show(task)["status"] == "in_progress"
        await chat("step", action="complete")
        tools = (await chat.client.list_tools()).tools
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["task"]


@pytest.mark.anyio
async def test_under_a_rule_a_fix_takes_one_form_and_three_calls(tmp_path):
    project = light(tmp_path)
    async with chatting(project, "legacy") as chat:
        await chat("plan", plan=plan(["src/**", "tests/**"]), start=True)
        project.commit(FIX)
        await chat("step", action="advance", summary="It subtracted")
        await chat("gate")
        assert (await chat("step", action="advance"))["status"] == "merged"
    [form] = chat.forms
    assert "The agent's summary: It subtracted" in form.message and "+add()" in form.message
