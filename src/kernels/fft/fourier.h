// The discrete Fourier transform of any length, in O(n log n).
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/fft/stockham.h"

namespace ft::kernels {

// Between dense arrays of [rows, length, 2] that are not empty. Neither direction divides by the length.
class FourierTransform {
 public:
  FourierTransform(DType dtype, size_t rows, size_t length);

  uint64_t workspace_bytes() const;
  void run(std::byte* workspace, std::byte* in, std::byte* out, bool is_inverse) const;

 private:
  bool convolves() const { return padded_ != length_; }
  uint64_t array_bytes(size_t columns) const;
  // Array `index` of those of that many columns that begin at `start`.
  SplitComplex array_at(std::byte* start, size_t columns, size_t index) const;
  void fill_tables(std::byte* tables, std::byte* scratch) const;
  void run_rows(std::byte* tables, std::byte* scratch, std::byte* in, std::byte* out, size_t count,
                bool is_inverse) const;

  DType dtype_;
  size_t rows_;
  size_t length_;
  uint64_t padded_;  // What Stockham's method is given.
  size_t group_;     // Rows that are transformed side by side.
  size_t parts_;
};

}  // namespace ft::kernels
