#include "kernels/move/copy.h"

#include <algorithm>

#include "base/shared_bytes.h"
#include "base/simd.h"
#include "kernels/common/lanes.h"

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
  if (step == kWidth && whole != 0) {
    // The last vector overlaps the one before it, which spares a loop over single elements.
    const auto* from = reinterpret_cast<const T*>(source);
    size_t done = 0;
    for (; done + 4 * kLanes<V> <= count; done += 4 * kLanes<V>) {
      FT_UNROLL for (size_t i = 0; i < 4 * kLanes<V>; i += kLanes<V>) {
        store(target + done + i, load<V>(from + done + i));
      }
    }
    for (; done < count; done += kLanes<V>) {
      const size_t at = std::min(done, count - kLanes<V>);
      store(target + at, load<V>(from + at));
    }
    return count;
  }
  if (step == 0 && whole != 0) {
    const V value = splat<V>(load<T>(source));
    store(target + count - kLanes<V>, value);
    produce([&] { return value; });
    return count;
  }
  if constexpr (sizeof(T) == 1) {
    // A channel of an image. The last few elements are left over, so that no load passes them.
    if (step >= 2 && step <= 4) {
      const u8x16 picks = u8x16{0, 1, 2, 3} * static_cast<uint8_t>(step);
      size_t done = 0;
      for (; done + 24 <= count; done += 16) {
        FT_UNROLL for (size_t at = 0; at < 16; at += 4, source += 4 * step) {
          store(target + done + at, std::bit_cast<u32x4>(look_up(load<u8x16>(source), picks))[0]);
        }
      }
      return done;
    }
  }
  if constexpr (sizeof(T) == 4) {
    if (step == -kWidth) {
      return produce([&] {
        const V backward = load<V>(source - 3 * kWidth);
        return __builtin_shufflevector(backward, backward, 3, 2, 1, 0);
      });
    }
    if (step == 2 * kWidth) {
      const auto evens = [&](size_t at) { return load_strided<V>(reinterpret_cast<const T*>(source) + 2 * at, 2); };
      size_t done = 0;
      for (; done + 16 <= count; done += 16, source = opaque(source + 128), target = opaque(target + 16)) {
        FT_UNROLL for (size_t at = 0; at < 16; at += 4) store(target + at, evens(at));
      }
      for (size_t at = 0; done + at < whole; at += 4) store(target + at, evens(at));
      return whole;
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

// For a target that is dense along its rows and a source that is dense down its columns, with at least four of each.
// It writes in order. The last squares overlap those before them.
void transpose_squares(const Plane& target, const Plane& source, size_t rows, size_t columns) {
  const ptrdiff_t from_step = source.column_step;
  const ptrdiff_t to_step = target.row_step;
  for (size_t next_row = 0; next_row < rows; next_row += 4) {
    const size_t row = std::min(next_row, rows - 4);
    const std::byte* from = shifted(source, row, 0).data;
    std::byte* to = shifted(target, row, 0).data;
    for (size_t left = columns - 4;;) {
      u32x4 square[4];
      FT_UNROLL for (ptrdiff_t i = 0; i < 4; ++i) square[i] = load<u32x4>(from + i * from_step);
      transpose(square[0], square[1], square[2], square[3]);
      FT_UNROLL for (ptrdiff_t i = 0; i < 4; ++i) store(to + i * to_step, square[i]);
      if (left == 0) break;
      const size_t step = std::min<size_t>(left, 4);
      left -= step;
      from += static_cast<ptrdiff_t>(step) * from_step;
      to += 4 * step;
    }
  }
}

// Reading a little of each line in turn defeats the prefetcher, and lines may compete for a few sets of the cache. So
// they are first copied to where they lie an odd number of cache lines apart. Only a call of this takes that stack.
[[gnu::noinline]] void transpose_by_buffer(const Plane& target, const Plane& source, size_t rows, size_t columns) {
  constexpr size_t kBufferStep = 4 * kTransposedSide + 64;
  alignas(64) std::byte buffer[kTransposedSide * kBufferStep];
  copy_rows<uint32_t>({buffer, kBufferStep, 4}, {source.data, source.column_step, 4}, columns, rows);
  transpose_squares(target, {buffer, 4, kBufferStep}, rows, columns);
}

void transpose_words(const Plane& target, const Plane& source, size_t rows, size_t columns) {
  const auto step = static_cast<size_t>(std::abs(source.column_step));
  const bool needs_buffer = step != 0 && (step % 256 == 0 || step >= 2048) && rows >= 64 && columns > 32;
  const auto cut = [](size_t at, size_t count) {
    return std::pair{std::min(at, count - 4), std::clamp<size_t>(count - at, 4, kTransposedSide)};
  };
  for (size_t next_column = 0; next_column < columns; next_column += kTransposedSide) {
    for (size_t next_row = 0; next_row < rows; next_row += kTransposedSide) {
      const auto [row, height] = cut(next_row, rows);
      const auto [column, width] = cut(next_column, columns);
      (needs_buffer ? transpose_by_buffer : transpose_squares)(shifted(target, row, column),
                                                               shifted(source, row, column), height, width);
    }
  }
}

Plane transposed(const Plane& plane) { return {plane.data, plane.column_step, plane.row_step}; }

}  // namespace

void copy_bits(size_t width, const Plane& target, const Plane& source, size_t rows, size_t columns) {
  if (width == 4 && rows >= 4 && columns >= 4 && target.column_step == 4 && source.row_step == 4 &&
      source.column_step != 4) {
    return transpose_words(target, source, rows, columns);
  }
  if (columns < 4 && rows > columns) return copy_bits(width, transposed(target), transposed(source), columns, rows);
  static_assert(kMaxWidth == 16);
  switch (width) {
    case 1: return copy_rows<uint8_t>(target, source, rows, columns);
    case 2: return copy_rows<uint16_t>(target, source, rows, columns);
    case 4: return copy_rows<uint32_t>(target, source, rows, columns);
    case 8: return copy_rows<uint64_t>(target, source, rows, columns);
    default: return copy_rows<u32x4>(target, source, rows, columns);
  }
}

void copy_elements(DType dtype, const Plane& target, const Plane& source, size_t rows, size_t columns) {
  if (dtype == DType::kString) return copy_rows<SharedBytes>(target, source, rows, columns);
  copy_bits(width_of(dtype), target, source, rows, columns);
}

}  // namespace ft::kernels
