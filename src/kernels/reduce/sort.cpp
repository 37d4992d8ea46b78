#include "kernels/reduce/sort.h"

#include <limits>
#include <utility>

#include "base/shared_bytes.h"
#include "base/simd.h"
#include "kernels/common/compact.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Up to this many keys, comparing every pair beats the fixed cost of the radix passes.
constexpr size_t kMostRanked = 64;
constexpr size_t kDigits = 256;

template <class T>
void key_loop(void* out, const void* in, const void* /*unused*/, const void* parameters, size_t count) {
  using V = Vector<T>;
  using Bits = decltype(V{} < V{});
  const auto top_bit = splat<Bits>(std::numeric_limits<Lane<Bits>>::min());
  const auto reversal = splat<Bits>(*static_cast<const double*>(parameters) != 0 ? -1 : 0);
  for (size_t i = 0; i < count; i += kLanes<V>) {
    const V x = load<V>(static_cast<const T*>(in) + i);
    auto key = std::bit_cast<Bits>(x);
    if constexpr (IsFloat<V>) key = (x < 0 ? ~key : key | top_bit) | (x != x);
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) key ^= top_bit;
    store(static_cast<T*>(out) + i, key ^ reversal);
  }
}

template <class Key>
struct Keyed {
  Key* keys;
  int32_t* indices;
};

// A key's place is the number of keys below it. With no branch, the time does not depend on their order.
template <class Key>
FT_INLINE void rank_sort(Keyed<Key> from, Keyed<Key> to, size_t length) {
  // Wasm compares 64-bit lanes only as signed numbers.
  using Signed = std::make_signed_t<Key>;
  using V = Vector<Signed>;
  const auto key_at = [&](size_t i) { return static_cast<Signed>(from.keys[i]) ^ std::numeric_limits<Signed>::min(); };
  uint8_t ties[kMostRanked] = {};
  Signed ranks[kLanes<V>];
  for (size_t i = 0; i < length; ++i) {
    if (i % kLanes<V> == 0) {
      V own{};
      FT_UNROLL for (size_t lane = 0; lane < kLanes<V>; ++lane) own[lane] = key_at(std::min(i + lane, length - 1));
      V below{};
      for (size_t other = 0; other < length; ++other) below -= std::bit_cast<V>(key_at(other) < own);
      store(ranks, below);
    }
    const auto rank = static_cast<size_t>(ranks[i % kLanes<V>]);
    const size_t place = rank + ties[rank]++;
    to.keys[place] = from.keys[i];
    to.indices[place] = from.indices[i];
  }
}

// Least significant byte first, skipping the bytes in which all keys agree. The result is left in `from`.
template <class Key>
FT_INLINE void radix_sort(Keyed<Key>& from, Keyed<Key>& to, size_t length) {
  uint32_t counts[sizeof(Key)][kDigits] = {};
  const auto digit = [](Key key, size_t byte) { return static_cast<uint8_t>(key >> (8 * byte)); };
  for (size_t i = 0; i < length; ++i) {
    const Key key = from.keys[i];
    FT_UNROLL for (size_t byte = 0; byte < sizeof(Key); ++byte) counts[byte][digit(key, byte)] += 1;
  }
  for (size_t byte = 0; byte < sizeof(Key); ++byte) {
    uint32_t* places = counts[byte];
    if (places[digit(from.keys[0], byte)] == length) continue;
    uint32_t total = 0;
    for (size_t i = 0; i < kDigits; ++i) total += std::exchange(places[i], total);
    for (size_t i = 0; i < length; ++i) {
      const Key key = from.keys[i];
      const uint32_t place = places[digit(key, byte)]++;
      to.keys[place] = key;
      to.indices[place] = from.indices[i];
    }
    std::swap(from, to);
  }
}

// Leaves the first `kept` of them in order.
template <class Key>
[[gnu::noinline]] void sort_candidates(const SortRows& block, Key* keys, int32_t* indices, size_t count) {
  Keyed<Key> sorted{keys, indices};
  Keyed<Key> spare{static_cast<Key*>(block.spare_keys), block.spare_indices};
  if (count <= kMostRanked) {
    rank_sort(sorted, spare, count);
    sorted = spare;
  } else {
    radix_sort(sorted, spare, count);
  }
  for (size_t i = 0; sorted.keys != keys && i < block.kept; ++i) {
    keys[i] = sorted.keys[i];
    indices[i] = sorted.indices[i];
  }
}

