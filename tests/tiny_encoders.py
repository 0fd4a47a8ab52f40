"""Tiny random encoders of the real classes, with tokenizers that are cased and can spell any ASCII word."""

import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, AutoModelForTextEncoding

COLOURS = ["red", "blue", "green", "black", "white", "pink", "grey", "brown"]
THINGS = ["cat", "dog", "hat", "car", "cup", "pen"]
WORDS = [*COLOURS, *THINGS, "the", "The", "is", "It", "Which", "colour", "Read", "article", "and", "select"]
WORDS += ["best", "answer", "Article", "Question", "Options", "Answer"]
CHARACTERS = string.ascii_letters + string.digits + string.punctuation


def word_pieces():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *CHARACTERS]
    tokens += [f"##{character}" for character in CHARACTERS]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = transformers.BertTokenizer(vocabulary, do_lower_case=False)
    # As some published tokenizers do, it asks to cut and pad every text.
    tokenizer.backend_tokenizer.enable_truncation(16)
    tokenizer.backend_tokenizer.enable_padding(length=16)
    return tokenizer


def sentence_pieces(class_name, special, **settings):
    pieces = [*special.split(), "\u2581", *(f"\u2581{word}" for word in WORDS), *CHARACTERS]
    return getattr(transformers, class_name)([(piece, -1.0) for piece in pieces], **settings)


def byte_pairs(opening, separator, pair):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    special = [opening, "<pad>", separator]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([f" {word}" for word in WORDS], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        f"{opening} $A {separator}", pair, [(opening, 0), (separator, 2)]
    )
    return transformers.TokenizersBackend(
        tokenizer_object=tokenizer, cls_token=opening, sep_token=separator, pad_token="<pad>"
    )


SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
BERT = {**SIZES, "initializer_range": 0.1}
DEBERTA_V3 = {
    "relative_attention": True,
    "position_buckets": 16,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
}
MODERNBERT_TOKENS = {
    "cls_token_id": 0,
    "bos_token_id": 0,
    "pad_token_id": 1,
    "sep_token_id": 2,
    "eos_token_id": 2,
}

RECIPES = {
    "bert": (word_pieces, BERT),
    "distilbert": (word_pieces, BERT | {"hidden_dim": 32}),
    "electra": (word_pieces, BERT | {"embedding_size": 16}),
    "t5": (
        lambda: sentence_pieces("T5Tokenizer", "<pad> </s> <unk>", extra_ids=0),
        {
            "d_model": 32,
            "d_ff": 32,
            "d_kv": 16,
            "num_layers": 2,
            "num_heads": 2,
            "feed_forward_proj": "gated-gelu",
        },
    ),
    "roberta": (
        lambda: byte_pairs("<s>", "</s>", "<s> $A </s> </s> $B </s>"),
        BERT | {"max_position_embeddings": 514, "type_vocab_size": 1},
    ),
    "albert": (
        lambda: sentence_pieces("AlbertTokenizer", "<pad> <unk> [CLS] [SEP] [MASK]", do_lower_case=False),
        BERT | {"embedding_size": 16},
    ),
    "xlnet": (
        lambda: sentence_pieces("XLNetTokenizer", "<unk> <s> </s> <cls> <sep> <pad> <mask> <eod> <eop>"),
        {"d_model": 32, "d_inner": 32, "n_layer": 2, "n_head": 2, "initializer_range": 0.3},
    ),
    "deberta-v2": (
        lambda: sentence_pieces("DebertaV2Tokenizer", "[PAD] [CLS] [SEP] [UNK] [MASK]"),
        BERT | DEBERTA_V3,
    ),
    "modernbert": (
        lambda: byte_pairs("[CLS]", "[SEP]", "[CLS] $A [SEP] $B [SEP]"),
        # A window of 8 each way is shorter than the tests' texts.
        SIZES | MODERNBERT_TOKENS | {"local_attention": 16, "initializer_range": 0.3},
    ),
}


def stock_class(model_type):
    return AutoModelForTextEncoding if model_type == "t5" else AutoModel


def save_encoder(folder, model_type="bert", seed=0, **changes):
    build_tokenizer, settings = RECIPES[model_type]
    tokenizer = build_tokenizer()
    tokenizer.save_pretrained(folder)
    torch.manual_seed(seed)
    size = max(tokenizer.get_vocab().values()) + 1
    config = AutoConfig.for_model(model_type, vocab_size=size, **settings | changes)
    stock_class(model_type).from_config(config).save_pretrained(folder)
    return str(folder)
