"""kserve_server.py PORT: serves `reverser`, which gives each input back under its name, reversed."""

import sys
from typing import Any

import uvicorn
from arrays import reverse
from kserve import InferOutput, InferRequest, InferResponse, Model, ModelServer
from kserve.errors import InvalidInput


class Reverser(Model):
    def get_input_types(self) -> list[dict[str, object]]:
        return [{"name": "x", "datatype": "FP32", "shape": [-1, 3]}]

    def predict(self, payload: InferRequest, headers: object = None) -> InferResponse:
        if payload.get_input_by_name("poison"):
            raise InvalidInput("zu größ")
        outputs = [
            InferOutput(each.name, each.shape, each.datatype, reverse(each.as_numpy())) for each in payload.inputs
        ]
        return InferResponse(
            "reply",
            self.name,
            outputs,
            use_binary_outputs=payload.use_binary_outputs,
            requested_outputs=payload.request_outputs,
        )


class OnLoopback(uvicorn.Config):
    """KServe has no setting for its address."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"host": "127.0.0.1"})


uvicorn.Config = OnLoopback
model = Reverser("reverser")
model.ready = True
ModelServer(http_port=int(sys.argv[1]), enable_grpc=False).start([model])
