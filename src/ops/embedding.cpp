#include "ops/embedding.h"

#include "base/error.h"
#include "ops/copying.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/record.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace ft {

Tensor embedding(Indices indices, const Tensor& weight, std::optional<int64_t> padding_row) {
  if (weight.rank() != 2) fail(ErrorCode::kShape, "weight must be [count, depth], got shape {}", weight.shape());
  Tensor rows = take(weight, indices, 0);
  // `take` counts these from the end, but a negative token is a mistake, such as a label of -100.
  if (indices.tensor.size() != 0) {
    const int64_t lowest = item(reduce(Reduction::kMin, indices.tensor)).integer();
    if (lowest < 0) fail(ErrorCode::kIndex, "index {} is out of range for {} rows", lowest, weight.dim(0));
  }
  if (!padding_row) return rows;
  const Scalar padding(normalize_index(*padding_row, 0, weight.dim(0)));
  if (!rows.requires_grad()) return rows;
  const Tensor is_padding = binary(ElementOp::kEq, as_dtype(indices.tensor, DType::kInt64), padding);
  // A view made by the core is not recorded.
  return where(expand_dims(is_padding, {-1}), rows.view(rows.layout()), rows);
}

}  // namespace ft
