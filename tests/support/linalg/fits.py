"""Answers a JSON list of least-squares problems with NumPy's solution, and with the exact one in rationals."""

import json
import sys
from fractions import Fraction
from typing import Any

import numpy as np


def exact_solution(a: list[list[Fraction]], b: list[Fraction]) -> list[float]:
    """By the normal equations, which lose nothing without rounding."""
    columns = [*zip(*a, strict=True), tuple(b)]
    rows = [[sum(x * y for x, y in zip(u, v, strict=True)) for v in columns] for u in columns[:-1]]
    for index in range(len(rows)):
        pivot = [Fraction(each) / rows[index][index] for each in rows[index]]
        rows = [[x - row[index] * y for x, y in zip(row, pivot, strict=True)] for row in rows]
        rows[index] = list(pivot)
    return [float(row[-1]) for row in rows]


def answer(problem: dict[str, Any]) -> dict[str, Any]:
    a, b = np.array(problem["a"], float), np.array(problem["b"], float)
    solution, _, rank, _ = np.linalg.lstsq(a, b)
    exact = exact_solution([[Fraction(each) for each in row] for row in a.tolist()], [Fraction(each) for each in b])
    fitted = np.polyfit(problem["x"], b, a.shape[1] - 1).tolist() if "x" in problem else None
    return {"solution": solution.tolist(), "rank": int(rank), "exact": exact, "polyfit": fitted}


json.dump([answer(each) for each in json.load(sys.stdin)], sys.stdout)
