#pragma once

#include <cstdint>

#include "base/dtype.h"
#include "base/memory.h"

namespace ft {

// The elements that a tensor and its views share. Numbers start uninitialised, strings empty.
class Storage : public RefCounted {
 public:
  Storage(DType dtype, int64_t count);
  ~Storage();

  DType dtype() const { return dtype_; }
  int64_t count() const { return static_cast<int64_t>(buffer_.size() / width_of(dtype_)); }
  std::byte* data() const { return buffer_.data(); }

  // Rises with each write in place, so that a value saved earlier can be known to be stale.
  uint32_t version = 0;

 private:
  DType dtype_;
  Buffer buffer_;
};

}  // namespace ft
