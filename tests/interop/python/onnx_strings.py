"""Prints what onnxruntime gives for each numbered model of a folder, on the input beside it; null if it refuses."""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime


def outputs_of(path: Path) -> list[object] | None:
    try:
        model = onnxruntime.InferenceSession(path)
    except Exception:
        return None
    x = np.array(json.loads(path.with_suffix(".json").read_text()), object)
    return [output.tolist() for output in model.run(None, {"x": x})]


onnxruntime.set_default_logger_severity(4)
paths = sorted(Path(sys.argv[1]).glob("*.onnx"), key=lambda path: int(path.stem))
print(json.dumps([outputs_of(path) for path in paths]))
