#include "kernels/move/gather.h"

#include "base/shared_bytes.h"
#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Shorter runs under one position move faster element by element than through a call.
constexpr size_t kLongRun = 8;

// Wraps in 32 bits, as addresses past 2 GiB need it to.
FT_INLINE std::byte* jumped(std::byte* place, const std::byte* position, ptrdiff_t jump) {
  return place + static_cast<ptrdiff_t>(load<uint32_t>(position) * static_cast<size_t>(jump));
}

// Calls row(target, source, positions) with the start of each row.
template <class Row>
FT_INLINE void each_row(IndexedMove move, Row row) {
  for (; move.rows != 0; --move.rows) {
    row(move.target.data, move.source.data, move.positions.data);
    move.target.data += move.target.row_step;
    move.source.data += move.source.row_step;
    move.positions.data += move.positions.row_step;
  }
}

template <class T, class Combine>
void each_element(const IndexedMove move, Combine combine) {
  each_row(move, [&](std::byte* target, std::byte* source, const std::byte* position) {
    for (size_t left = move.columns; left != 0; --left) {
      combine(*reinterpret_cast<T*>(jumped(target, position, move.target_jump)),
              *reinterpret_cast<const T*>(jumped(source, position, move.source_jump)));
      target += move.target.column_step;
      source += move.source.column_step;
      position += move.positions.column_step;
    }
  });
}

template <class T>
void copy_each(const IndexedMove& move) {
  each_element<T>(move, [](T& target, const T& source) { target = source; });
}

// The commonest gather, with few enough variables to keep in registers: dense words, picked along the row.
void gather_words(const IndexedMove move) {
  each_row(move, [&](std::byte* target, std::byte* source, const std::byte* positions) {
    const auto pick = [&](size_t at) { return load<uint32_t>(jumped(source, positions + at, move.source_jump)); };
    const size_t end = move.columns * 4;
    size_t at = 0;
    for (; end - at >= 16; at += 16) store(target + at, u32x4{pick(at), pick(at + 4), pick(at + 8), pick(at + 12)});
    for (; at != end; at += 4) store(target + at, pick(at));
  });
}

template <class T>
void add_each(const IndexedMove& move) {
  if constexpr (std::is_floating_point_v<T>) {
    using V = Vector<T>;
    if (move.positions.column_step == 0 && move.target.column_step == sizeof(T) &&
        move.source.column_step == sizeof(T)) {
      return each_row(move, [&](std::byte* row, const std::byte* values, const std::byte* position) {
        auto* target = reinterpret_cast<T*>(jumped(row, position, move.target_jump));
        const auto* source = reinterpret_cast<const T*>(values);
        const size_t count = move.columns;
        size_t i = 0;
        for (; i + kLanes<V> <= count; i += kLanes<V>) store(target + i, load<V>(target + i) + load<V>(source + i));
        for (; i < count; ++i) target[i] += source[i];
      });
    }
  }
  each_element<T>(move, [](T& target, T source) { target += source; });
}

}  // namespace

void copy_indexed(DType dtype, const IndexedMove& move) {
  if (move.positions.column_step == 0 && move.columns >= kLongRun) {
    return each_row(move, [&](std::byte* target, std::byte* source, const std::byte* position) {
      copy_elements(dtype, {jumped(target, position, move.target_jump), 0, move.target.column_step},
                    {jumped(source, position, move.source_jump), 0, move.source.column_step}, 1, move.columns);
    });
  }
  if (dtype == DType::kString) return copy_each<SharedBytes>(move);
  static_assert(kMaxWidth == 16);
  switch (width_of(dtype)) {
    case 1: return copy_each<uint8_t>(move);
    case 2: return copy_each<uint16_t>(move);
    case 8: return copy_each<uint64_t>(move);
    case 16: return copy_each<u32x4>(move);
    default:
      const bool is_common = move.target_jump == 0 && move.target.column_step == 4 && move.source.column_step == 0 &&
                             move.positions.column_step == 4;
      return is_common ? gather_words(move) : copy_each<uint32_t>(move);
  }
}

void add_indexed(DType dtype, const IndexedMove& move) {
  switch (kind_of(dtype)) {
    case Kind::kFloat: return dtype == DType::kFloat32 ? add_each<float>(move) : add_each<double>(move);
    case Kind::kComplex: {
      IndexedMove imaginary = move;
      imaginary.target.data += width_of(dtype) / 2;
      imaginary.source.data += width_of(dtype) / 2;
      add_indexed(real_dtype(dtype), move);
      return add_indexed(real_dtype(dtype), imaginary);
    }
    case Kind::kBool: return each_element<uint8_t>(move, [](uint8_t& sum, uint8_t term) { sum |= term; });
    case Kind::kString: return;
    case Kind::kInt:
    case Kind::kUint: break;
  }
  switch (width_of(dtype)) {
    case 1: return add_each<uint8_t>(move);
    case 2: return add_each<uint16_t>(move);
    case 4: return add_each<uint32_t>(move);
    default: return add_each<uint64_t>(move);
  }
}

bool are_all_below(const uint32_t* values, size_t count, uint32_t limit) {
  u32x4 largest{};
  for (; count >= 4; count -= 4, values += 4) largest = greater(largest, load<u32x4>(values));
  for (; count != 0; --count) largest = greater(largest, splat<u32x4>(*values++));
  return !any(largest >= limit);
}

size_t resolve_indices(uint32_t* positions, const int64_t* indices, size_t count, int64_t lowest, int64_t size) {
  size_t done = 0;
  for (; done < count && indices[done] >= lowest && indices[done] < size; ++done) {
    positions[done] = static_cast<uint32_t>(indices[done] + (indices[done] < 0 ? size : 0));
  }
  return done;
}

size_t count_true(const uint8_t* mask, size_t count) {
  size_t total = 0;
  for (; count >= 16; count -= 16, mask += 16) {
    const auto halves = std::bit_cast<Vector<uint64_t>>(load<u8x16>(mask) != 0);
    total += static_cast<size_t>(std::popcount(halves[0]) + std::popcount(halves[1])) / 8;
  }
  for (; count != 0; --count) total += *mask++ != 0 ? 1 : 0;
  return total;
}

void find_true(uint32_t* positions, const uint8_t* mask, size_t wanted) {
  // Always storing, and moving on only after a true one, leaves no branch to mispredict.
  for (uint32_t next = 0, found = 0; found < wanted; ++next) {
    positions[found] = next;
    found += mask[next] != 0 ? 1 : 0;
  }
}

}  // namespace ft::kernels
