"""Prints the float32 polynomial coefficients of src/kernels/math, highest degree first."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Curve = Callable[[Array], Array]


@dataclass(frozen=True)
class Fit:
    """Asks for the polynomial p that minimises the largest |p(t) - target(t)| * weight(t)."""

    name: str
    degree: int
    low: float
    high: float
    target: Curve
    weight: Curve


def solve(fit: Fit) -> tuple[Array, float]:
    """Lawson's iteration: least squares, reweighted by the error until it is level."""
    nodes = np.cos(np.pi * (np.arange(4000) + 0.5) / 4000)
    t = (fit.low + fit.high) / 2 + (fit.high - fit.low) / 2 * nodes
    basis = np.vander(t, fit.degree + 1) * fit.weight(t)[:, None]
    wanted = fit.target(t) * fit.weight(t)
    emphasis = np.ones_like(t)
    for _ in range(300):
        root = np.sqrt(emphasis)
        coefficients = np.linalg.lstsq(basis * root[:, None], wanted * root, rcond=None)[0]
        error = np.abs(basis @ coefficients - wanted)
        emphasis = emphasis * error / np.sum(emphasis * error)
    return coefficients.astype(np.float64), float(error.max())


def odd_series(name: str, degree: int, reach: float, function: Curve) -> Fit:
    """function(x) = x + x^3 p(x^2), in relative error."""
    return Fit(
        name,
        degree,
        1e-6,
        reach**2,
        lambda t: (function(np.sqrt(t)) / np.sqrt(t) - 1) / t,
        lambda t: t**1.5 / function(np.sqrt(t)),
    )


erf = np.vectorize(math.erf)
erfc = np.vectorize(math.erfc)

FITS = [
    Fit(
        "expm1(r) = r + r^2 p(r)",
        4,
        -0.3467,
        0.3467,
        lambda r: (np.expm1(r) - r) / r**2,
        lambda r: np.abs(r**2 / np.expm1(r)),
    ),
    Fit("2^f = 1 + f p(f)", 4, -0.5, 0.5, lambda f: (np.exp2(f) - 1) / f, lambda f: np.abs(f / np.exp2(f))),
    Fit(
        "log1p(f) = f + f^2 p(f)",
        8,
        math.sqrt(0.5) - 1,
        math.sqrt(2) - 1,
        lambda f: (np.log1p(f) - f) / f**2,
        lambda f: np.abs(f**2 / np.log1p(f)),
    ),
    odd_series("sin", 2, 0.786, np.sin),
    Fit(
        "cos(x) = 1 + x^2 p(x^2)",
        3,
        1e-6,
        0.786**2,
        lambda t: (np.cos(np.sqrt(t)) - 1) / t,
        lambda t: t / np.cos(np.sqrt(t)),
    ),
    odd_series("atan", 7, 1, np.arctan),
    odd_series("asin", 4, 0.5, np.arcsin),
    Fit(
        "erf(x) = x + x p(x^2)",
        6,
        1e-9,
        1,
        lambda t: erf(np.sqrt(t)) / np.sqrt(t) - 1,
        lambda t: np.sqrt(t) / erf(np.sqrt(t)),
    ),
    Fit(
        "erf(x) = 1 - exp(p(x - 1))",
        6,
        0,
        3,
        lambda u: np.log(erfc(u + 1)),
        lambda u: erfc(u + 1),
    ),
    Fit(
        "the normal distribution's tail past t = 2^(t p(t) - 1)",
        7,
        1e-6,
        6,
        lambda t: np.log2(erfc(t / math.sqrt(2))) / t,
        lambda t: t * np.maximum(t, 1) * erfc(t / math.sqrt(2)) / 2,
    ),
]

if __name__ == "__main__":
    for each in FITS:
        found, worst = solve(each)
        print(f"{each.name}: error {worst:.1e}")
        print("  " + ", ".join(f"{np.float32(value)!s}F" for value in found))
