// A quantised weight as the kernels hold it, in no more bytes than its portable layout takes. Eight outputs make a
// panel, which has all their headers as [block][byte][output], and then their codes in the units of codes.h.
#pragma once

#include "base/specs/encodings.h"
#include "kernels/gemm/epilogue.h"

namespace ft::kernels {

inline constexpr size_t kPanelOutputs = 8;

struct BlockMatrix {
  BlockRow row;
  size_t outputs;
  uint8_t* panels;  // Whole ones, which are zeros until their rows are imported.

  uint8_t* headers(size_t output) const { return panels + output / kPanelOutputs * kPanelOutputs * row.bytes(); }
  uint8_t* codes(size_t output) const {
    return headers(output) + kPanelOutputs * row.blocks() * info(row.encoding).header_bytes;
  }
};

// From and to `count` rows in the portable layout. Tasks may import rows of different panels at once.
void import_rows(const BlockMatrix& matrix, size_t first, size_t count, const uint8_t* rows);
void export_rows(const BlockMatrix& matrix, size_t first, size_t count, uint8_t* rows);

// The values of `count` rows, densely.
void decode_rows(const BlockMatrix& matrix, size_t first, size_t count, float* values);

// One row of floats to the portable layout of int8 or int4. False if a value is not finite.
bool quantize_row(const BlockRow& row, const float* values, uint8_t* blocks);

// result = epilogue(x * the transpose of the matrix), all dense. A row of the result depends on no other row of x.
struct BlockProduct {
  const BlockMatrix& matrix;
  size_t rows;
  const float* x;
  float* result;
  Epilogue epilogue;
};

// The room that the quantised x needs.
uint64_t scratch_bytes(const BlockProduct& product);
// Uses the free threads.
void multiply(const BlockProduct& product, void* scratch);

}  // namespace ft::kernels
