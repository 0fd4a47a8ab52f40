"""Asks a served model for the letter of the best option."""

import re
from string import ascii_uppercase
from typing import Any

from allennlp.common.checks import ConfigurationError

from dcmn_plugin.data.found import listed
from dcmn_plugin.models.scored import Logits, Prompt, Scorer, TooLong, Unanswered
from dcmn_plugin.models.served.client import NO_LOGPROBS, Client, Json, ServerError
from dcmn_plugin.models.served.reply import Reply

INSTRUCTION = "Answer with the letter of the best option, and nothing else."
# Enough for "The correct answer is **B**."
_SHORT_REPLY = 16
_NO_LETTER = "The model did not answer with a letter, so these probabilities say little."
# The first character of what a server would take for a control token, such as the end of the user's turn.
_CONTROL = re.compile(
    r"<(?=[|\uff5c]|\w+\|>|/?(s|bos|eos|pad|unk|think|\w+_\w+)>)|\[(?=/?(INST|THINK|[A-Z]+_[A-Z_]+)\])"
)


@Scorer.register("served")
class ServedScorer(Scorer):
    """training_configs/ready/served.jsonnet explains the arguments."""

    follows_prompts, most_options = True, len(ascii_uppercase)

    def __init__(
        self,
        url: Any,  # for `str`, AllenNLP would drop the class that says who named it
        model_name: str | None = None,
        instruction: str = INSTRUCTION,
        at_once: int = 16,
        most_words: int = 6000,
        thinking_tokens: int = 4096,
        timeout: float = 300,
    ) -> None:
        if min(at_once, most_words, thinking_tokens, timeout) <= 0:
            raise ConfigurationError("at_once, most_words, thinking_tokens and timeout must be above 0")
        self.at_once, self.most_words, self.part_words = at_once, most_words, max(1, most_words // 4)
        self._instruction, self._thinking_tokens = instruction, thinking_tokens
        self._client = Client(url, timeout)
        try:
            models = self._client.models()
        except ServerError as error:
            if not (model_name and error.status in (403, 404, 405)):  # not every server lists its models
                raise
            models = []
        if not model_name and len(models) != 1:
            names = f"serves {listed([each['id'] for each in models])}" if models else "lists no model"
            raise self._client.error(f"{names}; name one, as in NAME@{url}")
        self._name: str = model_name or models[0]["id"]
        own = [each for each in models if each["id"] in (self._name, f"{self._name}:latest")]
        # llama.cpp answers to any name.
        self.identity = [self._name, *map(_identity, own or (models if len(models) == 1 else []))]

    def score(self, prompts: list[Prompt]) -> list[Logits]:
        return [self._score(self._message(each), ascii_uppercase[: len(each.options)]) for each in prompts]

    def _message(self, prompt: Prompt) -> str:
        """The passage comes first, so that the server can keep its reading for the next question."""
        passage, question, *options = (
            _CONTROL.sub(r"\g<0> ", each) for each in (prompt.passage, prompt.question, *prompt.options)
        )
        lines = [f"Question: {question.strip() or 'What happens next?'}"]
        # An option's later lines are indented, so that none can pass for another option.
        lines += [
            f"{letter}. " + "\n   ".join(each.splitlines())
            for letter, each in zip(ascii_uppercase, options, strict=False)
        ]
        article = [f"Article: {passage}"] if passage else []
        return "\n\n".join([*article, "\n".join(lines), self._instruction])

    def _score(self, message: str, letters: str) -> Logits:
        first = reply = self._ask(message, 1)
        self._check_read_whole(message, first.prompt_tokens)
        share = first.share(0, letters) if first.places and not first.thinks else 0
        if share > 0.5:
            return first.logits(0, letters)
        if not reply.thinks:
            reply = self._ask(message, _SHORT_REPLY)
        if reply.thinks:
            reply = self._ask(message, self._thinking_tokens)
        if reply.text and not any(reply.places):
            raise self._client.error(NO_LOGPROBS)
        if (place := reply.place_of_answer(letters)) is not None:
            return reply.logits(place, letters)
        if reply.thinks and reply.is_cut:
            raise Unanswered(
                f"{self._name} was still thinking after {self._thinking_tokens:,} tokens; "
                "turn its thinking off in the server, or raise thinking_tokens"
            )
        if not share or reply.thinks:
            raise Unanswered(f"{self._name} names no option's letter, but replies {reply.text[:80]!r}")
        logits = first.logits(0, letters)
        logits.warnings = (_NO_LETTER, *logits.warnings)
        return logits

    def _ask(self, message: str, tokens: int) -> Reply:
        completion = self._client.complete(self._name, message, tokens)
        try:
            return Reply(completion)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise self._client.error(f"gave a reply that is not a chat completion: {completion}") from None

    def _check_read_whole(self, message: str, tokens: int) -> None:
        """Ollama cuts a long prompt to its context, or half of it, and does not say so.

        A count of tokens that is too low, or that round, is a cut if a longer prompt has it too.
        """
        is_suspect = tokens > 250 and (tokens < len(message.split()) or (tokens + 1) % 512 < 10)
        if is_suspect and self._ask(f"{message} One letter.", 1).prompt_tokens == tokens:
            raise TooLong(f"the server reads only {tokens:,} tokens of a prompt")


def _identity(model: Json) -> list[Any]:
    """Only Ollama's `created` is the model's own date. vLLM and llama.cpp give the time of the request."""
    is_ollama = model.get("owned_by") == "library"
    return [model["id"], model.get("root"), model.get("meta"), is_ollama and model.get("created")]
