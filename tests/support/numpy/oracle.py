"""Answers the questions of questions.cjs: JSON in, JSON out. tests/cases/index.cjs describes a row."""

import base64
import functools
import json
import math
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from dtypes import Array, Refusal, cast, kind, promote, promote_with_scalar, result_dtype

Axes = int | tuple[int, ...] | None
Json = dict[str, Any]


def wide(a: Array) -> Array:
    return a.astype(np.complex128 if a.dtype.kind == "c" else np.float64)


def extended(a: Array) -> Array:
    return a.astype(np.clongdouble) if a.dtype.kind == "c" else a


def over_axes(a: Array, axis: Axes, keepdims: bool, of: Callable[..., Any]) -> Any:
    """Gives several axes, as one in row-major order, to a function that takes one."""
    axes = sorted(np.lib.array_utils.normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim))
    moved = np.moveaxis(a, axes, range(-len(axes), 0))
    result = of(moved.reshape(*moved.shape[: a.ndim - len(axes)], math.prod(a.shape[i] for i in axes)), axis=-1)
    return np.expand_dims(result, axes) if keepdims else result


def norm(a: Array, axis: Axes, keepdims: bool, ord: float = 2) -> Any:
    return over_axes(wide(a), axis, keepdims, functools.partial(np.linalg.norm, ord=ord))


def logsumexp(a: Array, axis: Axes, keepdims: bool) -> Any:
    return over_axes(wide(a), axis, keepdims, np.logaddexp.reduce)


def log_softmax(a: Array, axis: int) -> Any:
    gaps = wide(a) - wide(a).max(axis, keepdims=True, initial=-np.inf)
    return gaps - np.log(np.exp(gaps).sum(axis, keepdims=True))


def median(a: Array, axis: Axes, keepdims: bool) -> Any:
    return over_axes(wide(a), axis, keepdims, np.median)


def quantile(a: Array, q: Any, axis: Axes, keepdims: bool, method: Any) -> Any:
    """No elements give NaN, as for the median, where NumPy fails."""
    if a.size == 0:
        return np.full(np.shape(q) + np.sum(a, axis, keepdims=keepdims).shape, np.nan)
    return np.quantile(wide(a), np.array(q, float), axis, keepdims=keepdims, method=method)


def one_nan(a: Array) -> Array:
    """Complex NaNs have many forms. The first stands for them all."""
    return np.where(a != a, a[a != a][0], a) if a.dtype.kind == "c" and (a != a).any() else a


def weighted_mean(a: Array, weights: Array) -> Any:
    try:
        return np.average(wide(a), -1, wide(weights))
    except ZeroDivisionError as error:
        raise Refusal("ARGUMENT") from error


def descending_order(a: Array, axis: int | None) -> Any:
    ranks = np.unique(a, return_inverse=True)[1]
    return np.argsort(-ranks, axis, kind="stable")


def first(count: int, length: int) -> Array:
    if count > length:
        raise Refusal("ARGUMENT")
    return np.arange(count)


def edges(a: Array) -> Array:
    if a.ndim != 1 or a.size < 2 or np.isnan(a).any():
        raise Refusal("any")
    return wide(a)


