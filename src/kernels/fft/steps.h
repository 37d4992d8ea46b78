// The steps around the passes of a Fourier transform. A root or a factor turns in the given direction.
#pragma once

#include <cstddef>

#include "kernels/fft/points.h"

namespace ft::kernels {

// out[k] = in[k] * factors[k]. `out` may be `in`.
void multiply_points(Point* out, const Point* in, const Point* factors, size_t count, Direction direction);

// out[k] = in[k * in_step] * root k * root_step.
void twiddle_points(Point* out, const Point* in, size_t in_step, size_t count, const Roots& roots, size_t root_step,
                    Direction direction);

// out[k] = root k^2, of roots of order 2 * count.
void list_chirp(Point* out, size_t count, const Roots& roots);

// Copies [rows, columns] between arrays whose rows lie that many points apart.
void copy_points(Point* out, size_t out_step, const Point* in, size_t in_step, size_t rows, size_t columns);

void scale_parts(double* parts, size_t count, double factor);

// A real signal of 2 * half samples is also a complex one of `half` points. Forward, this turns the transform of that
// into the real signal's bins 0 to `half`. The inverse goes back, to twice that transform, and ignores the imaginary
// parts of the first and last bins. The roots are of order 2 * half. `out` may be `in`.
void untangle(Point* out, const Point* in, size_t half, const Roots& roots, Direction direction);

}  // namespace ft::kernels
