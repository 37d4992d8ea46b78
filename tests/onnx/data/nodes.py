"""Writes each of the onnx package's node tests as a folder: nodes.py FOLDER"""

import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

OUR_DTYPES = {"bool", "string", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
RENAMED = {"float": "float32", "double": "float64"}


def dtype_name(element_type: int) -> str:
    name = onnx.TensorProto.DataType.Name(element_type).lower()
    return RENAMED.get(name, name)


def is_ours(declared: onnx.TypeProto) -> bool:
    kind = declared.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        return is_ours(getattr(declared, kind).elem_type)
    return kind == "tensor_type" and dtype_name(declared.tensor_type.elem_type) in OUR_DTYPES


def write_value(value: Any, declared: onnx.TypeProto, folder: Path, stem: str) -> dict[str, Any]:
    kind = declared.WhichOneof("value")
    if kind == "optional_type":
        present = None if value is None else write_value(value, declared.optional_type.elem_type, folder, stem)
        return {"kind": "optional", "value": present}
    if kind == "sequence_type":
        inner = declared.sequence_type.elem_type
        items = [write_value(item, inner, folder, f"{stem}-{index}") for index, item in enumerate(value)]
        return {"kind": "sequence", "items": items}
    array = numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)
    if declared.tensor_type.elem_type == onnx.TensorProto.STRING:
        strings = [item.decode() if isinstance(item, bytes) else str(item) for item in array.flat]
        return {"kind": "strings", "shape": array.shape, "strings": strings}
    tensor = numpy_helper.from_array(array)
    dtype = dtype_name(tensor.data_type)
    (folder / f"{stem}.bin").write_bytes(tensor.raw_data)
    kind = "tensor" if dtype in OUR_DTYPES else "foreign"
    return {"kind": kind, "dtype": dtype, "shape": array.shape, "file": f"{stem}.bin"}


def write_values(values: Any, declared: Any, folder: Path, stem: str) -> dict[str, Any]:
    return {
        info.name: write_value(value, info.type, folder, f"{stem}-{index}")
        for index, (value, info) in enumerate(zip(values, declared, strict=False))
    }


def operators(nodes: Any) -> Iterator[str]:
    for node in nodes:
        yield f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g.node)


def with_exact_inverse(inputs: Any) -> list[Any]:
    """The package computes these in float32, and so expects 1.9e-7, more than its tolerance, where the answer is 0."""
    signal = np.fft.ifft(inputs[0].astype(np.float64) @ [1, 1j], axis=1)
    return [np.stack([signal.real, signal.imag], axis=-1).astype(np.float32)]


def write_case(case: Any, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    graph = case.model.graph
    (folder / "model.onnx").write_bytes(case.model.SerializeToString())
    facts = {
        "name": folder.name,
        "operators": sorted(set(operators(graph.node))),
        "topOperators": sorted({next(operators([node])) for node in graph.node}),
        "ourDtypes": all(is_ours(info.type) for info in [*graph.input, *graph.output]),
        "rtol": case.rtol,
        "atol": case.atol,
        "dataSets": [
            {
                "inputs": write_values(inputs, graph.input, folder, f"input-{index}"),
                "outputs": write_values(outputs, graph.output, folder, f"output-{index}"),
            }
            for index, (inputs, outputs) in enumerate(case.data_sets)
        ],
    }
    (folder / "case.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    # The cases overflow and divide by zero on purpose.
    warnings.simplefilter("ignore")
    np.random.seed(0)
    for case in collect_testcases(None):
        if case.name in ("test_dft_inverse", "test_dft_inverse_opset19"):
            case.data_sets = [(inputs, with_exact_inverse(inputs)) for inputs, _ in case.data_sets]
        write_case(case, Path(sys.argv[1], case.name.removeprefix("test_")))
