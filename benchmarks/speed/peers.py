"""The usual ways to answer such questions with transformers. Each sorts its input by length."""

from collections import ChainMap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
import transformers
from more_itertools import chunked
from transformers import AutoModelForMultipleChoice, AutoModelForSeq2SeqLM, AutoTokenizer

from benchmarks.common import LETTERS, Line, cores, prompt

QUESTIONS_IN_A_STEP = 16

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class MultipleChoicePeer:
    """`AutoModelForMultipleChoice`, with the savings of cpu/race_fast: no dropout, fixed word embeddings."""

    def __init__(self, model_name: str, batch_size: int, workers: int = 1, device: str = "cpu") -> None:
        self.batch_size, self.workers = batch_size, workers
        self.tokenizer = AutoTokenizer.from_pretrained(model_name)
        self.model = AutoModelForMultipleChoice.from_pretrained(
            model_name, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
        ).to(device)
        self.model.get_input_embeddings().requires_grad_(False)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=1e-4, fused=True)

    def logits(self, lines: list[Line]) -> torch.Tensor:
        passages = [line["passage"] for line in lines for _ in line["options"]]
        endings = [f"{line['question']} {option}" for line in lines for option in line["options"]]
        inputs = self.tokenizer(
            passages, endings, padding=True, truncation="only_first", max_length=512, return_tensors="pt"
        ).to(self.model.device)
        return self.model(
            **{key: ids.view(len(lines), -1, ids.size(-1)) for key, ids in inputs.items()}
        ).logits

    def predict(self, lines: list[Line]) -> list[int]:
        return _choices(self.logits, lines, self.batch_size, self.workers)

    def train(self, lines: list[Line]) -> None:
        for step in chunked(_by_length(lines), max(QUESTIONS_IN_A_STEP, self.batch_size)):
            self.step(step)

    def step(self, lines: list[Line]) -> None:
        for batch in chunked(lines, self.batch_size):
            keys = torch.tensor([line["answer"] for line in batch], device=self.model.device)
            loss = torch.nn.functional.cross_entropy(self.logits(batch), keys, reduction="sum")
            (loss / len(lines)).backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()


class PromptedPeer:
    """FLAN-T5 with its decoder, which takes one step. The likeliest option letter is the answer."""

    dtype = torch.float32

    def __init__(self, model_name: str, batch_size: int, workers: int = 1, device: str = "cpu") -> None:
        self.batch_size, self.workers = batch_size, workers
        self.tokenizer = AutoTokenizer.from_pretrained(model_name)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(model_name, dtype=self.dtype).to(device)
        self.letters = [ids[0] for ids in self.tokenizer(list(LETTERS))["input_ids"]]

    def logits(self, lines: list[Line]) -> torch.Tensor:
        inputs = self.tokenizer(list(map(prompt, lines)), padding=True, return_tensors="pt")
        start = torch.full((len(lines), 1), self.model.config.decoder_start_token_id)
        inputs["decoder_input_ids"] = start
        return self.model(**inputs.to(self.model.device), use_cache=False).logits[:, 0, self.letters]

    def predict(self, lines: list[Line]) -> list[int]:
        return _choices(self.logits, lines, self.batch_size, self.workers)


class Bf16Peer(PromptedPeer):
    dtype = torch.bfloat16


def _by_length(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: len(line["passage"]) + len(line["question"]))


def _choices(
    logits: Callable[[list[Line]], torch.Tensor], lines: list[Line], batch_size: int, workers: int
) -> list[int]:
    """`workers` read a batch each, side by side, and share out the cores."""

    @torch.inference_mode()
    def choose(batch: list[Line]) -> dict[int, int]:
        torch.set_num_threads(cores() // workers)
        return dict(zip(map(id, batch), logits(batch).argmax(dim=1).tolist(), strict=True))

    with ThreadPoolExecutor(workers) as pool:
        chosen = dict(ChainMap(*pool.map(choose, chunked(_by_length(lines), batch_size))))
    return [chosen[id(line)] for line in lines]
