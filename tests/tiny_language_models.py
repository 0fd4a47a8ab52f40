"""Tiny random T5 and chat models, whole, which can answer as an instruction-tuned one does."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, TokenizersBackend

from tests.tiny_encoders import RECIPES, SIZES, WORDS

TEMPLATE = (
    "{% for message in messages %}<|start|>{{ message.role }}\n{{ message.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def save_t5(folder, model_type="t5", **changes):
    build_tokenizer, settings = RECIPES["t5"]
    tokenizer = build_tokenizer()
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    size = max(tokenizer.get_vocab().values()) + 1
    settings = settings | {"vocab_size": size, "num_decoder_layers": 2, "decoder_start_token_id": 0} | changes
    AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model(model_type, **settings)).save_pretrained(folder)
    return str(folder)


def save_chat_model(folder, model_type, template=TEMPLATE, dtype=torch.float32, **changes):
    pairs = Tokenizer(models.BPE())
    pairs.pre_tokenizer, pairs.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=["<|start|>", "<|end|>"], initial_alphabet=alphabet, show_progress=False
    )
    pairs.train_from_iterator([f" {word}" for word in WORDS], trainer)
    tokenizer = TokenizersBackend(
        tokenizer_object=pairs, bos_token="<|start|>", eos_token="<|end|>", chat_template=template
    )
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    settings = SIZES | {"vocab_size": len(tokenizer) + 1, "num_key_value_heads": 1, "initializer_range": 0.2}
    config = AutoConfig.for_model(model_type, **settings | changes, tie_word_embeddings=model_type == "llama")
    AutoModelForCausalLM.from_config(config, dtype=dtype).save_pretrained(folder)
    return str(folder)
