// Attention for one head, in tiles of queries and keys with a running softmax, so that no array has
// the size of queries x keys. These may be called from a task.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"
#include "kernels/gemm/matrix.h"

namespace ft::kernels {

// A multiple of the rows of gemm's tile.
inline constexpr size_t kQueryTile = 96;

struct AttentionHead {
  DType dtype;        // Of the other arrays, but a bool mask: float32 or float64.
  DType cache_dtype;  // Of k and v. With float32, and only going forward, it may be a 16-bit float.
  bool has_bool_mask;
  size_t queries;
  size_t keys;
  size_t depth;
  size_t value_depth;
  int64_t diagonal;  // Query i sees the keys up to i + diagonal.
  double scale;

  Matrix<const void> q{};
  Matrix<const void> k{};
  Matrix<const void> v{};
  Matrix<const void> mask{};  // Its data may be null.
  void* out = nullptr;        // Dense.
  // For each query, what was taken from its scores before exp, and what its weights were then
  // multiplied by. Their log-sum would round the second away beside a mask of -1e9. May be null.
  void* softmax_terms = nullptr;
};

// Writes the rows of `out` and `softmax_terms` for up to kQueryTile queries.
void attend(const AttentionHead& head, size_t first_query);

// All dense. The caller clears those that are written. `of_mask` may be null.
struct AttentionGradients {
  const void* of_out;
  void* of_q;
  void* of_k;
  void* of_v;
  void* of_mask;
};

// Reads the `out` and `softmax_terms` that `attend` wrote.
void attend_backward(const AttentionHead& head, const AttentionGradients& gradients);

}  // namespace ft::kernels
