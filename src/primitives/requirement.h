#pragma once

#include <array>

#include "base/error.h"
#include "core/tensor.h"

namespace ft::primitives {

// Part of a message: a value, or the one element of a tensor, which only its device can read.
struct Detail {
  Detail() = default;
  Detail(const Tensor& element) : tensor(&element) {}
  template <class Value>
  Detail(const Value& known) : value(known) {}

  const Tensor* tensor = nullptr;
  MessagePart value = 0;
};

// The error for values that an op cannot take, as `fail` would make it.
struct Requirement {
  ErrorCode code;
  const char* pattern;
  std::array<Detail, 4> details{};
};

}  // namespace ft::primitives
