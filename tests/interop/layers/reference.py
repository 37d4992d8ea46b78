"""Runs the cases of tests/support/layers/layer-cases.cjs, read from stdin, through PyTorch in float64.

Writes every tensor's values to the file named by the first argument, and prints where they lie.
"""

import json
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention.bias import causal_lower_right
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torchvision import ops
from transformers.models.gptj.modeling_gptj import rotate_every_two
from transformers.models.llama.modeling_llama import rotate_half


def snake_case(name: str) -> str:
    return "dim" if name == "axis" else re.sub("[A-Z]", lambda match: "_" + match[0].lower(), name)


def make_tensor(shape: list[int], fill: str, learns: bool = False, scale: float = 1, **_: Any) -> Tensor:
    if fill == "bool":
        return torch.rand(shape) < 0.7
    if fill == "digits":
        return torch.randint(0, 10, shape)
    if fill == "ranks":
        return torch.randperm(shape[0]).double()
    if fill == "boxes":
        corners, sides = torch.randint(1, 512, shape).double().chunk(2, 1)
        return (torch.cat([corners - 64, corners + sides], 1) / 64).requires_grad_(learns)
    # float16 holds these exactly, so one reference serves every dtype.
    low, high = {"real": (-1024, 1024), "positive": (64, 1024), "ties": (0, 3)}[fill]
    return (torch.randint(low, high, shape).double() * scale / 512).requires_grad_(learns)


def normalized_shape_of(x: Tensor, weight: Tensor | None, given: list[int] | None) -> list[int]:
    return given or list(x.shape[-1:] if weight is None else weight.shape)


def layer_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, normalized_shape: list[int] | None = None, **options: Any
) -> Tensor:
    return functional.layer_norm(x, normalized_shape_of(x, weight, normalized_shape), weight, bias, **options)


def rms_norm(x: Tensor, weight: Tensor | None, normalized_shape: list[int] | None = None, **options: Any) -> Tensor:
    return functional.rms_norm(x, normalized_shape_of(x, weight, normalized_shape), weight, **options)


def attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None, causal: bool | str = False, scale: float | None = None
) -> Tensor:
    queries, keys = q.shape[-2], k.shape[-2]
    options = {"scale": scale, "enable_gqa": q.dim() > 2}
    if mask is None and causal != "bottom-right":
        return functional.scaled_dot_product_attention(q, k, v, is_causal=causal, **options)
    if mask is None and queries <= keys:
        return functional.scaled_dot_product_attention(q, k, v, causal_lower_right(queries, keys), **options)
    # PyTorch takes either a mask or causality, so the two become one mask.
    diagonal = keys - queries if causal == "bottom-right" else 0 if causal else keys
    seen = torch.ones(queries, keys, dtype=torch.bool).tril(diagonal)
    if mask is not None:
        seen = mask & seen if mask.dtype == torch.bool else torch.where(seen, mask, -torch.inf)
    return functional.scaled_dot_product_attention(q, k, v, seen, **options)


def rotary_embedding(
    x: Tensor, offset: int = 0, base: float = 10000, interleaved: bool = False, depth: int | None = None
) -> Tensor:
    """PyTorch has no such function, so the pairings come from the GPT-J and Llama of transformers."""
    depth = depth or x.shape[-1]
    angles = torch.outer(
        torch.arange(x.shape[-2]).double() + offset, base ** -(torch.arange(0, depth, 2).double() / depth)
    )
    angles = angles.repeat_interleave(2, -1) if interleaved else angles.repeat(1, 2)
    turned = x[..., :depth]
    partners = rotate_every_two(turned) if interleaved else rotate_half(turned)
    return torch.cat([turned * angles.cos() + partners * angles.sin(), x[..., depth:]], -1)


def interpolate(x: Tensor, mode: str = "nearest", **options: Any) -> Tensor:
    """Where the nearest pixel is a tie, PyTorch's choice depends on the dtype. Models are run in float32."""
    return functional.interpolate(x.float() if mode.startswith("nearest") else x, mode=mode, **options)


