// A length with a large prime factor goes by Bluestein's method: with chirp[k] = exp(-pi i k^2 / length), the
// transform is chirp * ((chirp * x) convolved with conj(chirp)), and that convolution can have any longer length.
#include "kernels/fft/fourier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/common/lanes.h"
#include "kernels/move/copy.h"

namespace ft::kernels {
namespace {

enum Table : uint8_t { kRoots, kChirp, kFilter, kTableCount };

struct Phasor {
  double real;
  double imaginary;
};

// exp(-2 pi i numerator / denominator)
[[gnu::noinline]] Phasor turned(uint64_t numerator, uint64_t denominator) {
  const double angle = -2 * std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator);
  return {std::cos(angle), std::sin(angle)};
}

[[gnu::noinline]] void put(DType dtype, const SplitComplex& array, size_t index, double real, double imaginary) {
  with_float_type(dtype, [&]<class T>(T) {
    reinterpret_cast<T*>(array.real)[index] = static_cast<T>(real);
    reinterpret_cast<T*>(array.imaginary)[index] = static_cast<T>(imaginary);
  });
}

// Multiplies each row of [length, columns] by its factor.
[[gnu::noinline]] void modulate(DType dtype, const SplitComplex& values, const SplitComplex& factors, size_t length,
                                size_t columns) {
  with_float_type(dtype, [&]<class T>(T) {
    T* real = reinterpret_cast<T*>(values.real);
    T* imaginary = reinterpret_cast<T*>(values.imaginary);
    for (size_t row = 0, at = 0; row < length; ++row) {
      const T cosine = reinterpret_cast<const T*>(factors.real)[row];
      const T sine = reinterpret_cast<const T*>(factors.imaginary)[row];
      for (const size_t end = at + columns; at < end; ++at) {
        const T before = real[at];
        real[at] = before * cosine - imaginary[at] * sine;
        imaginary[at] = before * sine + imaginary[at] * cosine;
      }
    }
  });
}

}  // namespace

FourierTransform::FourierTransform(DType dtype, size_t rows, size_t length)
    : dtype_(dtype),
      rows_(rows),
      length_(length),
      padded_(suits_stockham(length) ? length : std::bit_ceil(2 * uint64_t{length} - 1)),
      // Enough to fill the vectors of the first pass, for as long as they fit a cache.
      group_(std::min<size_t>(rows, padded_ <= 128     ? 16
                                    : padded_ <= 16384 ? 4
                                                       : 1)),
      parts_(std::min(threads_for(std::min<size_t>(rows * length, 1 << 24) * 16), ceil_div(rows, group_))) {}

uint64_t FourierTransform::array_bytes(size_t columns) const {
  return 2 * (padded_ * columns + kStockhamSlack) * width_of(dtype_);
}

uint64_t FourierTransform::workspace_bytes() const {
  return 2 * parts_ * array_bytes(group_) + (convolves() ? kTableCount : 1) * array_bytes(1);
}

[[gnu::noinline]] SplitComplex FourierTransform::array_at(std::byte* start, size_t columns, size_t index) const {
  const auto bytes = static_cast<size_t>(array_bytes(columns));
  return {start + index * bytes, start + index * bytes + bytes / 2};
}

void FourierTransform::fill_tables(std::byte* tables, std::byte* scratch) const {
  const auto padded = static_cast<size_t>(padded_);
  const SplitComplex roots = array_at(tables, 1, kRoots);
  // A product of two roots is nearly as exact as a sine and a cosine, and far cheaper.
  constexpr size_t kFine = 32;
  Phasor fine[kFine];
  Phasor coarse{};
  for (size_t k = 0; k < padded; ++k) {
    if (k < kFine) fine[k] = turned(k, padded);
    if (k % kFine == 0) coarse = turned(k, padded);
    const auto [real, imaginary] = fine[k % kFine];
    put(dtype_, roots, k, coarse.real * real - coarse.imaginary * imaginary,
        coarse.real * imaginary + coarse.imaginary * real);
  }
  if (!convolves()) return;

  const auto bytes = static_cast<size_t>(array_bytes(1));
  const SplitComplex filter = array_at(tables, 1, kFilter);
  std::memset(filter.real, 0, bytes);
  // The way back from the spectrum does not divide by its length, so the filter does.
  const double scale = 1 / static_cast<double>(padded);
  for (size_t k = 0; k < length_; ++k) {
    const uint64_t period = 2 * uint64_t{length_};
    const auto [real, imaginary] = turned(uint64_t{k} * k % period, period);
    put(dtype_, array_at(tables, 1, kChirp), k, real, imaginary);
    for (const size_t at : {k, k == 0 ? 0 : padded - k}) put(dtype_, filter, at, real * scale, -imaginary * scale);
  }
  SplitComplex spare = array_at(scratch, 1, 0);
  std::memmove(filter.real, stockham(dtype_, padded, 1, roots, filter, spare).real, bytes);
}

void FourierTransform::run_rows(std::byte* tables, std::byte* scratch, std::byte* in, std::byte* out, size_t count,
                                bool is_inverse) const {
  const auto padded = static_cast<size_t>(padded_);
  const auto width = static_cast<ptrdiff_t>(width_of(dtype_));
  SplitComplex values = array_at(scratch, group_, 0);
  SplitComplex spare = array_at(scratch, group_, 1);
  const auto exchange = [&](std::byte* rows, bool writes_rows) {
    const SplitComplex arrays = is_inverse ? values.swapped() : values;
    for (std::byte* array : {arrays.real, arrays.imaginary}) {
      const Plane split{array, width, width * static_cast<ptrdiff_t>(count)};
      const Plane paired{rows, 2 * width * static_cast<ptrdiff_t>(length_), 2 * width};
      copy_bits(width_of(dtype_), writes_rows ? paired : split, writes_rows ? split : paired, count, length_);
      rows += width;
    }
  };
  const SplitComplex roots = array_at(tables, 1, kRoots);
  if (convolves()) std::memset(scratch, 0, static_cast<size_t>(array_bytes(group_)));
  exchange(in, false);
  if (convolves()) modulate(dtype_, values, array_at(tables, 1, kChirp), length_, count);
  values = stockham(dtype_, padded, count, roots, values, spare);
  if (convolves()) {
    modulate(dtype_, values, array_at(tables, 1, kFilter), padded, count);
    values = stockham(dtype_, padded, count, roots, values.swapped(), spare).swapped();
    modulate(dtype_, values, array_at(tables, 1, kChirp), length_, count);
  }
  exchange(out, true);
}

void FourierTransform::run(std::byte* workspace, std::byte* in, std::byte* out, bool is_inverse) const {
  const auto scratch_bytes = static_cast<size_t>(2 * array_bytes(group_));
  std::byte* tables = workspace + parts_ * scratch_bytes;
  fill_tables(tables, workspace);
  const size_t share = round_up(ceil_div(rows_, parts_), group_);
  parallel_for(parts_, [&](size_t part) {
    for (size_t row = part * share; row < std::min((part + 1) * share, rows_); row += group_) {
      const size_t offset = row * length_ * 2 * width_of(dtype_);
      run_rows(tables, workspace + part * scratch_bytes, in + offset, out + offset, std::min(group_, rows_ - row),
               is_inverse);
    }
  });
}

}  // namespace ft::kernels
