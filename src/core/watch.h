// For a tensor that is put aside to be read later, by the gradient tape or by a save that is under way.
#pragma once

#include <optional>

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
  };

  // A detached view of `x`, which is watched for as long as it lives.
  static Tensor view_of(const Tensor& x, Aim aim);
  // Whether such a view may have other values than it had. False for any other tensor, and for none.
  static bool has_changed(const Tensor& view);

  static void before_write(Storage& storage);
  // Call before a user gets a typed array over the storage.
  static void expose(Storage& storage);

  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { leave_list(); }

 private:
  Watch(Tensor::Body& view, Aim aim);

  Tensor view() const;
  bool try_to_preserve();
  void prepare_for_unseen_writes();
  void leave_list();

  Tensor::Body& view_;
  // A storage lists its watches, until they have nothing more to learn.
  Watch* next_;
  Watch** pointer_to_this_;
  Aim aim_;
  bool was_written_ = false;
  std::optional<uint64_t> checksum_;
};

}  // namespace ft
