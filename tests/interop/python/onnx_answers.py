"""onnx_answers.py MODEL INPUTS OUTPUTS: runs the model in onnxruntime on one .npz file, and writes another."""

import json
import sys

import onnxruntime
from arrays import load, save

session = onnxruntime.InferenceSession(sys.argv[1])
names = [output.name for output in session.get_outputs()]
save(sys.argv[3], dict(zip(names, session.run(names, load(sys.argv[2])), strict=True)))
print(json.dumps(names))
