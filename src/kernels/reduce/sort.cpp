#include "kernels/reduce/sort.h"

#include <limits>
#include <utility>

#include "base/shared_bytes.h"
#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Up to this many elements for each byte of a key, insertion beats the fixed cost of a radix pass.
constexpr size_t kInsertionLengthPerByte = 8;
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
void insertion_sort(Key* keys, int32_t* indices, size_t length) {
  for (size_t next = 0; next < length; ++next) {
    const Key key = keys[next];
    size_t place = next;
    for (; place != 0 && key < keys[place - 1]; --place) {
      keys[place] = keys[place - 1];
      indices[place] = indices[place - 1];
    }
    keys[place] = key;
    indices[place] = static_cast<int32_t>(next);
  }
}

// Least significant byte first, skipping the bytes in which all keys agree.
template <class Key>
void radix_sort(Key* keys, int32_t* indices, Key* spare_keys, int32_t* spare_indices, size_t length) {
  uint32_t counts[sizeof(Key)][kDigits] = {};
  const auto digit = [](Key key, size_t byte) { return static_cast<uint8_t>(key >> (8 * byte)); };
  for (size_t i = 0; i < length; ++i) {
    const Key key = keys[i];
    FT_UNROLL for (size_t byte = 0; byte < sizeof(Key); ++byte) counts[byte][digit(key, byte)] += 1;
    indices[i] = static_cast<int32_t>(i);
  }
  int32_t* const wanted = indices;
  for (size_t byte = 0; byte < sizeof(Key); ++byte) {
    uint32_t* places = counts[byte];
    if (places[digit(keys[0], byte)] == length) continue;
    uint32_t total = 0;
    for (size_t i = 0; i < kDigits; ++i) total += std::exchange(places[i], total);
    for (size_t i = 0; i < length; ++i) {
      const Key key = keys[i];
      const uint32_t place = places[digit(key, byte)]++;
      spare_keys[place] = key;
      spare_indices[place] = indices[i];
    }
    std::swap(keys, spare_keys);
    std::swap(indices, spare_indices);
  }
  if (indices != wanted) std::memcpy(wanted, indices, length * sizeof(int32_t));
}

template <class Key>
void sort_rows(const SortRows& block) {
  for (size_t start = 0; start < block.rows * block.length; start += block.length) {
    Key* keys = static_cast<Key*>(block.keys) + start;
    if (block.length <= kInsertionLengthPerByte * sizeof(Key)) {
      insertion_sort(keys, block.indices + start, block.length);
    } else {
      radix_sort(keys, block.indices + start, static_cast<Key*>(block.spare_keys), block.spare_indices, block.length);
    }
  }
}

// Puts `index` at `place`, or further down, in a heap whose root is the index that sorts last.
template <class Key>
[[gnu::noinline]] void sift_down(int32_t* heap, size_t size, size_t place, int32_t index, const Key* keys) {
  const auto precedes = [&](int32_t a, int32_t b) { return keys[a] != keys[b] ? keys[a] < keys[b] : a < b; };
  for (size_t child = 2 * place + 1; child < size; place = child, child = 2 * place + 1) {
    if (child + 1 < size) child += precedes(heap[child], heap[child + 1]) ? 1 : 0;
    if (!precedes(index, heap[child])) break;
    heap[place] = heap[child];
  }
  heap[place] = index;
}

template <class Key>
void select_first(int32_t* heap, size_t count, const Key* keys, size_t length) {
  for (size_t place = count; place-- != 0;) sift_down(heap, count, place, static_cast<int32_t>(place), keys);
  Key bar = keys[heap[0]];
  for (size_t i = count; i < length; ++i) {
    if constexpr (sizeof(Key) == 4) {
      while (i + 8 < length && !any((load<u32x4>(keys + i) < bar) | (load<u32x4>(keys + i + 4) < bar))) i += 8;
    }
    if (keys[i] >= bar) continue;
    sift_down(heap, count, 0, static_cast<int32_t>(i), keys);
    bar = keys[heap[0]];
  }
  while (--count != 0) sift_down(heap, count, 0, std::exchange(heap[count], heap[0]), keys);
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

MapKernel key_kernel(DType dtype) {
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

void argsort_first(size_t key_width, int32_t* indices, size_t count, const void* keys, size_t length) {
  if (key_width == 4) return select_first(indices, count, static_cast<const uint32_t*>(keys), length);
  select_first(indices, count, static_cast<const uint64_t*>(keys), length);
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
