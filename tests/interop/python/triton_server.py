"""triton_server.py PORT: serves `reverser`, which gives each input back reversed, as `NAME_out`."""

import os
import sys
import sysconfig
from typing import Any

import numpy as np
from arrays import NUMERIC, reverse
from pytriton.model_config import ModelConfig, Tensor
from pytriton.triton import Triton, TritonConfig

DTYPES = {name: np.dtype(name).type for name in ["bool", *NUMERIC]} | {"string": np.object_}


def infer(requests: list[Any]) -> list[dict[str, Any]]:
    return [{f"{name}_out": reverse(array) for name, array in request.items()} for request in requests]


# Triton's Python back end must load this very Python's library, and not the system's.
os.environ["LD_LIBRARY_PATH"] = sysconfig.get_config_var("LIBDIR")
config = TritonConfig(http_address="127.0.0.1", http_port=int(sys.argv[1]), allow_grpc=False, allow_metrics=False)
with Triton(config=config) as triton:
    triton.bind(
        model_name="reverser",
        infer_func=infer,
        inputs=[Tensor(name=name, dtype=dtype, shape=(-1, -1), optional=True) for name, dtype in DTYPES.items()],
        outputs=[Tensor(name=f"{name}_out", dtype=dtype, shape=(-1, -1)) for name, dtype in DTYPES.items()],
        config=ModelConfig(batching=False),
    )
    triton.serve()
