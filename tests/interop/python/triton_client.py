"""triton_client.py HOST:PORT INPUTS FOLDER: calls `model` in several ways, and writes each one's outputs to WAY.npz.

It prints in JSON what else the server said.
"""

import json
import sys
from typing import Any

from arrays import load, save
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

client = InferenceServerClient(sys.argv[1])
given = load(sys.argv[2])
metadata = client.get_model_metadata("model")
names = [output["name"] for output in metadata["outputs"]]


def inputs(is_binary: list[bool]) -> list[InferInput]:
    return [
        InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype)).set_data_from_numpy(array, binary)
        for (name, array), binary in zip(given.items(), is_binary * len(given), strict=False)
    ]


def call(way: str, is_binary: list[bool], **options: Any) -> None:
    result = client.infer("model", inputs(is_binary), **options)
    save(f"{sys.argv[3]}/{way}.npz", {name: result.as_numpy(name) for name in names})


call("binary", [True])
call("json", [False], outputs=[InferRequestedOutput(name, binary_data=False) for name in names])
call("mixed", [True, False], outputs=[InferRequestedOutput(name, index % 2 == 0) for index, name in enumerate(names)])
call("compressed", [True], model_version="1", request_compression_algorithm="gzip")
try:
    refusal = client.infer("model", inputs([True])[1:])
except InferenceServerException as error:
    refusal = str(error)

probes = [client.is_server_live(), client.is_server_ready(), client.is_model_ready("model"), client.is_model_ready("x")]
extensions = client.get_server_metadata()["extensions"]
print(json.dumps({"probes": probes, "extensions": extensions, "input": metadata["inputs"][0], "refusal": refusal}))
