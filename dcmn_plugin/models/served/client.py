"""Talks to one server, and learns from its refusals which settings it takes."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError

from dcmn_plugin.models.scored import TooLong
from dcmn_plugin.models.served.address import KEY_VARIABLE, NamedByUser, key_for

Json = dict[str, Any]

RETRIES = 5  # the pauses double from half a second, unless the server names its own
# Ollama and OpenAI stop a model's thinking by the first, vLLM and llama.cpp by the second.
_OPTIONAL = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
# The most that vLLM, Ollama and OpenAI give by default, and the most for some of OpenAI's models.
_TOP_LOGPROBS, _FEWER = 20, 5
_TOO_LONG = re.compile(r"context.(length|size|window)|maximum model length|too (long|large)|too many tokens")
NO_LOGPROBS = "gives no log-probabilities for this model, and the options' probabilities come from those"


class ServerError(ConfigurationError):
    """`status` is HTTP's, if the server answered with an error. `said` is its own message."""

    def __init__(self, message: str, status: int = 0, said: str = "") -> None:
        super().__init__(message)
        self.status, self.said = status, said


class Client:
    def __init__(self, url: str, timeout: float) -> None:
        import openai  # it takes a while, and few runs need it

        self.url, self._key = url, key_for(url)
        # A proxy would see plain HTTP's key and questions, and a redirect would take them elsewhere.
        connections = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=url.lower().startswith("https:"),
            event_hooks={"request": [self._set_headers]},
        )
        self._openai = openai.OpenAI(
            base_url=str(url),
            api_key="unused",
            timeout=openai.Timeout(timeout, connect=10),
            max_retries=RETRIES,
            http_client=connections,
        )
        self._settings: Json = {"top_logprobs": _TOP_LOGPROBS, "max_tokens": 1, "temperature": 1} | _OPTIONAL

    def _set_headers(self, request: Any) -> None:
        """`openai` makes headers of OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and others. None is kept."""
        request.headers.clear()
        request.headers.update({"Host": request.url.netloc.decode(), "User-Agent": "dcmn-plugin"})
        if request.content:
            request.headers["Content-Type"] = "application/json"
            request.headers["Content-Length"] = str(len(request.content))
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def models(self) -> list[Json]:
        # It is the first request, so a mistyped address should not take long to fail.
        options: Any = {"max_retries": 2, "timeout": 30}
        listed = self._call(lambda: self._openai.get("models", cast_to=object, options=options)).get("data")
        return [each for each in listed or [] if isinstance(each, dict) and "id" in each]

    def complete(self, model: str, message: str, tokens: int) -> Json:
        """The reply, with the likeliest tokens at each of its places."""
        settings: Json | None = self._settings
        # Some servers scale the probabilities by the temperature. A longer reply must not be left to chance.
        own = {"max_tokens": tokens, "max_completion_tokens": tokens, "temperature": int(tokens == 1)}
        asked = {"model": model, "messages": [{"role": "user", "content": message}], "logprobs": True}
        while settings is not None:
            try:
                reply = self._post(asked | {name: own.get(name, each) for name, each in settings.items()})
            except ServerError as error:
                if error.status == 413 or (error.status != 429 and _TOO_LONG.search(error.said.lower())):
                    raise TooLong(error.said) from None
                refusal = error
                settings = _after_refusal(settings, error.said) if error.status in (400, 422) else None
            else:
                self._settings = settings
                return reply
        raise self.error(f"{NO_LOGPROBS}: {refusal.said}") if "logprobs" in refusal.said else refusal

    def error(self, cause: str, status: int = 0, said: str = "") -> ServerError:
        return ServerError(f"{self.url} {self._printable(cause)}", status, said)

    def _post(self, body: Json) -> Json:
        return self._call(lambda: self._openai.post("chat/completions", cast_to=object, body=body))

    def _call(self, request: Callable[[], Any]) -> Json:
        import openai

        try:
            reply = _stoppable(request)
        except openai.APIStatusError as error:
            body, status = error.body, error.status_code
            said = self._printable(str(body.get("message", body) if isinstance(body, dict) else body or ""))
            raise self.error(f"{self._meaning(status)} (HTTP {status}): {said}", status, said) from None
        except openai.APITimeoutError:
            raise self.error("did not answer in time; is it running, and not overloaded?") from None
        except openai.APIConnectionError as error:
            raise self.error(f"cannot be reached; is it running? {error.__cause__ or ''}") from None
        except ValueError:  # it is not the JSON that it claims to be
            reply = None
        if not isinstance(reply, dict):
            raise self.error("does not answer as an OpenAI-compatible server does")
        return reply

    def _meaning(self, status: int) -> str:
        if status in (401, 403):
            if not isinstance(self.url, NamedByUser):
                return f"needs a key; {KEY_VARIABLE} is sent only if the model is CONFIG.jsonnet@URL"
            return f"refused the key in {KEY_VARIABLE}" if self._key else f"needs a key; set {KEY_VARIABLE}"
        if status == 429:
            return "is still over its rate limit; try later, or with fewer questions at once"
        return "redirects, which is not followed; name the new address" if status < 400 else "failed"

    def _printable(self, text: str) -> str:
        """One line. A server may quote the key that it was sent."""
        text = text.replace(self._key, "[key]") if self._key else text
        return "".join(filter(str.isprintable, " ".join(text.split())))[:500]


def _after_refusal(settings: Json, said: str) -> Json | None:
    """What to try next, or None if nothing is left."""
    if "max_completion_tokens" in said and "max_tokens" in settings:
        return _without(settings, "max_tokens") | {"max_completion_tokens": 1}
    if named := [name for name in (*_OPTIONAL, "temperature") if name in said and name in settings]:
        return _without(settings, *named)
    if "logprobs" in said:
        caps = [cap for cap in map(int, re.findall(r"\b\d{1,2}\b", said)) if cap] + [_FEWER]
        if cap := next((each for each in caps if 1 < each < settings["top_logprobs"]), None):
            return settings | {"top_logprobs": cap}
    return _without(settings, *_OPTIONAL) if settings.keys() & _OPTIONAL else None


def _without(settings: Json, *names: str) -> Json:
    return {name: each for name, each in settings.items() if name not in names}


def _stoppable(request: Callable[[], Any]) -> Any:
    """Ctrl-C and the web server stop a model at its next layer, so a wait keeps passing through one."""
    result: Future[Any] = Future()

    def run() -> None:
        try:
            result.set_result(request())
        except Exception as error:
            result.set_exception(error)

    (layer := torch.nn.Identity())(None)
    threading.Thread(target=run, daemon=True).start()
    while not wait([result], timeout=0.2).done:
        layer(None)
    return result.result()
