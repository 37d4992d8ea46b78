"""Exports a function of named tensors with either of PyTorch's exporters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from tests.onnx.data.folders import Tensors

Axes = dict[str, dict[int, str]]


@dataclass
class Program:
    model: torch.nn.Module
    forward: Callable[..., Sequence[torch.Tensor]]
    # Dynamo would take a size of 0 or 1 in these for a constant.
    example: Tensors
    outputs: list[str]
    # The axes that vary, of inputs and outputs.
    axes: Axes


class Wrapper(torch.nn.Module):
    def __init__(self, program: Program) -> None:
        super().__init__()
        self.model = program.model
        self.program = program

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self.program.forward(**dict(zip(self.program.example, inputs, strict=True))))


def export(program: Program, exporter: str, path: Path) -> None:
    torch.set_num_threads(1)
    if exporter == "dynamo":
        options = {"dynamic_shapes": (tuple(program.axes.get(name, {}) for name in program.example),)}
    else:
        options = {"dynamic_axes": program.axes}  # type: ignore[dict-item]
    with torch.no_grad():
        torch.onnx.export(
            Wrapper(program).eval(),
            tuple(torch.tensor(array) for array in program.example.values()),
            path,
            input_names=list(program.example),
            output_names=program.outputs,
            dynamo=exporter == "dynamo",
            verbose=False,
            **options,
        )
