#include "ops/attention.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/map.h"
#include "kernels/attention.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/record.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace ft {
namespace {

Dims leading_axes(const Tensor& x) { return x.shape().sub(0, x.rank() - 2); }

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
  Dims heads = leading_axes(q);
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

// The matrix of x that serves one of the result's heads. Along an axis where x has fewer entries
// than the result, each serves an equal share, which covers both broadcasting and grouped heads.
kernels::Matrix<const void> matrix_for(const Tensor& x, const Tensor& out, size_t head) {
  if (!x) return {};
  const auto stride = [&](int back) {
    return back > x.rank() || x.dim(-back) == 1 ? 0 : static_cast<ptrdiff_t>(x.strides()[x.rank() - back]);
  };
  size_t offset = 0;
  for (int back = 3; back <= x.rank(); ++back) {
    const auto size = static_cast<size_t>(out.dim(-back));
    offset += head % size / (size / static_cast<size_t>(x.dim(-back))) * static_cast<size_t>(stride(back));
    head /= size;
  }
  return {x.data() + static_cast<ptrdiff_t>(offset * width_of(x.dtype())), stride(2), stride(1)};
}

void* data_for(const Tensor& x, const Tensor& out, size_t head) {
  return const_cast<void*>(matrix_for(x, out, head).data);
}

kernels::AttentionHead head_of(const AttentionPass& pass, size_t head) {
  return {.dtype = pass.out.dtype(),
          .has_bool_mask = pass.mask && pass.mask.dtype() == DType::kBool,
          .queries = static_cast<size_t>(pass.q.dim(-2)),
          .keys = static_cast<size_t>(pass.k.dim(-2)),
          .depth = static_cast<size_t>(pass.q.dim(-1)),
          .value_depth = static_cast<size_t>(pass.v.dim(-1)),
          .diagonal = pass.diagonal,
          .scale = pass.scale,
          .q = matrix_for(pass.q, pass.out, head),
          .k = matrix_for(pass.k, pass.out, head),
          .v = matrix_for(pass.v, pass.out, head),
          .mask = matrix_for(pass.mask, pass.out, head),
          .out = data_for(pass.out, pass.out, head),
          .softmax_terms = data_for(pass.softmax_terms, pass.out, head)};
}

// Runs task(head, first query) for each piece of `piece` queries of each head.
void for_each_piece(const AttentionPass& pass, size_t piece, FunctionRef<void(size_t, size_t)> task) {
  if (pass.out.size() == 0) return;
  // Reading a key and a value takes as long as this many queries' arithmetic on them.
  constexpr int64_t kReadingCost = 8;
  const size_t pieces = (static_cast<size_t>(pass.q.dim(-2)) - 1) / piece + 1;
  const int64_t work = saturating_multiply(pass.q.dim(-2) + kReadingCost, pass.k.dim(-2) * (pass.v.dim(-1) + 1));
  parallel_ranges(static_cast<size_t>(leading_axes(pass.out).product()) * pieces,
                  static_cast<size_t>(std::min<int64_t>(work, kWorkPerTask)), [&](size_t first, size_t last) {
                    for (size_t index = first; index < last; ++index) task(index / pieces, index % pieces * piece);
                  });
}

// Adds up the gradients of the heads that share each of x's.
Tensor sum_groups(const Tensor& gradient, const Tensor& x) {
  if (x.rank() == 2 || x.dim(-3) == gradient.dim(-3)) return gradient;
  Dims shape = gradient.shape().with(x.rank() - 3, x.dim(-3));
  shape.insert(x.rank() - 2, gradient.dim(-3) / x.dim(-3));
  return sum(reshape(gradient, shape), Dims{-3});
}

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask, bool is_causal,
                 bool aligns_last, std::optional<double> scale) {
  const Dims heads = check_shapes(q, k, v);
  const DType dtype = working_float(q.dtype());
  const int64_t queries = q.dim(-2);
  const int64_t keys = k.dim(-2);
  AttentionPass pass{.q = as_dtype(q, dtype),
                     .k = as_dtype(k, dtype),
                     .v = as_dtype(v, dtype),
                     .mask = checked_mask(mask, with_matrix(heads, queries, keys), dtype),
                     .softmax_terms = {},
                     .out = Tensor::empty(with_matrix(heads, queries, v.dim(-1)), dtype),
                     .diagonal = !is_causal    ? keys
                                 : aligns_last ? keys - queries
                                               : 0,
                     .scale = scale.value_or(1 / std::sqrt(static_cast<double>(std::max<int64_t>(q.dim(-1), 1))))};
  if (wants_gradient(std::array{q, k, v, mask}))
    pass.softmax_terms = Tensor::empty(with_matrix(heads, queries, 2), dtype);
  for_each_piece(pass, kernels::kQueryTile,
                 [&](size_t head, size_t query) { kernels::attend(head_of(pass, head), query); });
  return as_dtype(record("attention", std::move(pass.out), {pass.q, pass.k, pass.v, pass.mask, pass.softmax_terms},
                         {static_cast<double>(pass.diagonal), pass.scale}),
                  float_dtype(q.dtype()));
}

std::array<Tensor, 4> attention_backward(const Tensor& gradient, const AttentionPass& pass, bool wants_mask) {
  const auto cleared = [&](const Tensor& rows, int64_t columns) {
    return zeros(with_matrix(leading_axes(pass.out), rows.dim(-2), columns), pass.out.dtype());
  };
  const std::array arrays{dense(gradient), cleared(pass.q, pass.q.dim(-1)), cleared(pass.k, pass.k.dim(-1)),
                          cleared(pass.v, pass.v.dim(-1)), wants_mask ? cleared(pass.q, pass.k.dim(-2)) : Tensor()};
  for_each_piece(pass, SIZE_MAX, [&](size_t head, size_t) {
    const auto at = [&](size_t index) { return data_for(arrays[index], pass.out, head); };
    kernels::attend_backward(head_of(pass, head), {at(0), at(1), at(2), at(3), at(4)});
  });
  return {arrays[1], sum_groups(arrays[2], pass.k), sum_groups(arrays[3], pass.v), arrays[4]};
}

}  // namespace ft
