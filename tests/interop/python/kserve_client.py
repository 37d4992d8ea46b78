"""kserve_client.py URL INPUTS OUTPUTS: runs `model` on one .npz file, writes another, and prints its readiness."""

import asyncio
import json
import sys

from arrays import load, save
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig
from kserve.utils.numpy_codec import from_np_dtype


async def call(url: str, inputs_path: str, outputs_path: str) -> bool:
    inputs = []
    for name, array in load(inputs_path).items():
        inputs.append(InferInput(name, list(array.shape), from_np_dtype(array.dtype)))
        inputs[-1].set_data_from_numpy(array)
    client = InferenceRESTClient(RESTConfig(protocol="v2"))
    reply = await client.infer(url, InferRequest("model", inputs), model_name="model")
    save(outputs_path, {output.name: output.as_numpy() for output in reply.outputs})
    probes = [client.is_server_live(url), client.is_server_ready(url), client.is_model_ready(url, "model")]
    return all(await asyncio.gather(*probes))


print(json.dumps(asyncio.run(call(*sys.argv[1:]))))