// Candidates gather at the start of the row. Whenever they fill their room they are sorted, which lowers the bar for
// the rest. So no order of the keys costs much more than one whole sort, and most cost far less.
template <class Key>
void sort_rows(const SortRows& block) {
  const size_t length = block.length;
  const size_t kept = block.kept;
  for (size_t row = 0; row < block.rows; ++row) {
    Key* keys = static_cast<Key*>(block.keys) + row * length;
    int32_t* indices = block.indices + row * block.room;
    size_t count = 0;
    for (; count < block.room; ++count) indices[count] = static_cast<int32_t>(count);
    // The last keys set the first bar, so that a row whose best come last does not move it at every step.
    Key bar = 0;
    for (size_t i = length - kept; count < length && i < length; ++i) bar = greater(bar, keys[i]);
    for (size_t i = count; i < length; ++i) {
      const Key key = keys[i];
      if (key > bar) {
        if constexpr (sizeof(Key) == 4) {
          while (i + 8 < length && !any((load<u32x4>(keys + i + 1) <= bar) | (load<u32x4>(keys + i + 5) <= bar)))
            i += 8;
        }
        continue;
      }
      if (count == block.room) {
        sort_candidates(block, keys, indices, std::exchange(count, kept));
        // A later key that ties with the last one kept comes after it.
        if (keys[kept - 1] == 0) break;
        bar = lesser<Key>(bar, keys[kept - 1] - 1);
      }
      keys[count] = key;
      indices[count++] = static_cast<int32_t>(i);
    }
    sort_candidates(block, keys, indices, count);
  }
}

template <class T>
FT_INLINE bool precedes(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, SharedBytes>) {
    return a.view() < b.view();
  } else {
    return !(a >= b) && a == a;
  }
}

template <class T>
void search_each(const Search search) {
  for (size_t i = 0; i < search.count; ++i) {
    const T& value = static_cast<const T*>(search.values)[i];
    size_t low = 0;
    // Halving without a branch, since no predictor can learn this one.
    for (size_t left = search.length; left != 0; left /= 2) {
      const T& middle =
          *reinterpret_cast<const T*>(search.sorted + static_cast<ptrdiff_t>(low + left / 2) * search.step);
      const bool is_passed = search.after_equals ? !precedes(value, middle) : precedes(middle, value);
      low += (left - left / 2) * static_cast<size_t>(is_passed);
    }
    search.places[i] = static_cast<int32_t>(low);
  }
}

}  // namespace

FT_COMPACT MapKernel key_kernel(DType dtype) {
  const auto kernel = [](MapLoop loop, DType lanes) {
    return MapKernel{loop, width_of(lanes) == 4 ? DType::kUint32 : DType::kUint64, 1, {lanes}};
  };
  // Its lanes would double the width of its keys.
  if (dtype == DType::kUint32) return kernel(key_loop<uint32_t>, dtype);
  switch (lanes_of(dtype)) {
    case Lanes::kInt32: return kernel(key_loop<int32_t>, DType::kInt32);
    case Lanes::kInt64: return kernel(key_loop<int64_t>, DType::kInt64);
    case Lanes::kUint64: return kernel(key_loop<uint64_t>, DType::kUint64);
    case Lanes::kFloat32: return kernel(key_loop<float>, DType::kFloat32);
    case Lanes::kFloat64: return kernel(key_loop<double>, DType::kFloat64);
    case Lanes::kComplex64:
    case Lanes::kComplex128:
    case Lanes::kString: __builtin_trap();
  }
}

void argsort(size_t key_width, const SortRows& block) {
  return key_width == 4 ? sort_rows<uint32_t>(block) : sort_rows<uint64_t>(block);
}

void search_sorted(DType dtype, const Search& search) {
  if (dtype == DType::kUint32) return search_each<uint32_t>(search);
  switch (lanes_of(dtype)) {
    case Lanes::kInt32: return search_each<int32_t>(search);
    case Lanes::kInt64: return search_each<int64_t>(search);
    case Lanes::kUint64: return search_each<uint64_t>(search);
    case Lanes::kFloat32: return search_each<float>(search);
    case Lanes::kFloat64: return search_each<double>(search);
    case Lanes::kString: return search_each<SharedBytes>(search);
    case Lanes::kComplex64:
    case Lanes::kComplex128: __builtin_trap();
  }
}

}  // namespace ft::kernels
