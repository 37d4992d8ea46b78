// For a tensor that is put aside to be read later: by the gradient tape, a save that is under way, or a deferred op.
#pragma once

#include <optional>
#include <span>

#include "core/tensor.h"

namespace ft {

// Ops announce their writes. A write through a typed array is not announced, so for exposed storage a watch takes
// a checksum, or its copy, beforehand.
class Watch {
 public:
  enum class Aim : uint8_t {
    kNotice,
    // Moves the view to a copy before its values can change. With no memory for that, it only notices.
    kPreserve,
    // The same, for the many short-lived views that deferred ops have of one storage. Large ones share their copy.
    // If their typed arrays are older than `begin_deferring`, and so unlikely to be written, a checksum stands in for
    // it.
    kDefer,
  };

  // A detached view of `x`, which is watched for as long as it lives.
  static Tensor view_of(const Tensor& x, Aim aim);
  // Whether such a view may have other values than it had. False for any other tensor, and for none.
  static bool has_changed(const Tensor& view);
  // The same for several, and the only way to ask it of kDefer's.
  static bool has_any_changed(std::span<const Tensor> views);
  // Among the storage's newest few watches.
  static size_t count(const Storage& storage, Aim aim);

  // Unless typed arrays `may_be_written` from now on, kDefer takes no care over them.
  static void begin_deferring(bool may_be_written);
  static void before_write(Storage& storage);
  // Call before a user gets a typed array over the storage.
  static void expose(Storage& storage);

  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { leave_list(); }

 private:
  Watch(Tensor::Body& view, Aim aim);

  Tensor view() const;
  bool is_shared() const;
  bool is_stale() const;
  // `whole` is a copy of all the storage, or else none until one is made.
  bool try_to_preserve(Tensor& whole);
  void prepare_for_unseen_writes(Tensor& whole);
  void leave_list();
  static uint64_t shared_checksum(Storage& storage);

  Tensor::Body& view_;
  // A storage lists its watches, until they have nothing more to learn.
  Watch* next_;
  Watch** pointer_to_this_;
  Aim aim_;
  bool was_written_ = false;
  std::optional<uint64_t> checksum_;
};

}  // namespace ft
