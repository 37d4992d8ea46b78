"""native.py FOLDER: runs each N.onnx there on N.inputs, and writes N.outputs, or the refusal to N.error."""

import sys
from pathlib import Path

import onnxruntime
from safetensors.numpy import load_file, save_file

options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 1
options.log_severity_level = 4

for model in Path(sys.argv[1]).glob("*.onnx"):
    try:
        session = onnxruntime.InferenceSession(model, options)
        results = session.run(None, load_file(model.with_suffix(".inputs")))
        named = {output.name: result for output, result in zip(session.get_outputs(), results, strict=True)}
        save_file(named, model.with_suffix(".outputs"))
    except Exception as error:  # noqa: BLE001
        model.with_suffix(".error").write_text(str(error))
