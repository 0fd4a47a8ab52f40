import torch
from allennlp.training.optimizers import Optimizer, ParameterGroupsType, make_parameter_groups

from dcmn_plugin._host.remedies import AdamW


@Optimizer.register("fused_adamw")
class FusedAdamW(Optimizer, AdamW):
    """AdamW in one kernel, which AllenNLP's `adamw` has no argument for."""

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        parameter_groups: ParameterGroupsType | None = None,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
        correct_bias: bool = True,
    ) -> None:
        groups = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(
            groups,
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            correct_bias=correct_bias,
            fused=True,
        )
