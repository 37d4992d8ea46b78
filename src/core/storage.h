#pragma once

#include <cstdint>

#include "base/dtype.h"
#include "base/memory.h"

namespace ft {

class Watch;

// The elements that a tensor and its views share. Numbers start uninitialised, strings empty.
class Storage : public RefCounted {
 public:
  Storage(DType dtype, int64_t count);
  ~Storage();

  DType dtype() const { return dtype_; }
  int64_t count() const { return static_cast<int64_t>(buffer_.size() / width_of(dtype_)); }
  std::byte* data() const { return buffer_.data(); }

 private:
  friend class Watch;

  Watch* first_watch_ = nullptr;
  // Whether a user has had a typed array over it, and so can read and write it unseen, even once it is freed.
  bool is_exposed_ = false;
  DType dtype_;
  Buffer buffer_;
};

}  // namespace ft
