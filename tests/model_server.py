"""An OpenAI-compatible server on 127.0.0.1, whose model prefers the option that the passage holds."""

import json
import math
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(*places, content=None, finish="length", prompt_tokens=30, **message):
    """Each of `places` maps tokens to probabilities, and its first token is the one that was written."""
    tops = [[{"token": token, "logprob": math.log(p)} for token, p in each.items()] for each in places]
    written = "".join(top[0]["token"] for top in tops) if content is None else content
    choice = {
        "message": {"role": "assistant", "content": written, **message},
        "logprobs": {"content": [top[0] | {"top_logprobs": top} for top in tops]} if tops else None,
        "finish_reason": finish,
    }
    return {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens}}


def refusal(status, message, **headers):
    return status, {"error": {"message": message}}, headers


def message_of(body):
    return body["messages"][0]["content"]


def stated(body, **fields):
    passage, _, question = message_of(body).partition("Question:")
    options = re.findall(r"^([A-Z])\. (.*)", question, re.MULTILINE)
    weights = {letter: 8 if option in passage else 1 for letter, option in options}
    ranked = sorted(weights, key=weights.get, reverse=True)
    return completion({letter: weights[letter] / sum(weights.values()) for letter in ranked}, **fields)


class ModelServer(ThreadingHTTPServer):
    """`reply` takes a request's body. It returns a completion, a `refusal`, or None to hang up."""

    request_queue_size = 64

    def __init__(self, reply=stated):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.models, self.bodies, self.headers = reply, [{"id": "tiny"}], [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *unused):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        models = self.server.models
        self._send({"data": models} if isinstance(models, list) else models)

    def do_POST(self):
        self.server.bodies.append(body := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self._send(self.server.reply(body))

    def _send(self, reply):
        self.server.headers.append({name.lower(): each for name, each in self.headers.items()})
        if reply is None:
            self.close_connection = True
            return
        status, content, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, each in (
                {"Content-Type": "application/json", "Content-Length": len(data)} | headers
            ).items():
                self.send_header(name.replace("_", "-"), each)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *unused):
        pass
