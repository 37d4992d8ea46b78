// Sorting works on keys: unsigned integers of 4 or 8 bytes, in the order of the values they stand for.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/map/map.h"

namespace ft::kernels {

// Makes the keys of numbers. All NaNs have one key, the greatest, and both zeros have one key.
// The kernel's first parameter, if not zero, reverses the order.
MapKernel key_kernel(DType dtype);

// Dense rows of keys. Each has `room` indices, which is all of its length or else more than `kept`.
struct SortRows {
  void* keys;  // Overwritten.
  int32_t* indices;
  void* spare_keys;  // These two have room for one row.
  int32_t* spare_indices;
  size_t rows;
  size_t length;
  size_t kept;
  size_t room;
};

// Starts each row of `indices` with the first `kept` > 0 of the order that sorts it. Equal keys keep their old order.
void argsort(size_t key_width, const SortRows& block);

struct Search {
  int32_t* places;
  const void* values;  // Dense.
  size_t count;
  const std::byte* sorted;
  ptrdiff_t step;
  size_t length;
  bool after_equals;
};

// Where each value belongs among the sorted ones. For strings, and numbers of 4 or 8 bytes.
void search_sorted(DType dtype, const Search& search);

}  // namespace ft::kernels
