// The discrete Fourier transform of any length, in O(n log n).
#pragma once

#include <cstddef>

#include "backends/cpu/fourier/smooth.h"
#include "base/dtype.h"

namespace ft::cpu {

// It computes in float64, whatever the dtype of the parts.
class FourierTransform {
 public:
  // A real signal of `length` samples has length / 2 + 1 bins.
  FourierTransform(DType dtype, size_t length, bool is_real, Direction direction, double scale);

  // Transforms dense signals that lie one after another, into `count` floats.
  void run(const std::byte* in, std::byte* out, size_t count);

 private:
  // What one row works in.
  struct Workspace {
    Point* first;
    Point* second;
    Point* scratch;
    size_t threads;
  };

  bool convolves() const { return padded_ != points_; }
  void take(Tables& tables, Tables& for_filter, const Workspace& workspace);
  // `in` may be the first array, and `out` the second.
  void run_complex(const Point* in, Point* out, const Workspace& workspace) const;
  void run_row(const std::byte* in, std::byte* out, const Workspace& workspace) const;

  DType dtype_;
  Direction direction_;
  double scale_;
  // A real signal of even length is taken as half as many points. One of odd length gets imaginary parts of 0.
  bool is_halved_;
  bool is_widened_;
  size_t parts_in_;
  size_t parts_out_;
  size_t points_;  // The length of the complex transform.
  size_t wanted_;  // How many of its bins are given or needed.
  size_t padded_;  // The length of the smooth one.
  SmoothTransform smooth_;
  Roots roots_;  // Of order 2 * points_.
  Point* chirp_;
  Point* filter_;
};

}  // namespace ft::cpu
