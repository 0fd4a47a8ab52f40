from string import ascii_uppercase

from allennlp.common.checks import ConfigurationError

from dcmn_plugin.encoding.layouts.prompt import PromptLayout
from dcmn_plugin.encoding.layouts.tokens import TextTokenizer

_MESSAGE = "DCMN_MESSAGE"


class ChatLayout(PromptLayout):
    """The prompt as a user's message in the model's own chat template, with the reply begun for it."""

    def __init__(self, tokenizer: TextTokenizer, max_length: int, instruction: str) -> None:
        super().__init__(tokenizer, max_length)
        # A template may print the date, and an answer must not change with it.
        conversation = tokenizer.pretrained.apply_chat_template(
            [{"role": "user", "content": _MESSAGE}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
            date_string="1 Jan 2025",
        )
        before, found, after = conversation.partition(_MESSAGE)
        if not found:
            raise ConfigurationError("this model's chat template leaves the user's message out")

        def with_special_tokens(text: str) -> list[int]:
            return tokenizer.pretrained(text, add_special_tokens=False)["input_ids"]

        self._opening = with_special_tokens(before + instruction)
        self._before_question, self._before_options = with_special_tokens("\n\nQuestion:"), []
        self._letters = [with_special_tokens(f"\n{letter}.") for letter in ascii_uppercase]
        self._closing = with_special_tokens(f"{after}Answer:")
