// Moves between a plane of elements and the places in a table that a plane of positions names.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/move/copy.h"

namespace ft::kernels {

// Each element of the table lies a further `position * jump` bytes from where its plane puts it. The
// table is the source of a gather and the target of a scatter; the other side's jump is zero.
struct IndexedMove {
  Plane target;
  Plane source;
  Plane positions;  // Of uint32.
  ptrdiff_t target_jump;
  ptrdiff_t source_jump;
  size_t rows;
  size_t columns;
};

// Both go in row-major order. The target overlaps nothing else.
void copy_indexed(DType dtype, const IndexedMove& move);
// For bool, where it means "or", integers, float32, float64 and complex numbers.
void add_indexed(DType dtype, const IndexedMove& move);

bool are_all_below(const uint32_t* values, size_t count, uint32_t limit);

// Turns indices from `lowest` up to `size` into positions, a negative one counting from the end.
// Stops at the first that is out of range, and returns how many came before it.
size_t resolve_indices(uint32_t* positions, const int64_t* indices, size_t count, int64_t lowest, int64_t size);

size_t count_true(const uint8_t* mask, size_t count);
// Writes the positions of the first `wanted` true elements, which the mask must have.
void find_true(uint32_t* positions, const uint8_t* mask, size_t wanted);

}  // namespace ft::kernels
