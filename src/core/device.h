#pragma once

namespace ft {

class Tensor;

// Where elements are kept and computed on. This is what storage needs of one; every device is a Backend.
class Device {
 public:
  // target = source, for a target on this device. The caller has checked that it broadcasts and converts.
  virtual void copy(const Tensor& target, const Tensor& source) = 0;

 protected:
  ~Device() = default;
};

// The device whose elements lie in this module's memory. Its back end sets both of these.
inline Device* host_device = nullptr;
// Where new tensors are made.
inline Device* current_device = nullptr;

}  // namespace ft
