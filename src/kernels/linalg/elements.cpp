#include "kernels/linalg/elements.h"

#include <algorithm>

#include "kernels/common/lanes.h"
#include "kernels/move/copy.h"

namespace ft::kernels::linalg {
namespace {

using namespace simd;

void* pointer(size_t address) { return reinterpret_cast<void*>(address); }

// Calls visit(0), and for a complex matrix also visit(1).
template <class Visit>
FT_INLINE void for_each_part(const View& x, Visit visit) {
  for (size_t part = 0; part <= (x.is_complex() ? 1 : 0); ++part) visit(part);
}

Plane plane_of(const View& x, size_t part) {
  return {static_cast<std::byte*>(pointer(x.address + part * x.to_imaginary)), static_cast<ptrdiff_t>(x.row_step),
          static_cast<ptrdiff_t>(x.column_step)};
}

// Whether a loop down the columns would be the short or the strided one.
bool runs_along_rows(const View& x) { return x.columns != 1 && (x.rows == 1 || x.row_step != x.width); }

template <class T>
[[gnu::noinline]] void divide_run(T* values, size_t count, T divisor) {
  for_lanes<T>(count, [&]<class V>(V, size_t at) { store(values + at, load<V>(values + at) / divisor); });
}

// The bits of magnitudes are in the order of their values, with NaN last.
template <class T, class Bits>
[[gnu::noinline]] void find_largest(Largest& found, size_t address, size_t step, size_t count) {
  Bits most = 0;
  size_t place = 0;
  for (size_t row = 0; row < count; ++row, address += step) {
    const Bits bits = load<Bits>(pointer(address)) << 1;
    place = bits > most ? row : place;
    most = bits > most ? bits : most;
  }
  const double size = std::bit_cast<T>(most >> 1);
  if (!(size <= found.size) && found.size == found.size) found = {size, place};
}

[[gnu::noinline]] void swap_runs(size_t first, size_t second, size_t step, size_t count, size_t width) {
  const auto exchange = [&]<class T>(T, size_t at) {
    const auto kept = load<T>(pointer(first + at));
    store(pointer(first + at), load<T>(pointer(second + at)));
    store(pointer(second + at), kept);
  };
  size_t at = 0;
  const size_t end = count * step;
  if (step == width) {
    for (; at + sizeof(u32x4) <= end; at += sizeof(u32x4)) exchange(u32x4{}, at);
  }
  for (; at != end; at += step) width == sizeof(uint64_t) ? exchange(uint64_t{}, at) : exchange(uint32_t{}, at);
}

// For a target that is dense along its rows, and a source that is dense down its columns. It moves two rows of a cache
// line at a time, and returns how many columns that covered.
[[gnu::noinline]] size_t transpose_doubles(const View& target, const View& source) {
  constexpr size_t kColumns = 8;
  const size_t source_step = source.column_step;
  const size_t target_step = target.row_step;
  size_t column = 0;
  for (; column + kColumns <= target.columns; column += kColumns) {
    for (size_t next = 0; next < target.rows; next += 2) {
      const size_t row = std::min(next, target.rows - 2);
      const size_t from = source.address_of(row, column);
      auto* to = static_cast<double*>(pointer(target.address_of(row, column)));
      auto* below = static_cast<double*>(pointer(reinterpret_cast<size_t>(to) + target_step));
      FT_UNROLL for (size_t i = 0; i < kColumns; i += 2) {
        const auto x = load<f64x2>(pointer(from + i * source_step));
        const auto y = load<f64x2>(pointer(from + (i + 1) * source_step));
        store(to + i, __builtin_shufflevector(x, y, 0, 2));
        store(below + i, __builtin_shufflevector(x, y, 1, 3));
      }
    }
  }
  return column;
}

FT_COMPACT void copy_slowly(const View& target, const View& source, Number divisor) {
  for (size_t column = 0; column < target.columns; ++column) {
    for (size_t row = 0; row < target.rows; ++row) set(target, row, column, over(get(source, row, column), divisor));
  }
}

}  // namespace

[[gnu::noinline]] Number get(const View& x, size_t row, size_t column) {
  const auto read = [&](size_t at) -> double {
    return x.width == sizeof(double) ? load<double>(pointer(at)) : load<float>(pointer(at));
  };
  const size_t at = x.address_of(row, column);
  if (!x.is_complex()) return real(read(at));
  const double imaginary = read(at + x.to_imaginary);
  return Number{read(at), x.is_conjugated != 0 ? 0 - imaginary : imaginary};
}

[[gnu::noinline]] void set(const View& x, size_t row, size_t column, Number value) {
  const auto write = [&](size_t at, double part) {
    x.width == sizeof(double) ? store(pointer(at), part) : store(pointer(at), static_cast<float>(part));
  };
  const size_t at = x.address_of(row, column);
  if (x.is_complex()) write(at + x.to_imaginary, x.is_conjugated != 0 ? 0 - value[1] : value[1]);
  write(at, value[0]);
}

FT_COMPACT void copy(const View& target, const View& source) {
  if (target.rows == 0 || target.columns == 0) return;
  if (target.width != source.width || target.is_complex() != source.is_complex() ||
      (target.is_complex() && target.is_conjugated != source.is_conjugated)) {
    return copy_slowly(target, source, real(1));
  }
  if (target.rows != 1 && (target.columns == 1 || target.row_step < target.column_step))
    return copy(target.transposed(), source.transposed());
  if (target.width == sizeof(double) && target.column_step == sizeof(double) && source.row_step == sizeof(double) &&
      target.rows > 1 && !target.is_complex()) {
    if (const size_t done = transpose_doubles(target, source); done != 0)
      return copy(target.from(0, done), source.from(0, done));
  }
  for_each_part(target, [&](size_t part) {
    copy_bits(target.width, plane_of(target, part), plane_of(source, part), target.rows, target.columns);
  });
}

FT_COMPACT void fill(const View& x, Number value) {
  Number stored;
  const View source{.address = reinterpret_cast<size_t>(&stored),
                    .to_imaginary = x.is_complex() ? sizeof(double) : 0,
                    .width = x.width,
                    .is_conjugated = x.is_conjugated};
  set(source, 0, 0, value);
  copy(x, source);
}

FT_COMPACT void clear(const View& x) { fill(x, real(0)); }

FT_COMPACT void swap_rows(const View& x, size_t first, size_t second) {
  if (first == second) return;
  for_each_part(x, [&](size_t part) {
    const size_t start = x.address + part * x.to_imaginary;
    swap_runs(start + first * x.row_step, start + second * x.row_step, x.column_step, x.columns, x.width);
  });
}

FT_COMPACT void swap_columns(const View& x, size_t first, size_t second) { swap_rows(x.transposed(), first, second); }

FT_COMPACT void copy_above_diagonal(const View& target, const View& source) {
  for (size_t column = 1; column < target.columns; ++column)
    copy(target.part(0, column, column, 1), source.from(0, column));
}

FT_COMPACT void clear_above_diagonal(const View& x) {
  for (size_t column = 1; column < x.columns; ++column) clear(x.part(0, column, column, 1));
}

FT_COMPACT void divide(const View& x, Number divisor) {
  if (runs_along_rows(x)) return divide(x.transposed(), divisor);
  if (divisor[1] != 0 || (x.row_step != x.width && x.rows != 1)) return copy_slowly(x, x, divisor);
  for (size_t column = 0; column < x.columns; ++column) {
    for_each_part(x, [&](size_t part) {
      void* run = pointer(x.address_of(0, column) + part * x.to_imaginary);
      if (x.width == sizeof(double)) return divide_run(static_cast<double*>(run), x.rows, divisor[0]);
      divide_run(static_cast<float*>(run), x.rows, static_cast<float>(divisor[0]));
    });
  }
}

FT_COMPACT void shift(const View& x, int exponent) {
  // Each divisor has to fit the dtype.
  const int longest = x.width == sizeof(double) ? 1000 : 120;
  for (int step = 0; exponent != 0; exponent -= step) {
    step = std::clamp(exponent, -longest, longest);
    divide(x, shifted(real(1), -step));
  }
}

FT_COMPACT Largest largest(const View& x) {
  if (runs_along_rows(x) && x.column_step < x.row_step) return largest(x.transposed());
  Largest found{};
  for (size_t column = 0; column < x.columns; ++column) {
    for_each_part(x, [&](size_t part) {
      const size_t run = x.address_of(0, column) + part * x.to_imaginary;
      if (x.width == sizeof(double)) return find_largest<double, uint64_t>(found, run, x.row_step, x.rows);
      find_largest<float, uint32_t>(found, run, x.row_step, x.rows);
    });
  }
  return found;
}

FT_COMPACT int normalize(const View& x, int exponent) {
  const int excess = exponent_of(largest(x).size) - exponent;
  shift(x, -excess);
  return excess;
}

}  // namespace ft::kernels::linalg
