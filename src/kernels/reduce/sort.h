// Sorting works on keys: unsigned integers of 4 or 8 bytes, in the order of the values they stand for.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/map/map.h"

namespace ft::kernels {

// Makes the keys of numbers. All NaNs have one key, the greatest, and both zeros have one key.
// The kernel's first parameter, if not zero, reverses the order.
MapKernel key_kernel(DType dtype);

// Dense rows, and room for as many keys and indices again.
struct SortRows {
  void* keys;  // Overwritten.
  int32_t* indices;
  void* spare_keys;
  int32_t* spare_indices;
  size_t rows;
  size_t length;
};

// Sets `indices` to the order that sorts each row, keeping equal keys in their old order.
void argsort(size_t key_width, const SortRows& block);

// The first `count` > 0 indices that argsort would give for one row.
void argsort_first(size_t key_width, int32_t* indices, size_t count, const void* keys, size_t length);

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
