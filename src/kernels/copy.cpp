#include "kernels/copy.h"

#include <utility>

#include "base/shared_bytes.h"
#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

// From here up, the engine's memory.copy repays the call out of the module that it costs.
constexpr size_t kBytesWorthMemcpy = 512;

template <class T>
void copy_run(std::byte* target, ptrdiff_t target_step, const std::byte* source, ptrdiff_t source_step, size_t count) {
  for (; count != 0; --count, target += target_step, source += source_step) {
    *reinterpret_cast<T*>(target) = *reinterpret_cast<const T*>(source);
  }
}

// Fills whole vectors of a dense run, and returns how many elements that was.
template <class T>
size_t copy_vectors(T* target, const std::byte* source, ptrdiff_t step, size_t count) {
  using V = Vector<T>;
  constexpr auto kWidth = static_cast<ptrdiff_t>(sizeof(T));
  if (step == kWidth && count >= kBytesWorthMemcpy / sizeof(T)) {
    std::memcpy(target, source, count * sizeof(T));
    return count;
  }
  const size_t whole = count - count % kLanes<V>;
  const auto produce = [&](auto next) {
    for (size_t i = 0; i < whole; i += kLanes<V>, source += step * static_cast<ptrdiff_t>(kLanes<V>))
      store(target + i, next());
    return whole;
  };
  if (step == kWidth) return produce([&] { return load<V>(source); });
  if (step == 0) return produce([value = splat<V>(load<T>(source))] { return value; });
  if constexpr (sizeof(T) == 4) {
    if (step == -kWidth) {
      return produce([&] {
        const V backward = load<V>(source - 3 * kWidth);
        return __builtin_shufflevector(backward, backward, 3, 2, 1, 0);
      });
    }
    return produce([&] {
      return V{load<T>(source), load<T>(source + step), load<T>(source + 2 * step), load<T>(source + 3 * step)};
    });
  }
  return 0;
}

template <class T>
void copy_rows(Plane target, Plane source, size_t rows, size_t columns) {
  for (; rows != 0; --rows, target.data += target.row_step, source.data += source.row_step) {
    ptrdiff_t done = 0;
    if constexpr (std::is_integral_v<T>) {
      if (target.column_step == sizeof(T)) {
        done = static_cast<ptrdiff_t>(
            copy_vectors(reinterpret_cast<T*>(target.data), source.data, source.column_step, columns));
      }
    }
    copy_run<T>(target.data + done * target.column_step, target.column_step, source.data + done * source.column_step,
                source.column_step, columns - static_cast<size_t>(done));
  }
}

Plane shifted(const Plane& plane, size_t row, size_t column) {
  return {
      plane.data + static_cast<ptrdiff_t>(row) * plane.row_step + static_cast<ptrdiff_t>(column) * plane.column_step,
      plane.row_step, plane.column_step};
}

// For a target that is dense along its rows and a source that is dense down its columns.
void transpose_words(const Plane& target, const Plane& source, size_t rows, size_t columns) {
  const size_t whole_rows = rows - rows % 4;
  const size_t whole_columns = columns - columns % 4;
  const ptrdiff_t from_step = source.column_step;
  const ptrdiff_t to_step = target.row_step;
  for (size_t row = 0; row < whole_rows; row += 4) {
    const std::byte* from = shifted(source, row, 0).data;
    std::byte* to = shifted(target, row, 0).data;
    for (size_t column = 0; column < whole_columns; column += 4, from += 4 * from_step, to += sizeof(u32x4)) {
      u32x4 block[4];
      FT_UNROLL for (ptrdiff_t i = 0; i < 4; ++i) block[i] = load<u32x4>(from + i * from_step);
      transpose(block[0], block[1], block[2], block[3]);
      FT_UNROLL for (ptrdiff_t i = 0; i < 4; ++i) store(to + i * to_step, block[i]);
    }
  }
  if (whole_columns < columns) {
    copy_rows<uint32_t>(shifted(target, 0, whole_columns), shifted(source, 0, whole_columns), whole_rows, columns % 4);
  }
  copy_rows<uint32_t>(shifted(target, whole_rows, 0), shifted(source, whole_rows, 0), rows % 4, columns);
}

Plane transposed(const Plane& plane) { return {plane.data, plane.column_step, plane.row_step}; }

}  // namespace

void copy_bits(size_t width, const Plane& target, const Plane& source, size_t rows, size_t columns) {
  if (width == 4 && rows >= 4 && columns >= 4 && target.column_step == 4 && source.row_step == 4 &&
      source.column_step != 4) {
    return transpose_words(target, source, rows, columns);
  }
  if (columns < 4 && rows > columns) return copy_bits(width, transposed(target), transposed(source), columns, rows);
  switch (width) {
    case 1: return copy_rows<uint8_t>(target, source, rows, columns);
    case 2: return copy_rows<uint16_t>(target, source, rows, columns);
    case 4: return copy_rows<uint32_t>(target, source, rows, columns);
    default: return copy_rows<uint64_t>(target, source, rows, columns);
  }
}

void copy_elements(DType dtype, const Plane& target, const Plane& source, size_t rows, size_t columns) {
  if (dtype == DType::kString) return copy_rows<SharedBytes>(target, source, rows, columns);
  copy_bits(width_of(dtype), target, source, rows, columns);
}

}  // namespace ft::kernels
