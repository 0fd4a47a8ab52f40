from allennlp.common.checks import ConfigurationError

from dcmn_plugin.backbones.chat import ChatModel
from dcmn_plugin.backbones.pretrained import fetch, load_tokenizer
from dcmn_plugin.encoding.layouts import TextTokenizer
from dcmn_plugin.encoding.layouts.chat import ChatLayout
from dcmn_plugin.encoding.row_embedder import Embedder, RowEmbedder

INSTRUCTION = "Read the article, and answer the question with the letter of the best option.\n\nArticle:"


@Embedder.register("chat")
class ChatEmbedder(RowEmbedder):
    """A frozen chat model, which also scores the options. docs/configs.md has the arguments."""

    scores_options = True

    def __init__(
        self,
        model_name: str,
        instruction: str = INSTRUCTION,
        max_length: int = 4096,
        window_tokens: int = 1024,
        serialization_dir: str | None = None,
        saved_encoder: str | None = None,
    ) -> None:
        super().__init__(window_tokens, serialization_dir)
        folder = saved_encoder or fetch(model_name)
        tokenizer = TextTokenizer(load_tokenizer(folder))
        if not tokenizer.pretrained.chat_template:
            raise ConfigurationError(
                f"{model_name} is neither a T5 model nor a chat model, so it cannot answer untrained"
            )
        self.backbone = ChatModel(folder, saved_encoder is None, tokenizer.letters())
        self.config, self.standardiser, self.overlap = self.backbone.config, None, None
        window = getattr(self.config.get_text_config(), "max_position_embeddings", max_length)
        self.layout = ChatLayout(tokenizer, min(max_length, window), instruction)
