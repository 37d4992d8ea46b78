#include "core/tensor.h"

#include <utility>

#include "base/checked.h"
#include "base/error.h"
#include "core/copy.h"
#include "core/watch.h"

namespace ft {

Tensor::Body::Body(Ref<Storage> elements, DType type, const Layout& arrangement, int64_t count)
    : storage(std::move(elements)),
      size(static_cast<size_t>(count)),
      dtype(type),
      is_contiguous(arrangement.is_contiguous()),
      layout(arrangement) {
  // An empty view names no element, so its offset could lie outside the storage.
  if (count == 0) layout.offset = 0;
}

Tensor::Body::~Body() {
  if (!link) return;
  link->is_collecting = false;
  link->gradient = {};
}

Tensor Tensor::empty_on(Device& device, const Dims& shape, DType dtype) {
  const int64_t count = element_count(shape);
  Ref<Storage> storage(new Storage(device, dtype, count));
  return Tensor(new Body(std::move(storage), dtype, Layout::row_major(shape), count));
}

Tensor Tensor::empty(const Dims& shape, DType dtype) { return empty_on(*current_device, shape, dtype); }

Tensor Tensor::over(Storage& storage, const Dims& shape) {
  ++storage.references;
  Ref<Storage> held(&storage);
  return Tensor(new Body(std::move(held), storage.dtype(), Layout::row_major(shape), shape.product()));
}

void* Tensor::first_element() const {
  std::byte* start = storage().data();
  return start == nullptr ? nullptr : start + static_cast<size_t>(offset()) * width_of(dtype());
}

Tensor Tensor::view(const Layout& layout) const { return view_as(dtype(), layout); }

Tensor Tensor::view_as(DType dtype, const Layout& layout) const {
  const int64_t count = element_count(layout.shape);
  Tensor result(new Body(body_->storage, dtype, layout, count));
  result.body_->is_read_only = is_read_only();
  return result;
}

int64_t Tensor::capacity() const { return static_cast<int64_t>(storage().bytes() / width_of(dtype())); }

bool Tensor::is_exclusive() const {
  return is_sole_handle() && storage().references == 1 && is_contiguous() && !is_read_only() &&
         capacity() == static_cast<int64_t>(size());
}

void Tensor::move_to_copy() const {
  const Tensor copy = copy_of(*this, dtype());
  body_->storage = copy.body_->storage;
  body_->layout = copy.layout();
  body_->is_contiguous = true;
  body_->is_read_only = false;
}

void Tensor::begin_write() const {
  if (is_read_only()) fail(ErrorCode::kReadOnly, "the tensor is a read-only view; write to a clone() of it");
  if (requires_grad() && is_grad_enabled) {
    fail(ErrorCode::kGrad, "cannot write to a tensor that requires gradients; write inside noGrad(), or to a detach()");
  }
  settle();
  Watch::before_write(storage());
}

bool Tensor::is_same_view(const Tensor& other) const {
  return &storage() == &other.storage() && dtype() == other.dtype() && offset() == other.offset() &&
         shape() == other.shape() && strides() == other.strides();
}

bool Tensor::may_overlap(const Tensor& other) const {
  if (&storage() != &other.storage() || size() == 0 || other.size() == 0) return false;
  const Layout::Extent mine = layout().extent();
  const Layout::Extent theirs = other.layout().extent();
  const int64_t my_width = info(dtype()).width;
  const int64_t their_width = info(other.dtype()).width;
  return mine.lowest * my_width < (theirs.highest + 1) * their_width &&
         theirs.lowest * their_width < (mine.highest + 1) * my_width;
}

void Tensor::set_requires_grad(bool value) const {
  if (value && !is_inexact(dtype()))
    fail(ErrorCode::kGrad, "only a float or complex tensor can require gradients, got {}", dtype());
  if (link() != nullptr) {
    if (!value && !link()->is_leaf) fail(ErrorCode::kGrad, "only a leaf can stop requiring gradients; use detach()");
    link()->is_collecting = value;
  }
  body_->requires_grad = value;
}

void Tensor::set_link(GradientLink* link) const {
  body_->link = Ref<GradientLink>(link);
  body_->requires_grad = link != nullptr;
}

}  // namespace ft
