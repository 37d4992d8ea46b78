#pragma once

#include <cstdint>

namespace ft::kernels {

// How this CPU's relaxed dot product reads a second operand that needs all 8 bits.
enum class Dot : uint8_t {
  kUnusable,
  kUnsigned,
  kSigned,
  kPairs,  // Unsigned, but each pair of products must fit 16 bits: x86 without VNNI.
};

Dot probe_dot();

}  // namespace ft::kernels
