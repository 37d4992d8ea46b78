"""The other end of a GraphPipe exchange, with messages by Oracle's `graphpipe` package.

`graphpipe_peer.py serve` prints a port, and there answers each input with its elements in reverse order.
`graphpipe_peer.py call URL` sends every type to a server, and prints in JSON what it sent and what came back.
`graphpipe_peer.py execute URL INPUTS OUTPUTS` runs a model on one .npz file, and writes another.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock
from urllib.request import urlopen

import numpy as np
from arrays import NUMERIC, TEXTS, describe, reverse, sample, save

# The package pins 2018's requests and flatbuffers, which import what Python has since removed. Neither is needed.
sys.modules.update(requests=mock.Mock(), imp=mock.Mock())
from graphpipe import convert, remote  # noqa: E402

METADATA = {
    "name": "reverser",
    "version": "1.0",
    "server": "python",
    "description": "Größe egal",
    "inputs": [{"name": "x", "description": "any rows", "shape": [-1, 3], "type": np.dtype("int16")}],
    "outputs": [{"name": "y", "shape": [2**40], "type": np.dtype("O")}],
}


class Reverser(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = convert.deserialize_request(self.rfile.read(int(self.headers["content-length"])))
        if request is None:
            reply = convert.serialize_metadata_response(METADATA)
        else:
            heard = np.array([request.config, *request.input_names, *request.output_names])
            outputs = [reverse(each) for each in request.input_tensors]
            reply = convert.serialize_infer_response([heard, *outputs])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(reply)


def post(url: str, data: bytes) -> bytes:
    with urlopen(url, bytes(data)) as response:
        return bytes(response.read())


def execute(url: str, inputs_path: str, outputs_path: str) -> list[str]:
    remote.requests.post = lambda uri, data: mock.Mock(status_code=200, content=post(uri, data))
    given = np.load(inputs_path)
    # The package takes strings as bytes, and GraphPipe has no bool.
    carriers = {"U": np.char.encode, "b": lambda array: array.astype(np.uint8)}
    input_names, output_names = remote.get_input_names(url), remote.get_output_names(url)
    inputs = [carriers.get(given[name].dtype.kind, np.asarray)(given[name]) for name in input_names]
    save(outputs_path, dict(zip(output_names, remote.execute_multi(url, inputs, input_names, None), strict=True)))
    return output_names


def call(url: str) -> dict[str, object]:
    inputs = {dtype: sample(dtype, (3, 5)) for dtype in NUMERIC} | {"string": np.char.encode(TEXTS)}
    request = convert.InferReq("fast", list(inputs.values()), list(inputs), list(reversed(inputs)))
    outputs, errors = convert.deserialize_infer_response(post(url, convert.serialize_infer_request(request)))
    metadata = convert.deserialize_metadata_response(post(url, convert.serialize_metadata_request()))
    port = metadata.Inputs(0)
    return {
        "sent": [describe(each) for each in inputs.values()],
        "received": [describe(each) for each in outputs],
        "errors": errors,
        "metadata": [metadata.Name().decode(), port.Name().decode(), port.ShapeAsNumpy().tolist(), port.Type()],
    }


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        server = HTTPServer(("127.0.0.1", 0), Reverser)
        print(server.server_port, flush=True)
        server.serve_forever()
    elif sys.argv[1] == "execute":
        print(json.dumps(execute(*sys.argv[2:])))
    else:
        print(json.dumps(call(sys.argv[2])))
