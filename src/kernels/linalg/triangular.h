#pragma once

#include "kernels/linalg/view.h"

namespace ft::kernels::linalg {

enum class Triangle : uint8_t { kLower, kUpper, kUnitLower };

// Overwrites x with the solution of t * solution = x, reading only that triangle of t's first rows and columns.
void substitute(const View& t, Triangle triangle, const View& x);

// Room for the right-hand sides, in the layout in which `substitute` is fastest.
View take_sides(Workspace& workspace, const View& like, size_t rows, size_t columns);

// About half of `count`, and where it can be, a whole number of the GEMM's tiles.
size_t first_half(size_t count);

}  // namespace ft::kernels::linalg
