"""Our models behind the same two calls as the peers, with default settings."""

from collections.abc import Iterator

import torch
import transformers
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.predictors import Predictor
from allennlp.training.optimizers import Optimizer
from more_itertools import chunked

from benchmarks.common import Line
from dcmn_plugin.backbones.encoders.onednn_linear import limit_kernel_caches
from dcmn_plugin.commands.predict import DEFAULT_BATCH_SIZE
from dcmn_plugin.data.readers import parse_passage, passage_of, to_instance
from dcmn_plugin.training.data_loader import QuestionSampler

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
limit_kernel_caches()  # as the `allennlp` command does


class Answerer:
    def __init__(self, archive: str, device: str = "cpu") -> None:
        self.predictor = Predictor.from_path(archive, cuda_device=0 if device == "cuda" else -1)

    def answers(self, lines: list[Line], batch_size: int = DEFAULT_BATCH_SIZE) -> Iterator[Line]:
        for output in self.predictor.predict_passages(map(parse_passage, lines), batch_size):
            yield from output["answers"]

    def predict(self, lines: list[Line]) -> list[int]:
        return [answer["index"] for answer in self.answers(lines)]


class Learner:
    """Takes the training steps that a config asks for."""

    def __init__(self, config: str, device: str = "cpu") -> None:
        params = Params.from_file(config)
        self.model = Model.from_params(params["model"], vocab=Vocabulary()).to(device).train()
        weights = [each for each in self.model.named_parameters() if each[1].requires_grad]
        self.optimizer = Optimizer.from_params(params["trainer"]["optimizer"], model_parameters=weights)
        self.sampler = QuestionSampler(params["data_loader"]["batch_size"], shuffle=True, join_repeats=True)
        self.batches_in_a_step = params["trainer"].get("num_gradient_accumulation_steps", 1)

    def train(self, lines: list[Line]) -> None:
        instances = [to_instance(parse_passage(line)) for line in lines]
        for step in chunked(self.sampler.get_batch_indices(instances), self.batches_in_a_step):
            for batch in step:
                loss = self.model([passage_of(instances[index]) for index in batch])["loss"]
                (loss / len(step)).backward()
            self.step()

    def step(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
