"""Sample arrays, and the form in which the tests compare them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Description = dict[str, object]

NUMERIC = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)] + ["float16", "float32", "float64"]
TEXTS = np.array([["plain", "", "größe"], ["日本語", "🙂 ok", "a\0b"]])


def sample(dtype: str, shape: tuple[int, ...]) -> Array:
    """Seeded random bits, so that floats include NaNs and subnormals."""
    count = int(np.prod(shape))
    bits = np.random.default_rng(count).integers(0, 2 if dtype == "bool" else 256, count * np.dtype(dtype).itemsize)
    return bits.astype(np.uint8).view(dtype).reshape(shape)


def describe(array: Array) -> Description:
    """The dtype, the shape, and in hexadecimal the row-major little-endian bytes, or those of each string."""
    if array.dtype.kind in "SUO":
        strings = [each.encode() if isinstance(each, str) else bytes(each) for each in array.ravel().tolist()]
        return {"dtype": "string", "shape": array.shape, "hex": [each.hex() for each in strings]}
    little = array.astype(array.dtype.newbyteorder("<"))
    return {"dtype": array.dtype.name, "shape": array.shape, "hex": little.tobytes().hex()}


def load(path: str) -> dict[str, Array]:
    """Reads a .npz file, with its strings as objects, as the servers' clients and onnxruntime want them."""
    return {name: each.astype(object) if each.dtype.kind == "U" else each for name, each in np.load(path).items()}


def save(path: str, arrays: dict[str, Any]) -> None:
    """Writes a .npz file, in which strings are text and need no pickle."""

    def storable(array: Array) -> Array:
        if array.dtype.kind != "O":
            return array
        texts = [each.decode() if isinstance(each, bytes) else each for each in array.ravel()]
        return np.array(texts, dtype=str).reshape(array.shape)

    np.savez(path, allow_pickle=False, **{name: storable(array) for name, array in arrays.items()})


def reverse(array: Array) -> Array:
    """What the other programs' models do, so that a reply cannot be the request over again."""
    return np.array(array.ravel()[::-1]).reshape(array.shape)
