"""What a GPU needs, as far as a CPU can show it."""

import json
from collections import Counter

import pytest
import torch
from allennlp.commands.train import TrainModel, train_model_from_file
from allennlp.common import Params
from torch.nn.parallel import DistributedDataParallel
from torch.overrides import TorchFunctionMode

import dcmn_plugin
from dcmn_plugin._host import devices
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.models import AnsweringModel
from tests.helpers import QUESTIONS, TINY_CONFIG, about, build_model, fixture_passages


@pytest.mark.parametrize(
    ("capability", "allows_fp16", "expected"),
    [
        ((9, 0), False, torch.bfloat16),
        ((7, 5), True, torch.float16),
        ((6, 1), True, torch.float16),
        ((7, 5), False, None),
    ],
)
def test_a_card_gets_the_half_precision_that_it_and_the_model_allow(
    monkeypatch, capability, allows_fp16, expected
):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert devices.half_type(torch.device("cuda", 0), allows_fp16) == expected


@pytest.mark.parametrize(("family", "dtype"), [("bert", torch.float16), ("t5", torch.float32)])
def test_without_bf16_the_loss_is_scaled_and_the_gradient_is_the_same(
    encoders, tmp_path, monkeypatch, family, dtype
):
    for module in ("devices", "trainer"):
        monkeypatch.setattr(
            f"dcmn_plugin._host.{module}.half_type", lambda _, allows: torch.float16 if allows else None
        )
    moves, seen = [], set()
    for half in (False, True):
        torch.manual_seed(0)
        settings = {
            "model.embedder.model_name": encoders[family],
            "model.embedder.bf16": half,
            "data_loader.shuffle": False,
        }
        trainer = {
            "optimizer": {"type": "sgd", "lr": 0.01},
            "num_epochs": 1,
            "num_gradient_accumulation_steps": 9,
            "checkpointer": None,
        }
        params = Params.from_file(TINY_CONFIG, settings | {"trainer": trainer, "data_loader.batch_size": 1})
        del params["evaluation"], params["include_in_archive"]
        run = TrainModel.from_params(params, serialization_dir=str(tmp_path / str(half)), local_rank=0)
        if run.trainer._scaler:
            run.trainer._scaler._init_scale = 256.0  # the usual start overflows, and loses the one step
        layer = next(
            each for each in run.model.embedder.encoder.modules() if isinstance(each, torch.nn.Linear)
        )
        layer.register_forward_hook(
            lambda module, _, output: seen.add(output.dtype) if module.training else None
        )
        run.run()
        moves.append(run.model.linear_head.scorer.weight.detach())
    assert (seen, run.trainer._scaler is not None) == ({torch.float32, dtype}, dtype == torch.float16)
    assert moves[0].any() and (moves[1] - moves[0]).norm() < 0.05 * moves[0].norm()


class Waits(TorchFunctionMode):
    """Counts the calls for which a host would wait for its GPU."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function.__name__ in (
            "item",
            "tolist",
            "nonzero",
            "cpu",
            "tensor",
            "__bool__",
            "__int__",
            "__float__",
        ):
            self.counts[function.__name__] += 1
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("layout", ["per_option", "per_passage"])
def test_a_training_step_waits_no_more_often_for_more_questions(encoders, layout):
    model = build_model(encoders["bert"], layout, {"tokens_per_pass": 16384, "mark_overlap": True}).train()
    counts = []
    for size in (2, 16):
        passages = [
            Passage(f"It is {n}. The cat is red.", (Question("Which", ("red", "blue"), 0),))
            for n in range(size)
        ]
        with Waits() as waits:
            model(passages)["loss"].backward()
        counts.append(waits.counts)
    assert counts[0] == counts[1] and counts[0].total() - counts[0]["tensor"] < 12


def test_a_long_passages_windows_go_in_one_pass(encoders):
    model, passes = (
        build_model(encoders["bert"], "per_passage", {"tokens_per_pass": 16384, "max_length": 64}),
        [],
    )
    model.embedder.encoder.register_forward_hook(lambda _, __, output: passes.append(len(output)))
    model.answer([Passage("It is the pen. " * 100, (Question("Which", ("red", "blue")),))])
    assert len(passes) == 2 and passes[0] > 9


def test_workers_exchange_gradients_once_a_step(tmp_path, monkeypatch, forked_workers):
    def forward(ddp, *args, own=DistributedDataParallel.forward, **kwargs):
        if torch.is_grad_enabled() and not torch.distributed.get_rank():
            with open(tmp_path / "synced", "a") as file:
                file.write(str(int(ddp.require_backward_grad_sync)))
        return own(ddp, *args, **kwargs)

    line = {"question": "Which", "options": ["red", "blue"], "answer": 0}
    (data := tmp_path / "data.jsonl").write_text(
        "".join(json.dumps(line | {"passage": f"It is {n}."}) + "\n" for n in range(10))
    )
    settings = {
        "distributed": {"cuda_devices": [-1, -1]},
        "train_data_path": str(data),
        "data_loader.batch_size": 2,
    }
    monkeypatch.setattr(DistributedDataParallel, "forward", forward)
    train_model_from_file(
        TINY_CONFIG, str(tmp_path / "run"), settings | {"trainer.num_gradient_accumulation_steps": 3}
    )
    assert (tmp_path / "synced").read_text() == "00101" * 2


@pytest.mark.parametrize("command", ["evaluate", "predict", "audit", "serve"])
def test_every_command_takes_a_gpu_if_there_is_one(allennlp, archive, tmp_path, monkeypatch, command):
    def load_model(config, weights, folder, device):
        raise OSError(f"on device {device}")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr("allennlp.models.archival._load_model", load_model)
    rest = {"serve": [], "audit": [QUESTIONS, "-s", tmp_path]}.get(command, [QUESTIONS])
    assert allennlp(command, archive, *rest).error == "error: on device 0"
    assert allennlp(command, archive, *rest, "--cuda-device", -1).error == "error: on device -1"
    assert "the last GPU is number 0" in allennlp(command, archive, *rest, "--cuda-device", "0,1").error


def test_devices_share_the_questions(allennlp, trained_run, monkeypatch):
    alone = json.loads(allennlp("evaluate", trained_run, QUESTIONS).output)
    used, answer = set(), AnsweringModel.answer
    monkeypatch.setattr(
        AnsweringModel, "answer", lambda model, batch: used.add(model) or answer(model, batch)
    )
    shared = allennlp("evaluate", trained_run, QUESTIONS, "--cuda-device=-1,-1", "--batch-size", 1).output
    assert (json.loads(shared), len(used)) == (about(alone, abs=1e-5), 2)
    ids = [
        line["id"] for line in dcmn_plugin.load(trained_run, [-1, -1]).predict_passages(fixture_passages(), 1)
    ]
    assert (ids, len(used)) == ([each.id for each in fixture_passages()], 4)
