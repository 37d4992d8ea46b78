#pragma once

#include <cstddef>

#include "base/dtype.h"
#include "base/memory.h"
#include "core/layout.h"
#include "core/storage.h"

namespace ft {

// A cheap, shared handle to a layout over ref-counted storage. The layout never changes; the
// elements may, even through a const Tensor. A default-made Tensor stands for "none".
class Tensor {
 public:
  Tensor() = default;

  // Contiguous and uninitialised.
  static Tensor empty(const Dims& shape, DType dtype);

  // Another layout over the same storage. The caller keeps it within bounds.
  Tensor view(const Layout& layout) const;

  explicit operator bool() const { return static_cast<bool>(body_); }
  bool is_same(const Tensor& other) const { return body_.get() == other.body_.get(); }
  bool is_sole_handle() const { return body_->references == 1; }

  DType dtype() const { return body_->dtype; }
  const Layout& layout() const { return body_->layout; }
  const Dims& shape() const { return layout().shape; }
  const Dims& strides() const { return layout().strides; }
  int64_t offset() const { return layout().offset; }
  int rank() const { return layout().rank(); }
  // A negative axis counts from the end.
  int64_t dim(int axis) const { return shape()[axis < 0 ? axis + rank() : axis]; }
  size_t size() const { return body_->size; }
  bool is_contiguous() const { return body_->is_contiguous; }
  Storage& storage() const { return *body_->storage.get(); }

  // The element at index 0, 0, ...
  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(body_->first);
  }

  bool is_read_only() const { return body_->is_read_only; }
  void make_read_only() { body_->is_read_only = true; }
  // Call before writing in place: refuses a read-only view, and marks the storage as changed.
  void begin_write() const;

  // Whether the two might have an element in common.
  bool may_overlap(const Tensor& other) const;

  bool requires_grad() const { return body_->requires_grad; }
  // Only float tensors can have the flag set.
  void set_requires_grad(bool value) const;

 private:
  struct Body : RefCounted {
    Body(Ref<Storage> elements, const Layout& arrangement, int64_t count);

    Ref<Storage> storage;
    void* first;
    size_t size;
    DType dtype;
    bool is_contiguous;
    bool is_read_only = false;
    bool requires_grad = false;
    Layout layout;
  };

  explicit Tensor(Body* body) : body_(body) {}

  Ref<Body> body_;
};

}  // namespace ft
