#include "ops/nn/attention.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/shape/copying.h"

namespace ft {
namespace {

Dims with_matrix(Dims shape, int64_t rows, int64_t columns) {
  shape.append({rows, columns});
  return shape;
}

// The leading axes of the result.
Dims check_shapes(const Tensor& q, const Tensor& k, const Tensor& v) {
  const auto refuse = [&](const char* need) {
    fail(ErrorCode::kShape, "{}, but q has shape {}, k {} and v {}", need, q.shape(), k.shape(), v.shape());
  };
  if (q.rank() < 2 || k.rank() != q.rank() || v.rank() != q.rank())
    refuse("needs tensors of one rank, as [batch, heads, length, depth]");
  if (q.dim(-1) != k.dim(-1)) refuse("q and k must have the same depth");
  if (k.dim(-2) != v.dim(-2)) refuse("k and v must have the same length");
  Dims heads = q.shape().sub(0, q.rank() - 2);
  for (int axis = 0; axis < heads.size(); ++axis) {
    const bool is_head_axis = axis == heads.size() - 1;
    for (const int64_t size : {k.dim(axis), v.dim(axis)}) {
      if (heads[axis] == 1) heads[axis] = size;
      if (size == 1 || size == heads[axis] || (is_head_axis && size != 0 && q.dim(axis) % size == 0)) continue;
      refuse(is_head_axis ? "the heads of k and v must divide those of q" : "the batch sizes must match or be 1");
    }
  }
  return heads;
}

Tensor checked_mask(const Tensor& mask, const Dims& scores, DType dtype) {
  if (!mask) return mask;
  if (mask.dtype() != DType::kBool && !is_float(mask.dtype())) {
    fail(ErrorCode::kDtype, "mask must be bool or float, got {}; convert ones and zeros with astype('bool')",
         mask.dtype());
  }
  bool fits = mask.rank() <= scores.size();
  for (int back = 1; fits && back <= mask.rank(); ++back)
    fits = mask.dim(-back) == 1 || mask.dim(-back) == scores[scores.size() - back];
  if (!fits) fail(ErrorCode::kShape, "mask has shape {}, which does not broadcast to {}", mask.shape(), scores);
  return mask.dtype() == DType::kBool ? mask : as_dtype(mask, dtype);
}

}  // namespace

Dims attention_scores_shape(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask) {
  const Dims heads = check_shapes(q, k, v);
  const Dims scores = with_matrix(heads, q.dim(-2), k.dim(-2));
  checked_mask(mask, scores, working_float(q.dtype()));
  return scores;
}

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask, bool is_causal,
                 bool aligns_last, std::optional<double> scale) {
  const Dims heads = check_shapes(q, k, v);
  const DType dtype = working_float(q.dtype());
  const int64_t queries = q.dim(-2);
  const int64_t keys = k.dim(-2);
  const primitives::Attend settings{
      .diagonal = !is_causal    ? keys
                  : aligns_last ? keys - queries
                                : 0,
      .scale = scale.value_or(1 / std::sqrt(static_cast<double>(std::max<int64_t>(q.dim(-1), 1))))};
  const bool learns = wants_gradient(std::array{q, k, v, mask});
  const bool reads_halves = dtype == DType::kFloat32 && is_half(k.dtype()) && v.dtype() == k.dtype() && !learns;
  const DType cache_dtype = reads_halves ? k.dtype() : dtype;
  const primitives::Attend::Operands operands{as_dtype(q, dtype), as_dtype(k, cache_dtype), as_dtype(v, cache_dtype),
                                              checked_mask(mask, with_matrix(heads, queries, keys), dtype),
                                              learns ? Tensor::empty(with_matrix(heads, queries, 2), dtype) : Tensor()};
  return as_dtype(run(settings, operands, Tensor::empty(with_matrix(heads, queries, v.dim(-1)), dtype)),
                  float_dtype(q.dtype()));
}

}  // namespace ft
