"""A model on 127.0.0.1 that answers with the next planned tool calls, then with plain text, on four hosts' wires."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "All finished here."
SIDE_REPLY = "Side reply."
# A request with this in it is a sub-agent's, and is held for a while so that the sub-agent stays at work.
SLOW_TASK = "take your time"
_SLOW_SECONDS = 3
INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._lock = threading.Lock()
        self._calls_made = 0
        self.script("", [])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, prompt, steps):
        """Each step is a list of `(tool, arguments)`, sent as one burst."""
        self._prompt, self._steps, self.requests = prompt, list(steps), []

    def next_turn(self, body):
        """Hosts also ask for titles and summaries. Only a request with the prompt and tools spends a step."""
        text = json.dumps(body, ensure_ascii=False)
        if self._prompt not in text or not body.get("tools"):
            time.sleep(_SLOW_SECONDS if SLOW_TASK in text else 0)
            return SIDE_REPLY, []
        with self._lock:
            self.requests.append(text)
            calls = self._steps.pop(0) if self._steps else []
            first, self._calls_made = self._calls_made, self._calls_made + len(calls)
        return "" if calls else REPLY, [(f"call_{first + index}", *call) for index, call in enumerate(calls)]

    def handle_error(self, request, client_address):
        pass  # A host that exits drops its side requests.


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = next((wire for ending, wire in _WIRES.items() if self.path.partition("?")[0].endswith(ending)), None)
        if wire is None:
            self._send("application/json", json.dumps({"input_tokens": INPUT_TOKENS, "totalTokens": INPUT_TOKENS}))
        elif body.get("stream") or "stream" in self.path:
            events = wire(*self.server.next_turn(body))
            self._send("text/event-stream", "".join(map(_server_sent, events)))
        else:
            self.send_error(400, "only streaming is scripted")

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


def _anthropic(text, calls):
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {"id": f"msg_{time.time_ns()}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    blocks = [
        (
            {"type": "tool_use", "id": call, "name": tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
        for call, tool, arguments in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})]
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _chat_completions(text, calls):
    chunk = {"id": f"chat_{time.time_ns()}", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    tool_calls = [
        {"index": index, "id": call, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        for index, (call, tool, arguments) in enumerate(calls)
    ]
    delta = {"role": "assistant", **({"tool_calls": tool_calls} if calls else {"content": text})}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    yield chunk | {"choices": [{"index": 0, "delta": delta}]}
    yield chunk | {
        "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": usage | {"total_tokens": INPUT_TOKENS + OUTPUT_TOKENS},
    }
    yield "[DONE]"


def _gemini(text, calls):
    parts = [{"functionCall": {"name": tool, "args": arguments}} for _, tool, arguments in calls] or [{"text": text}]
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage | {"totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS},
    }


def _responses(text, calls):
    response = {"id": f"resp_{time.time_ns()}"}
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    yield {"type": "response.created", "response": response}
    for item in [_response_call(*call) for call in calls] or [message]:
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _response_call(call, tool, arguments):
    if isinstance(arguments, str):
        return {"type": "custom_tool_call", "call_id": call, "name": tool, "input": arguments}
    namespace, _, name = tool.rpartition(".")
    item = {"type": "function_call", "call_id": call, "name": name, "arguments": json.dumps(arguments)}
    return item | ({"namespace": namespace} if namespace else {})


_WIRES = {
    "/v1/messages": _anthropic,
    "/chat/completions": _chat_completions,
    ":streamGenerateContent": _gemini,
    "/responses": _responses,
}
