#include "core/watch.h"

#include <algorithm>
#include <atomic>

#include "base/checked.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/bytes/fingerprint.h"

namespace ft {
namespace {

// A smaller storage is cheap enough to copy for each op.
constexpr uint64_t kBytesWorthChecksum = 512 << 10;
constexpr int kFewWatches = 16;

// Ticks wherever a user's code may have run, after which no checksum of a storage can be reused.
uint64_t clock = 1;
uint64_t deferring_since = 0;

uint64_t checksum_of(const std::byte* bytes, size_t count) {
  // Not a power of two, or the runs that a part is read in would compete for the cache.
  constexpr size_t kPart = 1000 << 10;
  std::atomic<uint64_t> sum = 0;
  parallel_for(ceil_div<uint64_t>(count, kPart), [&](size_t part) {
    sum += kernels::fingerprint(bytes + part * kPart, std::min(kPart, count - part * kPart)) * (2 * part + 1);
  });
  return sum;
}

// Takes time in proportion to the view, however large its storage.
uint64_t checksum_of(const Tensor& x) {
  if (x.size() == 0) return 0;
  const Layout::Extent extent = x.layout().extent();
  const auto span = static_cast<size_t>(extent.highest - extent.lowest + 1);
  if (span > x.size()) return checksum_of(dense(x));
  const size_t width = width_of(x.dtype());
  return checksum_of(x.storage().data() + static_cast<size_t>(extent.lowest) * width, span * width);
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

bool Watch::is_shared() const {
  return aim_ == Aim::kDefer && uint64_t{4} * view_.size * width_of(view_.dtype) >= view_.storage->bytes();
}

uint64_t Watch::shared_checksum(Storage& storage) {
  if (std::exchange(storage.checked_at_, clock) != clock)
    storage.checksum_ = checksum_of(storage.data(), static_cast<size_t>(storage.bytes()));
  return storage.checksum_;
}

Tensor Watch::view_of(const Tensor& x, Aim aim) {
  Tensor view = x.detached();
  Tensor::Body& body = *view.body_.get();
  body.watch.reset(new Watch(body, aim));
  Storage& storage = x.storage();
  if (storage.exposed_at_ == 0 || (aim == Aim::kDefer && deferring_since == 0)) return view;
  if (body.watch->is_shared() && storage.exposed_at_ < deferring_since && storage.bytes() > kBytesWorthChecksum) {
    ++clock;
    body.watch->checksum_ = shared_checksum(storage);
  } else {
    Tensor whole;
    body.watch->prepare_for_unseen_writes(whole);
  }
  return view;
}

bool Watch::is_stale() const {
  if (was_written_ || !checksum_) return was_written_;
  return checksum_ != (aim_ == Aim::kDefer ? shared_checksum(*view_.storage.get()) : checksum_of(view()));
}

bool Watch::has_changed(const Tensor& view) { return view && view.body_->watch && view.body_->watch->is_stale(); }

bool Watch::has_any_changed(std::span<const Tensor> views) {
  ++clock;
  return std::ranges::any_of(views, has_changed);
}

size_t Watch::count(const Storage& storage, Aim aim) {
  size_t count = 0;
  const Watch* watch = storage.first_watch_;
  for (int left = kFewWatches; left != 0 && watch != nullptr; --left, watch = watch->next_) {
    if (watch->aim_ == aim) ++count;
  }
  return count;
}

void Watch::begin_deferring(bool may_be_written) { deferring_since = may_be_written ? ++clock : 0; }

bool Watch::try_to_preserve(Tensor& whole) {
  if (aim_ == Aim::kNotice) return false;
  was_written_ = is_stale();
  checksum_.reset();
  const bool shares = is_shared();
  // One attempt only: a later copy could be of values that have changed.
  aim_ = Aim::kNotice;
  try {
    // The list starts in the old storage.
    const Ref<Storage> old = view_.storage;
    if (shares) {
      const auto count = static_cast<int64_t>(old->count_);
      if (!whole) whole = copy_of(Tensor::over(*old.get(), {count}), old->dtype_);
      view_.storage = whole.body_->storage;
    } else {
      view().move_to_copy();
    }
    leave_list();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void Watch::prepare_for_unseen_writes(Tensor& whole) {
  if (!try_to_preserve(whole)) checksum_ = checksum_of(view());
}

void Watch::before_write(Storage& storage) {
  ++clock;
  Tensor whole;
  while (Watch* watch = storage.first_watch_) {
    if (!watch->try_to_preserve(whole)) watch->was_written_ = true;
    watch->leave_list();
  }
}

void Watch::expose(Storage& storage) {
  const bool was_exposed = std::exchange(storage.exposed_at_, ++clock) != 0;
  Tensor whole;
  for (Watch* next = storage.first_watch_; next != nullptr;) {
    Watch* watch = std::exchange(next, next->next_);
    if (!was_exposed || watch->aim_ == Aim::kDefer) watch->prepare_for_unseen_writes(whole);
  }
}

}  // namespace ft
