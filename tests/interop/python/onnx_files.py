"""Writes models with the onnx package into a folder, and prints what each holds."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
from arrays import NUMERIC, TEXTS, Array, describe, sample
from onnx import helper, numpy_helper


def model_of(tensors: list[onnx.TensorProto]) -> onnx.ModelProto:
    return helper.make_model(helper.make_graph([], "weights", [], [], tensors))


def typed(name: str, array: Array) -> onnx.TensorProto:
    """With its elements in the field of their type, not in raw_data."""
    return helper.make_tensor(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array.flatten())


def write(folder: Path) -> dict[str, dict[str, Array]]:
    arrays = {dtype: sample(dtype, (2, 3, 4)) for dtype in [*NUMERIC, "bool"]}
    arrays["bfloat16"] = sample("uint16", (5,)).view(helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16))
    arrays |= {"scalar": sample("float64", ()), "empty": sample("int16", (2, 0)), "größe": sample("int64", (300, 500))}
    # A signalling NaN does not survive the way through a Python float.
    arrays["float32"] = np.nan_to_num(arrays["float32"])
    arrays |= {
        dtype: (np.arange(6).reshape(2, 3) * (0.5 - 2j) + 1j).astype(dtype) for dtype in ("complex64", "complex128")
    }
    arrays["text"] = TEXTS.astype(object)

    def raw() -> onnx.ModelProto:
        return model_of([numpy_helper.from_array(array, name) for name, array in arrays.items()])

    onnx.save(raw(), folder / "raw.onnx")
    onnx.save(model_of([typed(name, array) for name, array in arrays.items()]), folder / "typed.onnx")
    onnx.save(raw(), folder / "one-file.onnx", save_as_external_data=True, location="all.data", size_threshold=0)
    onnx.save(
        raw(), folder / "many-files.onnx", save_as_external_data=True, all_tensors_to_one_file=False, size_threshold=0
    )

    dense = np.array([[0, 0, 1.5], [-2, 0, 0]], "float32")
    values, indices = numpy_helper.from_array(dense[dense != 0], "w"), numpy_helper.from_array(np.argwhere(dense))
    model = model_of([])
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, dense.shape))
    onnx.save(model, folder / "sparse.onnx")
    return {f"{name}.onnx": arrays for name in ("raw", "typed", "one-file", "many-files")} | {
        "sparse.onnx": {"w": dense}
    }


files = write(Path(sys.argv[1]))
print(json.dumps({file: {name: describe(array) for name, array in arrays.items()} for file, arrays in files.items()}))
