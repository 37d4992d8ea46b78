"""Has PyTorch write files of many kinds into a folder, and prints what each should load as."""

import argparse
import collections
import datetime
import hashlib
import json
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from huggingface_hub import save_torch_state_dict
from safetensors.torch import save_file
from torch import nn
from transformers import AutoModel

Tensors = dict[str, torch.Tensor]

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex64 complex128"
FLOAT8 = "e4m3fn e4m3fnuz e5m2 e5m2fnuz e8m0fnu"

expected: dict[str, dict[str, object]] = {}


def describe(name: str, tensor: torch.Tensor) -> list[object]:
    """An 8-bit float's NaNs have no one float32, so they all become the usual one."""
    plain = tensor.detach().resolve_conj().resolve_neg()
    if "float8" in str(plain.dtype):
        plain = plain.float().where(~plain.float().isnan(), torch.nan)
    data = plain.clone(memory_format=torch.contiguous_format).reshape(-1).view(torch.uint8).numpy().tobytes()
    return [name, str(plain.dtype).removeprefix("torch."), list(plain.shape), hashlib.sha256(data).hexdigest()]


def expect(name: str, tensors: Tensors, **others: object) -> None:
    expected[name] = {"tensors": [describe(*pair) for pair in tensors.items()], **others}


def save(name: str, value: object, tensors: Tensors, protocols: tuple[int, ...] = (2, 4), **others: object) -> None:
    for protocol in protocols:
        for form in ("zip", "legacy"):
            path = f"{name}-{form}-{protocol}.pt"
            torch.save(value, folder / path, pickle_protocol=protocol, _use_new_zipfile_serialization=form == "zip")
            expect(path, tensors, **others)


def random_bits(dtype: torch.dtype) -> torch.Tensor:
    limit = 2 if dtype == torch.bool else 256
    return torch.randint(limit, (2, 3, 4 * dtype.itemsize), dtype=torch.uint8).view(dtype)


def write_dtypes() -> None:
    float8 = {
        name: torch.arange(256, dtype=torch.uint8).view(getattr(torch, f"float8_{name}")) for name in FLOAT8.split()
    }
    tensors = {**{name: random_bits(getattr(torch, name)) for name in DTYPES.split()}, **float8}
    save("dtypes", tensors, tensors, (2, 3, 4, 5))
    save_file(float8, folder / "float8.safetensors")
    expect("float8.safetensors", float8, isUnordered=True)


def write_views() -> None:
    base, waves, codes = torch.randn(6, 8), torch.randn(5, dtype=torch.complex64), random_bits(torch.uint16)
    views = {
        "base": base,
        "tied": base,
        "transposed": base.T,
        "rows": base[2:4],
        "stepped": base[1::2, ::3],
        "diagonal": base.diagonal(),
        "element": base[3, 5],
        "windows": base[0].unfold(0, 3, 1),
        "expanded": torch.arange(5).expand(3, 5),
        "alone": torch.randn(100)[40:50],
        "channels_last": torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last),
        "empty": torch.empty(2, 0, 3),
        "empty_part": base[6:],
        "conjugate": waves.conj(),
        "negative": torch.randn(4, dtype=torch.complex64).conj().imag,
        "codes": codes,
        "bytes": codes.view(torch.uint8)[1],
        "wider": codes.view(torch.uint32),
        "parameter": nn.Parameter(torch.randn(2)),
        **{f"flat{index}": part for index, part in enumerate(torch.randn(36).chunk(12))},
    }
    save("views", views, views)
    save("lone", base.T, {"": base.T})


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3))
        self.head = nn.Linear(2, 2)
        self.twin = self.head

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.twin(self.head(self.layers(x)))


class Pair(NamedTuple):
    values: torch.Tensor
    count_of_them: int


class Marked(torch.Tensor):
    pass


def write_checkpoints() -> None:
    net = Net()
    optimizer = torch.optim.Adam(net.parameters())
    net(torch.randn(2, 2, 4, 4)).sum().backward()
    optimizer.step()
    config = argparse.Namespace(rate=0.1)
    config.child = argparse.Namespace(parent=config, siblings=[config])
    one = torch.ones(1)
    checkpoint: dict[str, Any] = {
        "model": net.state_dict(),
        "optimizer": optimizer.state_dict(),
        "history": [one, 0.5],
        "pair": Pair(one, 3),
        "groups": collections.defaultdict(list, a=[one]),
        "marked": one.as_subclass(Marked),
        "epoch": 7,
        "seed": -(2**70),
        "note": "größe 🙂",
        "best": np.float32(0.75),
        "steps": np.int64(-3),
        "size": torch.Size([2]),
        "device": torch.device("cuda", 1),
        "milestones": collections.Counter([30]),
        "config": config,
        "date": datetime.date(2020, 1, 2),
        "mean": np.zeros(3),
        "blob": b"\xff\x00",
        "sparse": torch.eye(2).to_sparse(),
        "quantised": torch.quantize_per_tensor(one, 0.1, 0, torch.qint8),
        "meta": torch.empty(2, device="meta"),
        "half_complex": torch.zeros(2, dtype=torch.complex32),
    }
    config.checkpoint = checkpoint
    states = optimizer.state_dict()["state"]
    tensors = {
        **{f"model.{name}": tensor for name, tensor in net.state_dict().items()},
        **{f"optimizer.state.{key}.{name}": tensor for key in states for name, tensor in states[key].items()},
        **dict.fromkeys(["history.0", "pair.0", "groups.a.0", "marked"], one),
    }
    metadata = {
        "optimizer.param_groups.0.betas.1": "0.999",
        "optimizer.param_groups.0.amsgrad": "false",
        "history.1": "0.5",
        "pair.1": "3",
        "size.0": "2",
        "milestones.30": "1",
        **{name: str(checkpoint[name]) for name in ("epoch", "seed", "note", "best", "steps", "device")},
    }
    skipped = ["config", "date", "mean", "blob", "sparse", "quantised", "meta", "half_complex"]
    save("training", checkpoint, tensors, (2, 3, 4, 5), metadata=metadata, skipped=skipped)
    save("module", net, net.state_dict())

    torch.serialization.set_crc32_options(False)
    save("unchecked", net.state_dict(), net.state_dict(), (2,))
    torch.serialization.set_crc32_options(True)


def write_scripts() -> None:
    net = Net().eval()
    for name, script in {
        "script": torch.jit.script(net),
        "trace": torch.jit.trace(net.layers, torch.randn(1, 2, 4, 4)),
    }.items():
        script.save(folder / f"{name}.pt")
        expect(f"{name}.pt", torch.jit.load(folder / f"{name}.pt").state_dict())
    torch.jit.freeze(torch.jit.script(net.head)).save(folder / "frozen.pt")
    expect("frozen.pt", {"CONSTANTS.c0": net.head.weight, "CONSTANTS.c1": net.head.bias})


def write_model(source: str) -> None:
    state = AutoModel.from_pretrained(source).state_dict()
    save("model", state, state, (2,))
    save_torch_state_dict(dict(state), folder, max_shard_size="30MB", safe_serialization=False)
    expect("pytorch_model.bin.index.json", state, isUnordered=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.manual_seed(1)
    folder = Path(sys.argv[1])
    write_dtypes()
    write_views()
    write_checkpoints()
    write_scripts()
    write_model(sys.argv[2])
    print(json.dumps(expected))
