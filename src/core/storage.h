#pragma once

#include <cstdint>

#include "base/dtype.h"
#include "base/memory.h"
#include "core/device.h"

namespace ft {

class Watch;

// The elements that a tensor and its views share. Numbers start uninitialised, strings empty.
class Storage : public RefCounted {
 public:
  Storage(Device& device, DType dtype, int64_t count);
  ~Storage();

  Device& device() const { return device_; }
  bool is_on_host() const { return &device_ == host_device; }
  uint64_t bytes() const { return uint64_t{count_} * width_of(dtype_); }
  // Null on any device but the host.
  std::byte* data() const { return is_on_host() ? buffer_.data() : nullptr; }

 private:
  friend class Watch;

  Device& device_;
  size_t count_;
  Watch* first_watch_ = nullptr;
  // Whether a user has had a typed array over it, and so can read and write it unseen, even once it is freed.
  bool is_exposed_ = false;
  DType dtype_;
  Buffer buffer_;
};

}  // namespace ft
