#pragma once

#include <cstddef>
#include <memory>

#include "base/dtype.h"
#include "base/memory.h"
#include "core/layout.h"
#include "core/storage.h"

namespace ft {

struct GradientLink;

// While false, nothing is recorded, and tensors that require gradients may be written to.
inline bool is_grad_enabled = true;

// Makes it false for as long as it lives.
class NoGrad {
 public:
  NoGrad() : was_enabled_(std::exchange(is_grad_enabled, false)) {}
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
  ~NoGrad() { is_grad_enabled = was_enabled_; }

 private:
  bool was_enabled_;
};

// A cheap, shared handle to a layout over ref-counted storage. The layout never changes, unless the view is moved
// to a copy; the elements may, even through a const Tensor. A default-made Tensor stands for "none".
class Tensor {
 public:
  Tensor() = default;

  // Contiguous and uninitialised.
  static Tensor empty(const Dims& shape, DType dtype);
  static Tensor empty_on(Device& device, const Dims& shape, DType dtype);
  // All of a storage, under a shape of as many elements.
  static Tensor over(Storage& storage, const Dims& shape);

  // Another layout over the same storage. The caller keeps it within bounds.
  Tensor view(const Layout& layout) const;
  // The same, with complex numbers taken as floats or the reverse. The layout counts elements of that dtype.
  Tensor view_as(DType dtype, const Layout& layout) const;
  // The same elements, with no tie to the gradient tape.
  Tensor detached() const { return view(layout()); }

  explicit operator bool() const { return static_cast<bool>(body_); }
  bool is_same(const Tensor& other) const { return body_.get() == other.body_.get(); }
  bool is_sole_handle() const { return body_->references == 1; }
  // Whether this is a dense, writable tensor whose storage nothing else can see.
  bool is_exclusive() const;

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
  // How many elements of this dtype the storage has room for.
  int64_t capacity() const;

  // The element at index 0, 0, ... Null on any device but the host, and while it is deferred.
  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(first_element());
  }
  // Computes the elements, if they were deferred.
  void settle() const {
    if (Deferred* deferred = storage().deferred()) deferred->settle();
  }

  bool is_read_only() const { return body_->is_read_only; }
  void make_read_only() { body_->is_read_only = true; }
  // Moves this view, and no other, to a dense and writable copy.
  void move_to_copy() const;
  // Call before writing in place: refuses a read-only view, or a write that the gradient tape would
  // miss, and tells the storage's watches.
  void begin_write() const;

  bool is_same_view(const Tensor& other) const;
  // Whether the two might have an element in common.
  bool may_overlap(const Tensor& other) const;

  bool requires_grad() const { return body_->requires_grad; }
  // Only float and complex tensors can have the flag set, and only leaves can have it cleared.
  void set_requires_grad(bool value) const;
  // Null until the tape first meets the tensor.
  GradientLink* link() const { return body_->link.get(); }
  // Takes over a reference. The tensor then requires gradients if, and only if, it has a link.
  void set_link(GradientLink* link) const;

 private:
  friend class Watch;

  struct Body : RefCounted {
    Body(Ref<Storage> elements, DType type, const Layout& arrangement, int64_t count);
    Body(const Body&) = delete;
    Body& operator=(const Body&) = delete;
    ~Body();

    Ref<Storage> storage;
    Ref<GradientLink> link;
    std::unique_ptr<Watch> watch;
    size_t size;
    DType dtype;
    bool is_contiguous;
    bool is_read_only = false;
    bool requires_grad = false;
    Layout layout;
  };

  explicit Tensor(Body* body) : body_(body) {}

  void* first_element() const;

  Ref<Body> body_;
};

// What a tensor knows of its node on the gradient tape. The tape holds links and detached tensors,
// but never a linked tensor, so there are no cycles.
struct GradientLink : RefCounted {
  GradientLink() = default;
  GradientLink(const GradientLink&) = delete;
  GradientLink& operator=(const GradientLink&) = delete;
  virtual ~GradientLink() = default;

  bool is_leaf = true;
  // For a leaf: whether its tensor is alive and requires gradients, and their sum so far.
  bool is_collecting = true;
  Tensor gradient;
};

}  // namespace ft
