#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "base/error.h"
#include "core/tensor.h"

namespace ft::fuzz {

inline Tensor tensor_of(std::span<const uint8_t> input) {
  Tensor bytes = Tensor::empty({std::ssize(input)}, DType::kUint8);
  std::ranges::copy(input, bytes.data<uint8_t>());
  return bytes;
}

// `read` may refuse the input. What it accepts must be written, and read again to the same bytes.
template <class Read, class Write>
void check_round_trip(const Tensor& input, Read read, Write write) {
  decltype(read(input)) parsed;
  try {
    parsed = read(input);
  } catch (const Error& error) {
    if (error.code != ErrorCode::kFormat && error.code != ErrorCode::kLimit) std::abort();
    return;
  }
  const Tensor first = write(parsed);
  const Tensor second = write(read(first));
  const auto bytes = [](const Tensor& x) { return std::span(x.data(), x.size() * width_of(x.dtype())); };
  if (!std::ranges::equal(bytes(first), bytes(second))) std::abort();
}

}  // namespace ft::fuzz
