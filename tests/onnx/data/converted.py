"""Converts a model with onnxruntime's tools, into a folder named SOURCE+CONVERSION: converted.py FOLDER"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import onnx
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import float16, optimizer
from onnxruntime.transformers.fusion_options import FusionOptions

from tests.onnx.data.folders import Tensors, make, read_sets


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, folder: Path) -> None:
        self.inputs = iter(read_sets(folder, "inputs"))

    def get_next(self) -> Tensors | None:
        return next(self.inputs, None)


def static(style: QuantFormat, activations: QuantType, per_channel: bool, source: Path, target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        prepared = Path(scratch, "model.onnx")
        quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
        quantization.quantize_static(
            prepared,
            target,
            Calibration(source.parent),
            style,
            # A mask's huge values would leave no precision to the rest of a transformer.
            op_types_to_quantize=["MatMul", "Gemm"] if "bert" in source.parent.name else None,
            per_channel=per_channel,
            activation_type=activations,
        )


def dynamic(weights: QuantType, per_channel: bool, source: Path, target: Path) -> None:
    quantization.quantize_dynamic(source, target, per_channel=per_channel, weight_type=weights)


def in_blocks(bits: int, block_size: int, is_symmetric: bool, source: Path, target: Path) -> None:
    quantizer = MatMulNBitsQuantizer(
        # For 4-bit tensors it raises the opset, but leaves the nodes as they are.
        onnx.version_converter.convert_version(onnx.load(source), 21),
        bits=bits,
        block_size=block_size,
        is_symmetric=is_symmetric,
        accuracy_level=4,
        # It has only 4-bit tables.
        op_types_to_quantize=("MatMul", "Gather") if bits == 4 else ("MatMul",),
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(target))


def halve(source: Path, target: Path) -> None:
    model = optimizer.OnnxModel(float16.convert_float_to_float16(onnx.load(source), keep_io_types=True))
    model.topological_sort()
    onnx.save(model.model, target)


def fuse(multi_head: bool, source: Path, target: Path) -> None:
    options = FusionOptions("bert")
    options.use_multi_head_attention = multi_head
    optimizer.optimize_model(str(source), opt_level=0, optimization_options=options).save_model_to_file(str(target))


CONVERSIONS: dict[str, Callable[[Path, Path], None]] = {
    **{
        f"{style_name}-{sign}8-{scales}": partial(static, style, activations, scales == "channel")
        for style_name, style in (("qdq", QuantFormat.QDQ), ("qlinear", QuantFormat.QOperator))
        for sign, activations in (("u", QuantType.QUInt8), ("s", QuantType.QInt8))
        for scales in ("channel", "tensor")
    },
    "dynamic-s8-channel": partial(dynamic, QuantType.QInt8, True),
    "dynamic-u8-tensor": partial(dynamic, QuantType.QUInt8, False),
    "q4": partial(in_blocks, 4, 32, True),
    "q4-asymmetric": partial(in_blocks, 4, 256, False),
    "q8-asymmetric": partial(in_blocks, 8, 64, False),
    "float16": halve,
    "fused": partial(fuse, False),
    "fused-multi-head": partial(fuse, True),
}


def converted(folder: Path) -> Iterator[Tensors]:
    source, conversion = folder.name.split("+")
    CONVERSIONS[conversion](folder.with_name(source) / "model.onnx", folder / "model.onnx")
    yield from read_sets(folder.with_name(source), "inputs")


if __name__ == "__main__":
    make({Path(sys.argv[1]).name: converted})
