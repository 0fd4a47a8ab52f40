"""The layouts that word a question for an instruction-tuned model."""

import re
from datetime import datetime
from functools import partial
from string import ascii_uppercase
from typing import Any

from allennlp.common.checks import ConfigurationError

from dcmn_plugin.backbones.rows import Row
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.encoding.layouts.layout import FittedQuestion, Layout, Placement
from dcmn_plugin.encoding.layouts.tokens import QuestionTokens, TextTokenizer

_SPEAKER = re.compile(r"(?<![\w.])([A-Z]) ?[:\uff1a](?![\d\\/])|(?<=\n)([A-Z])\.(?=\s)")
SPEAKER_WORDING = "Speaker {} says"
_STAND_IN = "Question: Which of these is true? Options: A: It is. B: They do. C: He was. D: None. Answer:"
# Too common to tie a place in the passage to a question.
_COMMON = (
    ". , : ; - ! ? ( ) \" 's \u2019s a A the The an and or but not so of to in In on at by for from with as "
    "about up out is are was be been has have do can will I you your it It we We our they their his my "
    "this This that which who what when all one some more other also like"
)


@Layout.register("prompt")
class PromptLayout(Layout):
    """One row for each question, worded as instruction-tuned encoders were trained to read it.

    Every token sees every other. An option's summary token is its letter. In the first `shared_layers`
    the passage does not see the question, so those layers read it once for all its questions.
    With `reread` it sees a made-up question instead, and its words that a question repeats are read again.
    """

    def __init__(
        self,
        tokenizer: TextTokenizer,
        max_length: int,
        instruction: str = "Read the article and select the best answer. Article:",
        empty_question: str = "What happens next?",
        shared_layers: int = 0,
        reread: bool = False,
    ) -> None:
        super().__init__(tokenizer, max_length)
        self._rereads = reread and shared_layers > 0
        stand_in, common = tokenizer.ids(_STAND_IN if self._rereads else "", _COMMON)
        self._stand_in, self._common = stand_in + tokenizer.closing[:1], set(common)
        self.backbone_settings = {"shared_layers": shared_layers, "stand_in": self._stand_in}
        self._empty_question = empty_question
        opening, self._before_question, self._before_options, closing = tokenizer.ids(
            instruction, "Question:", "Options:", "Answer:"
        )
        self._opening = tokenizer.opening + opening
        self._closing = closing + tokenizer.closing[:1]
        self._letters = tokenizer.ids(*(f"{letter}:" for letter in ascii_uppercase))

    def check(self, passage: Passage) -> None:
        most = max((len(question.options) for question in passage.questions), default=0)
        if most > len(self._letters):
            raise InputError(
                f"the prompt layout letters at most {len(self._letters)} options, not {most}; "
                "a model with the per_passage or per_option layout takes more",
                passage.source,
            )

    def wording(self, question: Question) -> str:
        return question.text if question.text.strip() else self._empty_question

    def option_wording(self, option: str) -> str:
        """A speaker's letter, as in `A: Hello. B: Hi.`, would pass for an option's."""
        return _SPEAKER.sub(lambda match: SPEAKER_WORDING.format(match[1] or match[2]), option)

    def overhead(self, tokens: QuestionTokens) -> int:
        frame = [self._opening, self._before_question, self._before_options, self._closing]
        letters = self._letters[: len(tokens.options)]
        own = sum(map(len, [*frame, *letters, tokens.question, *tokens.options]))
        return max(own, len(self._opening) + len(self._stand_in))

    def place(self, passage: list[int], questions: list[FittedQuestion]) -> list[list[Placement]]:
        return [self._prompt(passage[: fit.passage_length], fit.tokens) for fit in questions]

    def _prompt(self, passage_ids: list[int], tokens: QuestionTokens) -> list[Placement]:
        row = Row()
        row.add(self._opening)
        passage = row.add(passage_ids)
        row.shared = len(row)
        row.add(self._before_question)
        question = row.add(tokens.question)
        row.add(self._before_options)
        placements: list[Placement] = []
        for letter_ids, option_ids in zip(self._letters, tokens.options, strict=False):
            letter = row.add(letter_ids)
            placements.append(
                Placement(row, passage, question, row.add(option_ids), letter.start, len(placements))
            )
        row.add(self._closing)
        if self._rereads:
            repeated = set(tokens.question).union(*tokens.options) - self._common
            row.echoes = [at for at in passage if row.token_ids[at] in repeated]
        return placements


_MESSAGE, _REPLY = "DCMN_MESSAGE", "DCMN_REPLY"
# A template may print the date, and an answer must not change with it. This hides transformers' clock.
_DAY = datetime(2025, 1, 1)
_CODES = "".join(f"|replace('%{code}', '{_DAY.strftime('%' + code)}')" for code in "aAbBdHIjmMpSyY")
_STOPPED_CLOCK = "{% macro strftime_now(form) %}{{ form|replace('%-', '%')" + _CODES + " }}{% endmacro %}"
_OPEN_THOUGHT = re.compile(r"([<\[])((?:\w+:)?think\w*[>\]])\s*$", re.IGNORECASE)


class ChatLayout(PromptLayout):
    """The prompt as a user's message in the model's own chat template, with the reply begun for it."""

    def __init__(self, tokenizer: TextTokenizer, max_length: int, instruction: str) -> None:
        super().__init__(tokenizer, max_length)
        before, after = _around_the_message(tokenizer.pretrained)

        def starting(text: str) -> list[int]:
            return tokenizer.pretrained(text, add_special_tokens=False)["input_ids"]

        def following(text: str) -> list[int]:
            """SentencePiece puts a space before whatever comes first, so a digit takes that place."""
            return starting(f"1{text}")[len(starting("1")) :]

        self._opening = starting(before + instruction)
        self._before_question, self._before_options = following("\n\nQuestion:"), []
        self._letters = [following(f"\n{letter}.") for letter in ascii_uppercase]
        self._closing = following(f"{after}Answer:")


def _around_the_message(tokenizer: Any) -> tuple[str, str]:
    """The template's text before a user's message, and from there to a reply that comes with no thinking."""
    render = partial(
        tokenizer.apply_chat_template,
        tokenize=False,
        enable_thinking=False,
        date_string=_DAY.strftime("%d %b %Y"),
        chat_template=_STOPPED_CLOCK + tokenizer.get_chat_template(),
    )
    asked = [{"role": "user", "content": _MESSAGE}]
    before, found, after = render(asked, add_generation_prompt=True).partition(_MESSAGE)
    if not found:
        raise ConfigurationError("this model's chat template leaves the user's message out")
    # Some put more before a reply than they prompt with, as gpt-oss names the channel for a final answer.
    replied = render([*asked, {"role": "assistant", "content": _REPLY}]).partition(_MESSAGE)[2]
    lead, found, _ = replied.partition(_REPLY)
    after = lead if found and lead.startswith(after) else after
    return before, _OPEN_THOUGHT.sub(r"\1\2\n\n\1/\2\n\n", after)
