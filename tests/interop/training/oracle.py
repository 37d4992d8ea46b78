"""Answers a JSON list of questions on standard input with PyTorch's values and gradients.

Numbers cross as strings, since JSON has no NaN or infinity.
"""

import json
import sys
from typing import Any

import torch

NAMES = {"torch": torch, "F": torch.nn.functional, "S": torch.optim.lr_scheduler, "inf": float("inf")}


def read_tensor(given: dict[str, Any]) -> torch.Tensor:
    values = torch.tensor([float(each) for each in given["values"]], dtype=torch.float64)
    tensor = values.reshape(given["shape"]).to(getattr(torch, given["dtype"]))
    return tensor.requires_grad_(given["requiresGrad"])


def as_strings(tensor: torch.Tensor) -> list[str]:
    return [json.dumps(each) for each in tensor.detach().double().flatten().tolist()]


def differentiate(expression: str, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    """The result, and the gradient of each leaf when the result's is 1, 2, 3 and so on."""
    result = eval(expression, NAMES | dict(zip("abcd", inputs, strict=False)))
    seed = torch.arange(1, result.numel() + 1, dtype=result.dtype).reshape(result.shape)
    leaves = [each for each in inputs if each.requires_grad]
    return [result, *torch.autograd.grad(result, leaves, seed, materialize_grads=True)]


def train(question: dict[str, Any], inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    """The parameters after each step. `late` gets a gradient at odd steps only."""
    x, y, *parameters = inputs
    weight, bias, late = parameters
    names = NAMES | {"parameters": parameters}
    optimizer = eval(question["optimizer"], names)
    scheduler = eval(question["scheduler"], names | {"optimizer": optimizer})
    history = []
    for step in range(question["steps"]):
        optimizer.zero_grad()
        prediction = (x @ weight + bias).tanh()
        torch.nn.functional.mse_loss(prediction * late if step % 2 else prediction, y).backward()
        eval(question["clip"], names)
        optimizer.step()
        if scheduler is None:
            for group in optimizer.param_groups:
                group["lr"] *= question["decay"]
        else:
            scheduler.step()
        history += [each.detach().clone() for each in parameters]
    return history


def answer(question: dict[str, Any]) -> list[list[str]]:
    inputs = [read_tensor(each) for each in question["inputs"]]
    tensors = train(question, inputs) if "optimizer" in question else differentiate(question["expression"], inputs)
    return [as_strings(each) for each in tensors]


json.dump([answer(each) for each in json.load(sys.stdin)], sys.stdout)
