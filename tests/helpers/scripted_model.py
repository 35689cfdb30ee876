"""Runs an agent host against a model that follows a script:
`scripted_model.py CALLS LOG COMMAND...`.

The model listens on loopback, in the network namespace that the caller made. It answers each
request with the next move in the JSON file CALLS, then with "Done". A move is a tool call, a text,
or the status of an HTTP error, which then answers every request. LOG gets the address and the body
of the last request, which holds all that the host told it.

CALLS may instead have a list of moves for each worker of a run. Then LOG.WORKER gets its requests.
"""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8700
SUMMARY = "<state_snapshot>So far</state_snapshot>"  # when Gemini CLI compacts a chat
# The tokens of each answer. No sum of some of them is that of others.
FRESH, WRITTEN_TO_CACHE, CACHED, SAID, THOUGHT = 100, 20, 3000, 7, 50


def words(move):
    return move if isinstance(move, str) else "Done"


def tool(move):
    return move if isinstance(move, list) else None


def anthropic(call, number):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": words(call)}
    if call := tool(call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {
        "input_tokens": FRESH,
        "cache_creation_input_tokens": WRITTEN_TO_CACHE,
        "cache_read_input_tokens": CACHED,
        "output_tokens": SAID + THOUGHT,
    }
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [],
    }
    return [
        {"type": "message_start", "message": {**message, "usage": {**usage, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def openai(call, number):
    item = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": words(call)}],
    }
    if call := tool(call):
        item = {"call_id": f"call_{number}", "name": call[0]}
        if len(call) == 3:
            item["namespace"] = call[2]
        if isinstance(call[1], str):
            item |= {"type": "custom_tool_call", "input": call[1]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call[1])}
    usage = {
        "input_tokens": FRESH + WRITTEN_TO_CACHE + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED, "cache_write_tokens": WRITTEN_TO_CACHE},
        "output_tokens": SAID + THOUGHT,
        "output_tokens_details": {"reasoning_tokens": THOUGHT},
        "total_tokens": FRESH + WRITTEN_TO_CACHE + CACHED + SAID + THOUGHT,
    }
    response = {"id": f"resp_{number}", "output": [item], "usage": usage}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def google(call, number):
    part = (
        {"functionCall": {"name": call[0], "args": call[1]}}
        if tool(call)
        else {"text": words(call)}
    )
    usage = {
        "promptTokenCount": FRESH + WRITTEN_TO_CACHE + CACHED,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": SAID,
        "thoughtsTokenCount": THOUGHT,
        "totalTokenCount": FRESH + WRITTEN_TO_CACHE + CACHED + SAID + THOUGHT,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def next_move(calls, request):
    """Return the move that is due, a number for it, and the end of its log's name."""
    if isinstance(calls, list):
        return calls.pop(0) if calls else None, len(calls), ""
    worker = re.search(rb'\\"worker\\": \\"([\w-]+)', request)[1].decode()
    made = len(re.findall(rb'"(tool_result|function_call_output|functionResponse)"', request))
    return [*calls[worker], None][min(made, len(calls[worker]))], made, f".{worker}"


def serve(calls, log):
    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"]))
            path = self.path.partition("?")[0]
            dialects = {
                "/messages": anthropic,
                "/responses": openai,
                ":streamGenerateContent": google,
            }
            speak = next((dialect for end, dialect in dialects.items() if path.endswith(end)), None)
            if path.endswith(":generateContent") and b"<state_snapshot>" in request:
                return self.reply(200, google(SUMMARY, 0)[0])
            if speak is None:
                return self.send_error(404)
            if isinstance(calls, list) and calls and isinstance(calls[0], int):
                error = {"code": calls[0], "message": "The model says no"}
                return self.reply(calls[0], {"error": error})
            call, number = None, 0
            if json.loads(request).get("tools"):  # not a side request, such as for a title
                call, number, suffix = next_move(calls, request)
                log.with_suffix(suffix).write_bytes(f"{path}\n".encode() + request)
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in speak(call, number):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def reply(self, status, answer):
            body = json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Should-Retry", "false")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    threading.Thread(
        target=ThreadingHTTPServer(("127.0.0.1", PORT), Model).serve_forever, daemon=True
    ).start()


if __name__ == "__main__":
    serve(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))
    sys.exit(subprocess.run(sys.argv[3:]).returncode)