def sorted_eig(a: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eig(a)
    order = np.argsort(values.real)
    return np.take_along_axis(values, order, -1), np.take_along_axis(vectors, order[..., None, :], -1)


def least_squares(a: Array, b: Array) -> list[Array]:
    """NumPy takes no batch."""
    parts = [np.array(part) for part in zip(*map(np.linalg.lstsq, a, b), strict=True)]
    return [part if part.size else part.ravel() for part in parts]


def add_at(a: Array, index: Any, values: Array) -> Array:
    np.add.at(a, index, values)
    return a


def joined(re: Array, im: Array) -> Array:
    """A product with 1j would turn infinities into NaN."""
    return np.stack(np.broadcast_arrays(wide(re), wide(im)), -1).view(np.complex128)[..., 0]


def frames(a: Array, size: int, hop: int) -> Array:
    return np.lib.stride_tricks.sliding_window_view(wide(a), size, -1)[..., ::hop, :]


def overlap_add(parts: Array, hop: int) -> Array:
    *batch, count, size = parts.shape
    total = np.zeros([*batch, size + hop * (count - 1)], parts.dtype)
    for index in range(count):
        total[..., index * hop : index * hop + size] += parts[..., index, :]
    return total


def assign(a: Array, index: Any, values: Array) -> Array:
    a[index] = values
    return a


def parse_complex(text: str) -> complex:
    return complex(*map(float, text.split()))


def read_input(given: Json) -> Array:
    dtype = given["dtype"]
    parsers: dict[str, Callable[[str], Any]] = {"s": str, "f": float, "c": parse_complex}
    parse = parsers.get(kind(dtype), int)
    held = {"string": "U40", "bfloat16": "float32"}.get(dtype, dtype)
    return np.array([parse(text) for text in given["values"]], held).reshape(given["shape"])


def read_scalar(row: Json) -> list[float]:
    if "scalar" not in row:
        return []
    value = float(row["scalar"]["text"])
    return [{"number": value, "bigint": int(value), "boolean": bool(value)}[row["scalar"]["type"]]]


def operand_dtype(row: Json, dtypes: list[str]) -> str:
    rule = row.get("operands", "promote")
    if not dtypes:
        return "float64"
    if rule == "own":
        dtype = dtypes[0]
    elif rule == "float" and all(kind(each) in "biu" for each in dtypes):
        dtype = "float32"
    else:
        dtype = functools.reduce(promote_with_scalar, read_scalar(row), functools.reduce(promote, dtypes))
    if rule == "compare" and kind(dtype) in "fc" and any(kind(each) in "iu" for each in dtypes):
        dtype = promote(dtype, "float64")
    if any(kind(each) not in row.get("kinds", "biuf") for each in (dtypes if rule == "own" else [dtype])):
        raise Refusal("DTYPE")
    return dtype


def encode(result: Any, dtype: str) -> Json:
    values = cast(np.asarray(result), dtype)
    if dtype == "string":
        return {"dtype": dtype, "shape": values.shape, "data": values.ravel().tolist()}
    sent = values if dtype.endswith("int64") else wide(values)
    return {"dtype": dtype, "shape": values.shape, "data": base64.b64encode(sent.tobytes()).decode()}


def rounds(row: Json, held: str) -> bool:
    return (held in "fc" and "ulps" in row) or (held == "c" and "complexUlps" in row)


def answer(row: Json, inputs: list[Json]) -> list[Json]:
    dtype = operand_dtype(row, [each["dtype"] for each in inputs if each["isValue"]])
    if row.get("needsAxis") and inputs[0]["shape"] == []:
        raise Refusal("any")

    def convert(value: Array) -> Array:
        if row.get("widensFactors") and dtype == "float16" and value.dtype.kind in "iu" and "scalar" not in row:
            return value.astype(np.float32)
        converted = value.copy() if row.get("operands") == "own" and not row.get("writes") else cast(value, dtype)
        return wide(converted) if rounds(row, converted.dtype.kind) else converted

    arrays = [convert(each["array"]) if each["isValue"] else each["array"] for each in inputs]
    arrays += [convert(np.array(scalar)) for scalar in read_scalar(row)]
    try:
        results = eval(row["code"], globals(), dict(zip("abc", arrays, strict=False)))
    except (ValueError, IndexError, TypeError) as error:
        raise Refusal("any") from error
    if not isinstance(results, tuple | list):
        results = [results]
    rules = row.get("result", "same")
    return [
        encode(result, result_dtype(rules if isinstance(rules, str) else rules[index], dtype))
        for index, result in enumerate(results)
    ]


def main() -> None:
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    request = json.load(sys.stdin.buffer)
    for row in request["rows"]:
        row["code"] = compile(row["numpy"], row["name"], "eval")
    for given in request["inputs"]:
        given["array"] = read_input(given)
    answers: list[str | list[Json]] = []
    for row, *inputs in request["questions"]:
        try:
            answers.append(answer(request["rows"][row], [request["inputs"][index] for index in inputs]))
        except Refusal as refusal:
            answers.append(refusal.args[0])
    sys.stdout.write(json.dumps(answers))


if __name__ == "__main__":
    main()
