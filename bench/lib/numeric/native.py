"""Times NumPy. Each line of input is a JSON list of `[setup, statement]` or `[count]`, and gets one line in answer."""

import json
import sys
import timeit
from typing import Any

import numpy as np

print(np.__version__, flush=True)
timer = timeit.Timer()
for line in sys.stdin:
    request = json.loads(line)
    if len(request) == 2:
        names: dict[str, Any] = {"np": np, "rng": np.random.default_rng(0)}
        exec(request[0], names)
        timer = timeit.Timer(request[1], globals=names)
        print("ready", flush=True)
    else:
        print(timer.timeit(request[0]) * 1000, flush=True)
