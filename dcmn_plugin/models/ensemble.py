import os
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.models.archival import Archive, load_archive

from dcmn_plugin.data import Passage
from dcmn_plugin.models.answering import AnsweringModel, Outputs

MEMBERS_FOLDER = "members"


@Model.register("ensemble")
class Ensemble(AnsweringModel):
    """Averages its members' probabilities. `allennlp ensemble` writes one; it is not trained."""

    def __init__(self, archives: list[Archive]) -> None:
        super().__init__(Vocabulary())
        self.archives = archives
        self.follows_prompts = all(archive.model.follows_prompts for archive in archives)
        self.members = torch.nn.ModuleList(archive.model for archive in archives)
        self.to(archives[0].model.temperature.device)

    def check(self, passage: Passage) -> None:
        for archive in self.archives:
            archive.model.check(passage)

    def score(self, passages: list[Passage]) -> Outputs:
        members = [archive.model.score_questions(passages) for archive in self.archives]
        # (members, questions, options)
        logits = torch.stack([outputs["logits"] for outputs in members])
        temperatures = torch.stack([archive.model.temperature for archive in self.archives])
        votes = (logits / temperatures[:, None, None]).log_softmax(dim=-1)
        truncated = list(map(any, zip(*(outputs["truncated"] for outputs in members), strict=True)))
        warned = zip(*(outputs["warnings"] for outputs in members), strict=True)
        # What one member cannot read another may, so only a warning that all of them give stands.
        warnings = [[each for each in first if all(each in own for own in rest)] for first, *rest in warned]
        outputs = {"truncated": truncated, "warnings": warnings, "members": members, "votes": votes}
        outputs["passage_read"] = list(
            map(min, zip(*(each["passage_read"] for each in members), strict=True))
        )
        return {"logits": votes.logsumexp(dim=0), **outputs}

    def explain(self, passage: Passage, outputs: Outputs, number: int, option: int) -> Outputs:
        """As the member that is surest of the option explains it."""
        surest = int(outputs["votes"][:, number, option].argmax())
        return self.archives[surest].model.explain(passage, outputs["members"][surest], number, option)

    @classmethod
    def from_params(cls, *args: Any, **kwargs: Any) -> "Ensemble":
        raise ConfigurationError(
            "an ensemble is not trained; combine trained models with `allennlp ensemble`"
        )

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: str | os.PathLike,
        weights_file: Any = None,
        cuda_device: int = -1,
    ) -> Model:
        """Each member is an unpacked archive, with its own vocabulary and encoder."""
        folders = [Path(serialization_dir, MEMBERS_FOLDER, name) for name in config["model"]["members"]]
        if not all(map(Path.is_dir, folders)):  # a config there would pass for one that the user chose
            raise ConfigurationError("this ensemble lacks the folder of one of its members")
        return cls([load_archive(folder, cuda_device) for folder in folders]).eval()