def recurrent(kind: Any, x: Tensor, weights: dict[str, Tensor], **options: Any) -> tuple[Tensor, ...]:
    states = tuple(options.pop(name) for name in ("h0", "c0") if name in options)
    lengths = options.pop("lengths", None)
    options["num_layers"] = len([name for name in weights if re.fullmatch(r"weight_ih_l\d", name)])
    options["bidirectional"] = "weight_ih_l0_reverse" in weights
    module = kind(x.shape[-1], weights["weight_hh_l0"].shape[1], bias="bias_ih_l0" in weights, **options).double()
    sequence = x if lengths is None else pack_padded_sequence(x, lengths, enforce_sorted=False)
    first = states[0] if len(states) == 1 else states or None
    output, last = torch.func.functional_call(module, weights, (sequence, first))
    if lengths is not None:
        output, _ = pad_packed_sequence(output)
    return (output, *last) if isinstance(last, tuple) else (output, last)


def gelu_tanh(x: Tensor) -> Tensor:
    return functional.gelu(x, approximate="tanh")


def hardsigmoid(x: Tensor) -> Tensor:
    """The gradient of PyTorch's own is the float32 nearest to 1/6, even in float64."""
    return functional.relu6(x + 3) / 6


ADAPTERS: dict[str, Callable[..., Tensor]] = {
    adapter.__name__: adapter
    for adapter in (layer_norm, rms_norm, attention, rotary_embedding, interpolate, gelu_tanh, hardsigmoid)
}
ADAPTERS |= {name: partial(recurrent, getattr(torch.nn, name.upper())) for name in ("lstm", "gru", "rnn")}
ADAPTERS |= {name: getattr(ops, name) for name in ("roi_align", "deform_conv2d", "box_iou", "nms", "batched_nms")}


def with_uneven_padding(name: str, x: Tensor, *args: Any, padding: list[list[int]], **options: Any) -> Tensor:
    """PyTorch pads both sides alike, so the input is padded first, or a transposed convolution's result is cut."""
    widths = [width for pair in reversed(padding) for width in pair]
    layer = getattr(functional, name)
    if name.startswith("conv_transpose"):
        return functional.pad(layer(x, *args, **options), [-width for width in widths])
    return layer(functional.pad(x, widths, value=-torch.inf if name.startswith("max") else 0), *args, **options)


def call(layer: str, *args: Any, residual: Tensor | int = 0, **options: Any) -> Tensor:
    name = snake_case(layer)
    padding = options.get("padding")
    if isinstance(padding, list) and isinstance(padding[0], list):
        return with_uneven_padding(name, *args, **options)
    result = (ADAPTERS.get(name) or getattr(functional, name))(*args, **options)
    return torch.cat([each.flatten() for each in result]) if isinstance(result, tuple) else result + residual


def run_case(case: dict[str, Any], file: BinaryIO) -> dict[str, Any]:
    tensors: list[Tensor] = []
    inputs = []

    def write(tensor: Tensor, source: Tensor | None = None) -> dict[str, Any]:
        """Rounding errors grow with `scale`: the largest of the values, or of those that they were squashed from."""
        scale = (tensor if source is None else source).detach().double().abs().numpy().max(initial=1)
        place = {"shape": list(tensor.shape), "offset": file.tell(), "size": tensor.numel(), "scale": scale}
        file.write(tensor.detach().double().numpy().tobytes())
        return place

    def resolve(value: Any) -> Any:
        if isinstance(value, list):
            return [resolve(each) for each in value]
        if not isinstance(value, dict):
            return torch.inf if value == "Infinity" else value
        if "shape" not in value:
            return {name: resolve(each) for name, each in value.items()}
        tensors.append(make_tensor(**value))
        inputs.append(write(tensors[-1]))
        return tensors[-1]

    args = [resolve(value) for value in case["args"]]
    options = {snake_case(name): resolve(value) for name, value in case["options"].items()}
    activation = options.pop("activation", None)
    sums = call(case["layer"], *args, **options)
    result = sums if activation is None else call(activation, sums)
    seed = make_tensor(list(result.shape), "real")
    if result.requires_grad:
        result.backward(seed)
    return {
        "inputs": inputs,
        "result": write(result, sums),
        "seed": write(seed),
        # What each input has after the call: a gradient or else its values, which batch_norm may have changed.
        "after": [write(tensor if tensor.grad is None else tensor.grad) for tensor in tensors],
    }


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with open(sys.argv[1], "wb") as file:
        json.dump([run_case(case, file) for case in json.load(sys.stdin)], sys.stdout)


if __name__ == "__main__":
    main()
