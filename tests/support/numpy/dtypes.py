"""The dtype rules of docs/numerics.md, written apart from the code under test."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Refusal(Exception):
    """The call must throw; the argument is its error code."""


def kind(dtype: str) -> str:
    return "f" if "float" in dtype else dtype[0]


def part(dtype: str) -> str:
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype)


def complex_of(dtype: str) -> str:
    return "complex128" if part(dtype) == "float64" else "complex64"


def promote(first: str, second: str) -> str:
    kinds = {kind(first), kind(second)}
    if first == second:
        return first
    if "s" in kinds:
        raise Refusal("DTYPE")
    if "c" in kinds:
        return "complex128" if "float64" in (part(first), part(second)) else "complex64"
    if kinds == {"f"}:
        return "float64" if "float64" in (first, second) else "float32"
    if "f" in kinds:
        return first if kind(first) == "f" else second
    common = np.promote_types(first, second)
    if common.kind == "f":
        raise Refusal("DTYPE")
    return common.name


def promote_with_scalar(dtype: str, scalar: float) -> str:
    """A JavaScript number is a Python float here, and a bigint an int."""
    if kind(dtype) in "bs":
        return promote(dtype, {bool: "bool", int: "int64", float: "float32"}[type(scalar)])
    if kind(dtype) in "fc":
        return dtype
    if scalar != int(scalar):
        return "float32"
    if not np.iinfo(dtype).min <= scalar <= np.iinfo(dtype).max:
        raise Refusal("DTYPE")
    return dtype


def result_dtype(rule: str, dtype: str) -> str:
    is_float = kind(dtype) in "fc"
    is_fine = part(dtype) == "float64" or (not is_float and dtype[-2:] in ("32", "64"))
    return {
        "same": dtype,
        "float": dtype if is_float else "float32",
        "precise": dtype if is_float else "float64" if is_fine else "float32",
        "precise magnitude": part(dtype) if is_float else "float64" if is_fine else "float32",
        "precise complex": "complex128" if is_fine else "complex64",
        "double": "complex128" if kind(dtype) == "c" else "float64",
        "part": part(dtype),
        "magnitude": part(dtype) if is_float else "float32",
        "complex": complex_of(dtype),
        "spectrum": complex_of(dtype) if is_float else "complex128",
        "signal": part(complex_of(dtype)) if is_float else "float64",
        "summary": "float64" if is_fine else "float32",
        "working": "float64" if dtype == "float64" else "float32",
        "sum": dtype if is_float else "uint64" if kind(dtype) == "u" else "int64",
    }.get(rule, rule)


def cast(values: Array, dtype: str) -> Array:
    """NumPy has no bfloat16, so those values are held in float32."""
    if (values.dtype.kind == "U") != (dtype == "string"):
        raise Refusal("DTYPE")
    if dtype == "string":
        return values.astype("U40")
    if values.dtype.kind == "c" and kind(dtype) not in "cb":
        raise Refusal("DTYPE")
    if dtype == "bfloat16":
        exact = values.astype(np.longdouble)
        spacing = np.ldexp(np.longdouble(1), np.maximum(np.frexp(exact)[1], -125) - 8)
        return np.asarray(np.rint(exact / spacing) * spacing).astype(np.float32)
    if values.dtype.kind == "f" and kind(dtype) in "iu":
        limits = np.iinfo(dtype)
        saturated = [0 if x != x else int(min(max(x, limits.min), limits.max)) for x in values.ravel().tolist()]
        return np.array(saturated, dtype).reshape(values.shape)
    return values.astype(dtype)
