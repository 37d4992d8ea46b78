"""Joins a decoder's two graphs under one `If`, as Hugging Face publishes them."""

import onnx
from onnx import TensorProto, helper, numpy_helper


def rename(graph: onnx.GraphProto, names: dict[str, str]) -> None:
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                rename(attribute.g, names)


def merge(first: onnx.ModelProto, cached: onnx.ModelProto) -> onnx.ModelProto:
    """Both branches read one copy of each weight. An output that `cached` lacks is empty there."""
    weights: dict[tuple[object, ...], TensorProto] = {}
    for graph in first.graph, cached.graph:
        names = {}
        for weight in graph.initializer:
            array = numpy_helper.to_array(weight)
            key = (array.dtype, array.shape, array.tobytes())
            names[weight.name] = weights.setdefault(key, numpy_helper.from_array(array, f"weight{len(weights)}")).name
        rename(graph, names)

    outputs = list(first.graph.output)
    cached_outputs = {info.name: info for info in cached.graph.output}
    for info in outputs:
        if info.name not in cached_outputs:
            sizes = info.type.tensor_type.shape.dim
            empty = helper.make_tensor("", TensorProto.FLOAT, [0, *(size.dim_value or 1 for size in sizes[1:])], [])
            cached.graph.node.append(helper.make_node("Constant", [], [info.name], value=empty))
    untyped = [helper.make_tensor_value_info(info.name, TensorProto.FLOAT, None) for info in outputs]
    choice = helper.make_node(
        "If",
        ["use_cache_branch"],
        [info.name for info in outputs],
        then_branch=helper.make_graph(cached.graph.node, "cached", [], untyped),
        else_branch=helper.make_graph(first.graph.node, "first", [], untyped),
    )
    inputs = {info.name: info for info in [*first.graph.input, *cached.graph.input]}
    condition = helper.make_tensor_value_info("use_cache_branch", TensorProto.BOOL, [1])
    graph = helper.make_graph([choice], "merged", [*inputs.values(), condition], outputs, list(weights.values()))
    return helper.make_model(graph, opset_imports=first.opset_import, ir_version=first.ir_version)
