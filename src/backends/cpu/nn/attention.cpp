#include "kernels/nn/attention.h"

#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "core/copy.h"

namespace ft::cpu {
namespace {

// The matrix of x that serves one of the result's heads. Along an axis where x has fewer entries
// than the result, each serves an equal share, which covers both broadcasting and grouped heads.
kernels::Matrix<const void> matrix_for(const Tensor& x, const Tensor& out, size_t head) {
  if (!x) return {};
  const auto stride = [&](int back) {
    return back > x.rank() || x.dim(-back) == 1 ? 0 : static_cast<ptrdiff_t>(x.strides()[x.rank() - back]);
  };
  size_t offset = 0;
  for (int back = 3; back <= x.rank(); ++back) {
    const size_t size = extent(out, -back);
    offset += head % size / (size / extent(x, -back)) * static_cast<size_t>(stride(back));
    head /= size;
  }
  return {x.data() + static_cast<ptrdiff_t>(offset * width_of(x.dtype())), stride(2), stride(1)};
}

void* data_for(const Tensor& x, const Tensor& out, size_t head) {
  return const_cast<void*>(matrix_for(x, out, head).data);
}

// The operands that both directions start with, and the forward result.
struct Heads {
  const Attend& settings;
  const Tensor& q;
  const Tensor& k;
  const Tensor& v;
  const Tensor& mask;
  const Tensor& terms;
  const Tensor& out;

  kernels::AttentionHead operator[](size_t head) const {
    return {.dtype = out.dtype(),
            .cache_dtype = k.dtype(),
            .has_bool_mask = mask && mask.dtype() == DType::kBool,
            .queries = extent(q, -2),
            .keys = extent(k, -2),
            .depth = extent(q, -1),
            .value_depth = extent(v, -1),
            .diagonal = settings.diagonal,
            .scale = settings.scale,
            .q = matrix_for(q, out, head),
            .k = matrix_for(k, out, head),
            .v = matrix_for(v, out, head),
            .mask = matrix_for(mask, out, head),
            .out = data_for(out, out, head),
            .softmax_terms = data_for(terms, out, head)};
  }

  // Runs task(head, first query) for each piece of `piece` queries of each head.
  void for_each_piece(size_t piece, FunctionRef<void(size_t, size_t)> task) const {
    if (out.size() == 0) return;
    // Reading a key and a value takes as long as this many queries' arithmetic on them.
    constexpr int64_t kReadingCost = 8;
    const size_t pieces = (extent(q, -2) - 1) / piece + 1;
    const size_t heads = out.size() / (extent(out, -2) * extent(out, -1));
    const auto queries = static_cast<int64_t>(std::min(extent(q, -2), piece));
    const int64_t work = saturating_multiply(queries + kReadingCost, k.dim(-2) * (v.dim(-1) + 1));
    parallel_ranges(heads * pieces, static_cast<size_t>(std::min<int64_t>(work, INT32_MAX)),
                    [&](size_t first, size_t last) {
                      for (size_t index = first; index < last; ++index) task(index / pieces, index % pieces * piece);
                    });
  }
};

// Whether one query sees every key, in heads that share theirs. Those can then be the queries of one head.
bool can_join_heads(const Attend& settings, const Attend::Operands& operands, const Tensor& result) {
  const auto& [q, k, v, mask, terms] = operands;
  return !terms && result.size() != 0 && q.rank() >= 3 && q.dim(-2) == 1 && settings.diagonal + 1 >= k.dim(-2) &&
         k.dim(-3) == v.dim(-3) && k.dim(-3) < q.dim(-3);
}

Tensor with_heads_joined(const Tensor& x, int64_t heads) {
  if (!x || x.rank() < 3 || x.dim(-3) == 1) return x;
  return reshaped(x, x.shape().with(x.rank() - 3, heads).with(x.rank() - 2, x.dim(-3) / heads));
}

}  // namespace

void Cpu::run(const Attend& primitive, const Attend::Operands& operands, const Tensor& result) {
  const auto& [q, k, v, mask, terms] = operands;
  if (can_join_heads(primitive, operands, result)) {
    const auto joined = [heads = k.dim(-3)](const Tensor& x) { return with_heads_joined(x, heads); };
    return run(primitive, {joined(q), k, v, joined(mask), terms}, joined(result));
  }
  const Heads heads{primitive, q, k, v, mask, terms, result};
  heads.for_each_piece(kernels::kQueryTile, [&](size_t head, size_t query) { kernels::attend(heads[head], query); });
}

void Cpu::run(const AttendBackward& primitive, const AttendBackward::Operands& operands, const Tensor& result) {
  const auto& [q, k, v, mask, terms, out, gradient, of_k, of_v, of_mask] = operands;
  const Heads heads{primitive.forward, q, k, v, mask, terms, out};
  const Tensor of_out = dense(gradient);
  heads.for_each_piece(SIZE_MAX, [&](size_t head, size_t) {
    const auto at = [&](const Tensor& x) { return data_for(x, out, head); };
    kernels::attend_backward(heads[head], {at(of_out), at(result), at(of_k), at(of_v), at(of_mask)});
  });
}

}  // namespace ft::cpu
