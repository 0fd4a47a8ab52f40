"""Tiny encoders of the real classes, and short ways to build and run models over them."""

import string
from pathlib import Path

import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from transformers import AutoConfig, AutoModel, BertTokenizer, T5Config, T5EncoderModel, T5Tokenizer

from dcmn_plugin.data.readers import MultipleChoiceReader, to_instance

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "fixtures"
QUESTIONS = FIXTURES / "multiple_choice.jsonl"
TINY_CONFIG = FIXTURES / "tiny.jsonnet"
LAYOUTS = ["prompt", "per_passage", "per_option"]
FAMILIES = ["bert", "t5"]

COLOURS = ["red", "blue", "green", "black", "white", "pink", "grey", "brown"]
THINGS = ["cat", "dog", "hat", "car", "cup", "pen"]
WORDS = [*COLOURS, *THINGS, "the", "The", "is", "It", "Which", "colour", "Read", "article", "and", "select"]
WORDS += ["best", "answer", "Article", "Question", "Options", "Answer"]
CHARACTERS = string.ascii_letters + string.digits + string.punctuation


def save_bert(folder, seed=0, model_type="bert"):
    """Cased, and able to spell any ASCII word."""
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *CHARACTERS]
    tokens += [f"##{character}" for character in CHARACTERS]
    tokenizer = BertTokenizer({token: index for index, token in enumerate(tokens)}, do_lower_case=False)
    # As some published tokenizers do, it asks to cut and pad every text.
    tokenizer.backend_tokenizer.enable_truncation(16)
    tokenizer.backend_tokenizer.enable_padding(length=16)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(model_type, vocab_size=len(tokens), initializer_range=0.1, **sizes)
    AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def save_t5(folder):
    pieces = ["<pad>", "</s>", "<unk>", "\u2581", *(f"\u2581{word}" for word in WORDS), *CHARACTERS]
    T5Tokenizer([(piece, -1.0) for piece in pieces], extra_ids=0).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_ff": 32, "d_kv": 16, "num_layers": 2, "num_heads": 2}
    config = T5Config(vocab_size=len(pieces), feed_forward_proj="gated-gelu", **sizes)
    T5EncoderModel(config).save_pretrained(folder)
    return str(folder)


def build_model(model_name, layout="per_passage", embedder=None, seed=0, **changes):
    """`dcmn` with all three parts, ready to predict."""
    torch.manual_seed(seed)
    config = {
        "type": "dcmn",
        "embedder": {"model_name": model_name, "layout": layout, "dropout": 0.0, **(embedder or {})},
        "sentence_selector": {"type": "cosine", "top_k": 2},
        "option_interaction": "order_free",
        "matcher": "bidirectional",
    }
    return Model.from_params(Params(config | changes), vocab=Vocabulary()).eval()


def fixture_passages():
    return list(MultipleChoiceReader().read_passages(QUESTIONS))


def answers(model, passages):
    lines = model.forward_on_instances([to_instance(passage) for passage in passages])
    return [answer for line in lines for answer in line["answers"]]


def probabilities(model, passages):
    """Those of every option of every question, end to end."""
    return [probability for answer in answers(model, passages) for probability in answer["probabilities"]]
