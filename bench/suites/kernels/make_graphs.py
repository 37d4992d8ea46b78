"""Writes a one-op ONNX model and a one-op LiteRT model beside each row description that it is given.

`<stem>.json` is a row of rows.ts, and `<stem>.weights` holds that row's weights, one after another.
"""

import json
import logging
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import numpy as np
import onnx
import tensorflow as tf
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[np.floating]


class Row(TypedDict):
    operation: str
    inputs: list[list[int]]
    weights: list[list[int]]
    dtype: str
    transposeA: bool
    transposeB: bool
    stride: int
    padding: int
    groups: int


def read_weights(row: Row, path: Path) -> list[Array]:
    ends = np.cumsum([math.prod(shape) for shape in row["weights"]], dtype=int)
    parts = np.split(np.fromfile(path, dtype=row["dtype"]), ends)[:-1]
    return [part.reshape(shape) for part, shape in zip(parts, row["weights"], strict=True)]


def onnx_operator(row: Row) -> tuple[str, dict[str, int | list[int]]]:
    if row["transposeA"] or row["transposeB"]:
        return "Gemm", {"transA": int(row["transposeA"]), "transB": int(row["transposeB"])}
    operators: dict[str, tuple[str, dict[str, int | list[int]]]] = {
        "matmul": ("MatMul", {}),
        "linear": ("Gemm", {"transB": 1}),
        "conv": ("Conv", {"strides": [row["stride"]] * 2, "pads": [row["padding"]] * 4, "group": row["groups"]}),
        "add": ("Add", {}),
        "exp": ("Exp", {}),
        "tanh": ("Tanh", {}),
        "sum": ("ReduceSum", {"keepdims": 0}),
        "columnSum": ("ReduceSum", {"keepdims": 0}),
        "softmax": ("Softmax", {}),
        "transpose": ("Transpose", {}),
    }
    return operators[row["operation"]]


def onnx_model(row: Row, weights: list[Array]) -> bytes:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(row["dtype"]))
    inputs = [helper.make_tensor_value_info(f"input{i}", element, shape) for i, shape in enumerate(row["inputs"])]
    constants = [numpy_helper.from_array(weight, f"weight{i}") for i, weight in enumerate(weights)]
    if row["operation"] == "columnSum":
        constants.append(numpy_helper.from_array(np.array([0], dtype=np.int64), "axes"))
    operator, attributes = onnx_operator(row)
    node = helper.make_node(operator, [value.name for value in [*inputs, *constants]], ["result"], **attributes)
    graph = helper.make_graph(
        [node], "row", inputs, [helper.make_tensor_value_info("result", element, None)], constants
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    return onnx.shape_inference.infer_shapes(model).SerializeToString()


def channels_last_conv(row: Row, x: tf.Tensor, weight: Array, bias: Array) -> tf.Tensor:
    strides = [1, row["stride"], row["stride"], 1]
    # With a stride, "SAME" pads one side only. The converter's PAD is then folded into the convolution by XNNPACK.
    sides = [row["padding"]] * 2
    padding = "SAME" if row["stride"] == 1 else [[0, 0], sides, sides, [0, 0]]
    if row["groups"] > 1:
        return tf.nn.depthwise_conv2d(x, weight.transpose(2, 3, 0, 1), strides, padding) + bias
    return tf.nn.conv2d(x, weight.transpose(2, 3, 1, 0), strides, padding) + bias


def litert_model(row: Row, weights: list[Array]) -> bytes:
    operations: dict[str, Callable[..., tf.Tensor]] = {
        "matmul": lambda a, b: tf.matmul(a, b, row["transposeA"], row["transposeB"]),
        "linear": lambda x, weight, bias: tf.matmul(x, weight, transpose_b=True) + bias,
        "conv": lambda x, weight, bias: channels_last_conv(row, x, weight, bias),
        "add": tf.add,
        "exp": tf.exp,
        "tanh": tf.tanh,
        "sum": tf.reduce_sum,
        "columnSum": lambda x: tf.reduce_sum(x, 0),
        "softmax": tf.nn.softmax,
        "transpose": tf.transpose,
    }
    shapes = [[s[0], *s[2:], s[1]] for s in row["inputs"]] if row["operation"] == "conv" else row["inputs"]
    if row["transposeB"]:
        # Without a batch axis, the converter makes this a fully connected layer, which is slow on changing weights.
        shapes = [[1, *shape] for shape in shapes]
    signature = [tf.TensorSpec(shape, tf.float32, f"input{i}") for i, shape in enumerate(shapes)]
    function = tf.function(lambda *inputs: operations[row["operation"]](*inputs, *weights), autograph=False)
    return tf.lite.TFLiteConverter.from_concrete_functions([function.get_concrete_function(*signature)]).convert()


def main() -> None:
    logging.disable(logging.WARNING)
    for stem in map(Path, sys.argv[1:]):
        row: Row = json.loads(stem.with_suffix(".json").read_text())
        weights = read_weights(row, stem.with_suffix(".weights"))
        if row["dtype"] == "float32":
            stem.with_suffix(".tflite").write_bytes(litert_model(row, weights))
        # Written last and whole, since its presence marks the row as done.
        stem.with_suffix(".partial").write_bytes(onnx_model(row, weights))
        stem.with_suffix(".partial").replace(stem.with_suffix(".onnx"))


if __name__ == "__main__":
    main()
