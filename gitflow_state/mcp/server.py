"""The tools.

Their names, descriptions and schemas cost every chat tokens, so they are few and short.

None contacts a remote. The only commands that they start are those of an authorized Plan, the
policy's, and the reviewer that Git's configuration names.
"""

import asyncio
import itertools
import json
import threading
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, cast

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context as Request
from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations
from pydantic import BaseModel, Field

from gitflow_state import __version__
from gitflow_state.actions import gates, merge, queries, refresh, review, steps, tasks
from gitflow_state.actions.advance import advance
from gitflow_state.actions.context import Context
from gitflow_state.actions.revert import revert
from gitflow_state.errors import BadInput, Refusal, WorkflowError, from_os_error
from gitflow_state.formats.inputs import MOST_BYTES
from gitflow_state.hosts import presence
from gitflow_state.model.review import Verdict
from gitflow_state.state.agenda_types import Answer
from gitflow_state.values import Json, listed
from gitflow_state.views.answers import answer_text, gate_text
from gitflow_state.workspace import processes, progress

_INSTRUCTIONS = (
    "Every change here belongs to a Step of an authorized Plan. Call `plan`, edit and commit with"
    " your own tools, then call `step` advance, and do what its `next` says. Only the user answers"
    " a gate."
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WRITES = ToolAnnotations(destructive_hint=False, open_world_hint=False)
_UNDOES = ToolAnnotations(destructive_hint=True, open_world_hint=False)

Id = Annotated[str, Field(description="An id, or its unique end. Default: this branch's Task.")]
Revision = Annotated[int, Field(description="Refuse unless the record is at this revision.", ge=0)]
Words = Annotated[str, Field(max_length=10_000)]
Action = Callable[[Context], Mapping[str, object]]


class TypedAnswer(BaseModel):
    # Clients have accepted forms by themselves, so the code has no default and no list of choices.
    code: str = Field(title="Code", description="Type the gate's code to answer it.")
    reason: str = Field(
        default="", title="To reject, say why", description="Leave it empty to approve."
    )


class Server:
    """The tools.

    Each call opens the repository afresh, so calls can overlap and read nothing stale.
    """

    def __init__(self, repo: str | None, actor: str | None) -> None:
        self._repo, self._actor = repo, actor

    def attempt(self, action: Action, revision: int = 0) -> Json:
        try:
            with Context(self._repo, self._actor, revision or None, via="agent") as ctx:
                return dict(action(ctx))
        except OSError as error:
            return from_os_error(error).as_json()
        except WorkflowError as error:
            return error.as_json()
        except KeyboardInterrupt:
            return Refusal("interrupted", "the call was cancelled", hint="call `next`").as_json()

    def call(self, action: Action, revision: int = 0) -> CallToolResult:
        return _result(self.attempt(action, revision))

    def next(self, id: Id = "") -> CallToolResult:
        """The one thing to do now.

        `action` approve: call `gate`. work: edit within step.paths, commit, then `step` advance,
        which also does most others. A `command` without a tool here is for the shell.
        """
        return self.call(lambda ctx: queries.next_action(ctx, id or None))

    def show(self, id: Id = "") -> CallToolResult:
        """A Task or any other record, whole."""
        return self.call(lambda ctx: queries.show(ctx, id or None))

    def plan(
        self,
        plan: dict[str, Any],
        id: Annotated[
            str, Field(description="The Task to plan or amend. Default: a new one.")
        ] = "",
        start: bool = False,
        reason: Words = "",
        expectedRevision: Revision = 0,
    ) -> CallToolResult:
        """Create a Task from a Plan, or replace a Task's Plan.

        A gate opens, unless a standing rule covers it. `start` starts a new Task once authorized.
        `reason` is for a change. A Plan is {title, objective?, acceptance?: [text or {text, test}],
        forbidden?: [glob], verify?: [command], knowledgeTargets?: [path], steps: [{title, paths:
        [glob], checks?: [command]}]}.
        """

        def act(ctx: Context) -> Json:
            if len(json.dumps(plan)) > MOST_BYTES:
                raise BadInput(
                    "input_too_large",
                    f"the Plan is larger than {MOST_BYTES >> 10} KiB",
                    hint="split it",
                )
            if id:
                return tasks.plan(ctx, plan, id, reason or None)
            return tasks.new(ctx, plan, start=start)

        return self.call(act, expectedRevision)

    def step(
        self,
        action: Literal["advance", "start", "complete", "pause"],
        id: Id = "",
        step: str = "",
        summary: Words = "",
        expectedRevision: Revision = 0,
    ) -> CallToolResult:
        """`advance` does all that needs no input: checks, review, the next Step, the merge.

        Commit first. `summary` tells the user what you did. The others act on the Step that is due.
        """
        actions: dict[str, Callable[[Context], Json]] = {
            "start": lambda ctx: steps.start(ctx, id or None, [step] if step else []),
            "advance": lambda ctx: advance(ctx, id or None, summary or None),
            "complete": lambda ctx: steps.complete(
                ctx, id or None, step or None, summary=summary or None
            ),
            "pause": lambda ctx: steps.pause(ctx, id or None),
        }
        return self.call(actions[action], expectedRevision)

    def review(
        self, verdict: Verdict, summary: Words = "", id: Id = "", expectedRevision: Revision = 0
    ) -> CallToolResult:
        """Record a separate reviewer's verdict on a finished Task.

        Only if advance has no reviewer to run, and never for your own work.
        """
        return self.call(
            lambda ctx: review.submit(ctx, verdict, summary, id or None), expectedRevision
        )

    def respond(
        self, decisions: list[dict[str, Any]], id: Id = "", expectedRevision: Revision = 0
    ) -> CallToolResult:
        """Decide on a review's findings.

        Each decision is {finding, decision: ACCEPTED, REJECTED or INLINE FIX, reason, files?:
        [path]}.
        """
        return self.call(
            lambda ctx: review.respond(ctx, list(decisions), id or None), expectedRevision
        )

    def task(
        self,
        action: Literal[
            "merge",
            "refresh",
            "takeover",
            "block",
            "unblock",
            "reopen",
            "cancel",
            "explain",
            "revert",
        ],
        id: Id = "",
        reason: Words = "",
        caution: str = "",
        expectedRevision: Revision = 0,
    ) -> CallToolResult:
        """Move a Task on as `next` says.

        block, reopen and cancel need `reason`; for unblock it is the user's answer. explain gives
        one for the kind of `caution`.
        """

        def act(ctx: Context) -> Json:
            plain = {"merge": merge.merge, "refresh": refresh.refresh, "takeover": steps.take_over}
            if action in plain:
                return plain[action](ctx, id or None)
            if action == "unblock":
                return tasks.unblock(ctx, reason.strip() or None, id or None)
            if action == "revert":
                return revert(ctx, id or None, reason.strip() or None)
            if not reason.strip():
                raise BadInput(
                    "usage", f"{action} needs a reason", hint="give a few words as `reason`"
                )
            if action == "explain":
                return tasks.explain(ctx, caution, reason, id or None)
            explained = {"block": tasks.block, "reopen": tasks.reopen, "cancel": tasks.cancel}
            return explained[action](ctx, reason.strip(), id or None)

        return self.call(act, expectedRevision)


def _result(answer: Json) -> CallToolResult:
    text = TextContent(type="text", text=json.dumps(answer))
    return CallToolResult(content=[text], structured_content=answer, is_error="error" in answer)


def _open_gate(ctx: Context, record_id: str, can_ask: bool) -> "Answer":
    answer = queries.next_action(ctx, record_id or None)
    if not (gate := answer.get("requiredHumanGate")):
        raise Refusal(
            "no_gate", "no gate is waiting here", hint="do what `next` says", extra={"next": answer}
        )
    if gates.needs_signature(ctx, gate["confirmationCode"]):
        raise _left_open("gate_needs_person", "this gate needs a signature, at a terminal", answer)
    if not can_ask:
        raise _left_open("gate_needs_person", "this client cannot show the user a form", answer)
    return answer


def _left_open(code: str, message: str, answer: "Answer") -> Refusal:
    hint = "show the user `gate` whole, and end the turn"
    return Refusal(code, message, hint=hint, extra={"gate": answer_text(answer)})


def _decide(ctx: Context, shown: "Answer", reply: ElicitationResult[TypedAnswer]) -> Json:
    """Record the user's answer. The typed code must name the very gate that the form showed."""
    if isinstance(reply, AcceptedElicitation):
        typed = reply.data
    else:
        typed = TypedAnswer(code="")
    code = shown["requiredHumanGate"]["confirmationCode"]
    if (
        not typed.code.strip()
        or gates.find(ctx.state(), typed.code)["requiredHumanGate"]["confirmationCode"] != code
    ):
        raise _left_open(
            "not_approved", "the user did not type this gate's code, so it stays open", shown
        )
    ctx.via = "elicitation"
    if reason := typed.reason.strip():
        return gates.reject(ctx, code, reason[:10_000])
    return gates.approve_witnessed(ctx, code, "elicitation")


def _gate_tool(server: Server) -> Callable[..., CallToolResult]:
    """Build the tool `gate`.

    The SDK fills a `Resolve` parameter itself, never from the agent's arguments, in either
    protocol's way.
    """

    def find(request: Request[Any, Any], id: str) -> Json:
        forms = None
        if request.client_capabilities:
            forms = request.client_capabilities.elicitation
        can_ask = forms is not None and (forms.form is not None or forms.url is None)
        return server.attempt(lambda ctx: _open_gate(ctx, id, can_ask))

    def ask(shown: Annotated[Json, Resolve(find)]) -> Elicit[TypedAnswer] | None:
        if "error" in shown:
            return None
        code = shown["requiredHumanGate"]["confirmationCode"]
        return Elicit(f"{gate_text(cast('Answer', shown))}\n  Code: {code}\n", TypedAnswer)

    def gate(
        shown: Annotated[Json, Resolve(find)],
        reply: Annotated[ElicitationResult[TypedAnswer], Resolve(ask)],
        id: Id = "",
    ) -> CallToolResult:
        """Put the open gate to the user, in a form where they type its code.

        If it stays open, end the turn.
        """
        if "error" in shown:
            return _result(shown)
        return server.call(lambda ctx: _decide(ctx, cast("Answer", shown), reply))

    return gate


def _notifications(request: Request[Any, Any]) -> progress.Display:
    """Tell a client that asked for progress which check is running. A tool runs in a thread."""
    loop, beats = asyncio.get_running_loop(), itertools.count(1)

    def say(line: str) -> None:
        asyncio.run_coroutine_threadsafe(request.report_progress(next(beats), None, line), loop)

    return progress.heartbeat(say)


class _Strict(MCPServer[Any]):
    """Refuses an unknown argument.

    The SDK would drop it, and a misspelt `id` would act on the default Task.
    """

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Request[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := arguments.keys() - known):
                message = f"`{name}` has no argument {listed(sorted(unknown))}"
                return _result(
                    BadInput("usage", message, hint=f"it takes {listed(known)}").as_json()
                )
        if context:
            progress.show_with(_notifications(context))
            if client := context.session.client_params:
                presence.note_client(client.client_info.name)
        processes.stop_on(cancelled := threading.Event())
        try:
            # Unshielded, a cancellation would wait for the tool's thread.
            return await asyncio.shield(super().call_tool(name, arguments, context))
        finally:
            cancelled.set()


def build(repo: str | None, actor: str | None) -> MCPServer[Any]:
    server = Server(repo, actor)
    app = _Strict(
        "git-workflow", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    tools: dict[Callable[..., CallToolResult], ToolAnnotations] = {
        server.next: _READS,
        server.show: _READS,
        server.plan: _WRITES,
        server.step: _WRITES,
        server.review: _WRITES,
        server.respond: _WRITES,
        server.task: _UNDOES,
        _gate_tool(server): _WRITES,
    }
    for tool, annotations in tools.items():
        about = " ".join(str(tool.__doc__).split())
        app.add_tool(tool, description=about, annotations=annotations)
    return app
