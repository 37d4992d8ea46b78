#include "core/tensor.h"

#include <utility>

#include "base/checked.h"
#include "base/error.h"

namespace ft {

Tensor::Body::Body(Ref<Storage> elements, const Layout& arrangement, int64_t count)
    : storage(std::move(elements)),
      size(static_cast<size_t>(count)),
      dtype(storage->dtype()),
      is_contiguous(arrangement.is_contiguous()),
      layout(arrangement) {
  // An empty view names no element, so its offset could lie outside the storage.
  if (count == 0) layout.offset = 0;
  first = storage->data() + static_cast<size_t>(layout.offset) * width_of(dtype);
}

Tensor Tensor::empty(const Dims& shape, DType dtype) {
  const int64_t count = element_count(shape);
  Ref<Storage> storage(new Storage(dtype, count));
  return Tensor(new Body(std::move(storage), Layout::row_major(shape), count));
}

Tensor Tensor::view(const Layout& layout) const {
  const int64_t count = element_count(layout.shape);
  Tensor result(new Body(body_->storage, layout, count));
  result.body_->is_read_only = is_read_only();
  return result;
}

void Tensor::begin_write() const {
  if (is_read_only()) fail(ErrorCode::kReadOnly, "the tensor is a read-only view; write to a clone() of it");
  ++storage().version;
}

bool Tensor::may_overlap(const Tensor& other) const {
  if (&storage() != &other.storage() || size() == 0 || other.size() == 0) return false;
  const Layout::Extent mine = layout().extent();
  const Layout::Extent theirs = other.layout().extent();
  return mine.lowest <= theirs.highest && theirs.lowest <= mine.highest;
}

void Tensor::set_requires_grad(bool value) const {
  if (value && !is_float(dtype())) fail(ErrorCode::kGrad, "only a float tensor can require gradients, got {}", dtype());
  body_->requires_grad = value;
}

}  // namespace ft
