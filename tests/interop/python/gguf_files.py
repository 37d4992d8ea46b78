"""Fills a folder with files from the gguf package's writer, and prints as JSON what they hold, by its reckoning."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, GGUFWriter
from gguf.quants import dequantize
from numpy.typing import NDArray

ENCODINGS = ["Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_NL", "IQ4_XS"]
DTYPES = ["float16", "float32", "float64", "int8", "int16", "int32", "int64"]
# In blocks along the last axis.
SHAPES = [(37, 3), (2, 1), (2,), (3, 2, 2)]

rng = np.random.default_rng(1)


def describe(array: NDArray[Any]) -> dict[str, object]:
    return {"dtype": array.dtype.name, "shape": array.shape, "hex": array.tobytes().hex()}


def random_blocks(kind: GGMLQuantizationType, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """Any bytes, but for scales that are not finite: the bits of a computed NaN differ between CPUs."""
    count = int(np.prod(shape))
    blocks = rng.integers(0, 256, (2 * count + 8, GGML_QUANT_SIZES[kind][1]), dtype=np.uint8)
    with np.errstate(all="ignore"):
        finite: NDArray[np.uint8] = blocks[np.isfinite(dequantize(blocks, kind)).all(axis=1)]
    return finite[:count].reshape(*shape[:-1], -1)


def finish(writer: GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_model(path: Path, tensors: dict[str, tuple[NDArray[Any], Any]], tensors_in_a_part: int = 0) -> None:
    writer = GGUFWriter(path, "sample", split_max_tensors=tensors_in_a_part)
    writer.add_float32("sample.epsilon", 0.25)
    writer.add_uint64("sample.large", 2**64 - 1)
    writer.add_bool("sample.flag", True)
    writer.add_array("sample.words", ["größe", "日本", '"'])
    writer.add_array("sample.nested", [[1, 2], [-3]])
    for name, (array, kind) in tensors.items():
        writer.add_tensor(name, array, raw_dtype=kind)
    finish(writer)


def main(folder: Path) -> dict[str, object]:
    kinds = [GGMLQuantizationType[name] for name in ENCODINGS]
    tensors: dict[str, tuple[NDArray[Any], Any]] = {
        f"{kind.name}.{index}": (random_blocks(kind, shape), kind)
        for kind in kinds
        for index, shape in enumerate(SHAPES)
    }
    tensors |= {dtype: (rng.uniform(-100, 100, (2, 3)).astype(dtype), None) for dtype in DTYPES}
    write_model(folder / "whole.gguf", tensors)
    write_model(folder / "python.gguf", tensors, 20)

    # llama.cpp reads no nested array.
    flat = GGUFWriter(folder / "flat.gguf", "sample")
    for name, (array, kind) in tensors.items():
        flat.add_tensor(name, array, raw_dtype=kind)
    finish(flat)

    every = GGUFWriter(folder / "every.gguf", "sample")
    quantized = [kind for kind in GGMLQuantizationType if GGML_QUANT_SIZES[kind][0] > 1]
    for kind in quantized:
        every.add_tensor(kind.name, np.zeros((2, GGML_QUANT_SIZES[kind][1]), np.uint8), raw_dtype=kind)
    finish(every)
    return {
        name: describe(array if kind is None else dequantize(array, kind)) for name, (array, kind) in tensors.items()
    }


if __name__ == "__main__":
    print(json.dumps(main(Path(sys.argv[1]))))
