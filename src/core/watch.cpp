#include "core/watch.h"

#include "base/error.h"
#include "core/copy.h"
#include "kernels/bytes/checksum.h"

namespace ft {
namespace {

// Takes time in proportion to the view, however large its storage.
uint64_t checksum_of(const Tensor& x) {
  if (x.size() == 0) return 0;
  const Layout::Extent extent = x.layout().extent();
  const auto span = static_cast<size_t>(extent.highest - extent.lowest + 1);
  if (span > x.size()) return checksum_of(dense(x));
  const size_t width = width_of(x.dtype());
  return kernels::Checksum{}.finish(x.storage().data() + static_cast<size_t>(extent.lowest) * width, span * width);
}

}  // namespace

Watch::Watch(Tensor::Body& view, Aim aim)
    : view_(view), next_(view.storage->first_watch_), pointer_to_this_(&view.storage->first_watch_), aim_(aim) {
  *pointer_to_this_ = this;
  if (next_ != nullptr) next_->pointer_to_this_ = &next_;
}

void Watch::leave_list() {
  if (pointer_to_this_ == nullptr) return;
  if (next_ != nullptr) next_->pointer_to_this_ = pointer_to_this_;
  *std::exchange(pointer_to_this_, nullptr) = next_;
}

Tensor Watch::view() const {
  ++view_.references;
  return Tensor(&view_);
}

Tensor Watch::view_of(const Tensor& x, Aim aim) {
  Tensor view = x.detached();
  Tensor::Body& body = *view.body_.get();
  body.watch.reset(new Watch(body, aim));
  if (x.storage().is_exposed_) body.watch->prepare_for_unseen_writes();
  return view;
}

bool Watch::has_changed(const Tensor& view) {
  const Watch* watch = view ? view.body_->watch.get() : nullptr;
  return watch != nullptr && (watch->was_written_ || (watch->checksum_ && watch->checksum_ != checksum_of(view)));
}

bool Watch::try_to_preserve() {
  // One attempt only: a later copy could be of values that have changed.
  if (std::exchange(aim_, Aim::kNotice) != Aim::kPreserve) return false;
  try {
    // The list starts in the old storage.
    const Ref<Storage> old = view_.storage;
    view().move_to_copy();
    leave_list();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void Watch::prepare_for_unseen_writes() {
  if (!try_to_preserve()) checksum_ = checksum_of(view());
}

void Watch::before_write(Storage& storage) {
  while (Watch* watch = storage.first_watch_) {
    watch->was_written_ = !watch->try_to_preserve();
    watch->leave_list();
  }
}

void Watch::expose(Storage& storage) {
  if (storage.is_exposed_) return;
  for (Watch* watch = storage.first_watch_; watch != nullptr;) {
    std::exchange(watch, watch->next_)->prepare_for_unseen_writes();
  }
  storage.is_exposed_ = true;
}

}  // namespace ft
