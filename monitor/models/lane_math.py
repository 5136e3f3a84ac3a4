"""Matrix products and smooth functions on lanes, to float32 precision."""

import math

import numpy as np

from monitor.arrays import kernel
from monitor.models.lanes import (
    ROUNDER,
    WIDTH,
    Float32s,
    Lanes,
    doubled,
    load,
    maximum,
    multiply_add,
    spread,
    store,
)

LOG2_E = math.log2(math.e)
_SMALLEST_EXPONENT = -60  # nothing to a float32 sum, and far from the slow subnormal numbers
_EXP2_FIT = np.polynomial.Chebyshev.interpolate(np.exp2, 5, (-0.5, 0.5))
_EXP2 = tuple(_EXP2_FIT.convert(kind=np.polynomial.Polynomial).coef.astype(np.float64).tolist())
# Abramowitz and Stegun, formula 7.1.26
_ERFC_SCALE, _ERFC = 0.3275911, (0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)


@kernel
def _polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    value = spread(coefficients[-1])
    for degree in range(len(coefficients) - 2, -1, -1):
        value = multiply_add(value, x, coefficients[degree])
    return value


@kernel
def exp2(exponent: Lanes) -> Lanes:  # at most 127
    exponent = maximum(exponent, _SMALLEST_EXPONENT)
    whole = exponent + ROUNDER
    return doubled(_polynomial(_EXP2, exponent - (whole - ROUNDER)), whole)


@kernel
def gelu(x: Lanes) -> Lanes:
    size = maximum(x, 0 - x)
    t = 1 / multiply_add(size, _ERFC_SCALE / math.sqrt(2), 1)
    erfc = _polynomial(_ERFC, t) * t * exp2(x * x * (-LOG2_E / 2))
    return multiply_add(size * -0.5, erfc, maximum(x, 0))


@kernel
def multiply(numbers: Float32s, rows: Float32s, product: Float32s, panel: int, bias: Lanes) -> None:
    """(n, m) @ (m, WIDTH) + bias, into one panel of WIDTH columns of `product`. Four must divide n."""
    panels = product.shape[1] // WIDTH
    for start in range(len(numbers) // 4):
        at = np.uint64(4 * start)
        one, two, three = at + np.uint64(1), at + np.uint64(2), at + np.uint64(3)  # unsigned: no test for wrapping
        a = b = c = d = bias  # four sums at once hide the latency of each
        for inner in range(numbers.shape[1]):
            row = load(rows, inner)
            a, b = multiply_add(numbers[at, inner], row, a), multiply_add(numbers[one, inner], row, b)
            c, d = multiply_add(numbers[two, inner], row, c), multiply_add(numbers[three, inner], row, d)
        for offset, lanes in enumerate((a, b, c, d)):
            store(product, (4 * start + offset) * panels + panel, lanes)
