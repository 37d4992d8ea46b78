"""A model's folder: `model.onnx`, and numbered inputs with native onnxruntime's outputs for them."""

import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors.numpy import load_file, save_file

Tensors = dict[str, np.ndarray]
# It writes `model.onnx` into the folder, and gives the inputs to try.
Maker = Callable[[Path], Iterable[Tensors]]


def open_session(folder: Path) -> Callable[[Tensors], Tensors]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Without this, its 8-bit sums saturate on x86 without VNNI, and the limits that follow from them mean nothing.
    # Signed activations do not saturate, and have no QGemm with it.
    options.add_session_config_entry("session.x64quantprecision", "0" if "qlinear-s8" in folder.name else "1")
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(names, inputs), strict=True))


def write_tensors(tensors: Tensors, path: Path) -> None:
    save_file({name: np.array(array, order="C") for name, array in tensors.items()}, path)


def read_sets(folder: Path, kind: str) -> list[Tensors]:
    return [load_file(path) for path in sorted(folder.glob(f"{kind}-*.safetensors"))]


def make(makers: Mapping[str, Maker]) -> None:
    """Fills the folder that the command line names, by the maker of that name."""
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    input_sets = list(makers[folder.name](folder))
    run = open_session(folder)
    for index, inputs in enumerate(input_sets):
        write_tensors(inputs, folder / f"inputs-{index}.safetensors")
        write_tensors(run(inputs), folder / f"outputs-{index}.safetensors")
