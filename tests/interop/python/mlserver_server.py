"""mlserver_server.py PORT: serves version 3 of `reverser`, which gives each input back under its name, reversed."""

import asyncio
import sys

import numpy as np
from arrays import reverse
from mlserver import MLModel, MLServer, ModelSettings, Settings
from mlserver.codecs import NumpyCodec
from mlserver.errors import InferenceError
from mlserver.types import InferenceRequest, InferenceResponse, RequestInput, ResponseOutput


def answer(given: RequestInput) -> ResponseOutput:
    output = NumpyCodec.encode_output(given.name, reverse(NumpyCodec.decode_input(given)))
    # The codec makes a column of a vector.
    output.shape = given.shape
    return output


class Reverser(MLModel):
    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        names = [each.name for each in payload.inputs]
        if "poison" in names:
            raise InferenceError("zu größ")
        if "overflow" in names:
            return InferenceResponse(model_name=self.name, outputs=[NumpyCodec.encode_output("y", np.array([np.inf]))])
        return InferenceResponse(model_name=self.name, outputs=[answer(each) for each in payload.inputs])


if __name__ == "__main__":
    settings = Settings(
        host="127.0.0.1", http_port=int(sys.argv[1]), grpc_port=0, metrics_endpoint=None, parallel_workers=0
    )
    model = ModelSettings(
        name="reverser",
        implementation=Reverser,
        versions=["3"],
        parameters={"version": "3"},
        inputs=[{"name": "x", "datatype": "FP32", "shape": [-1, 3]}],
    )

    async def main() -> None:
        await MLServer(settings).start([model])

    asyncio.run(main())
