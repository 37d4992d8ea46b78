// The one shape that every element-wise kernel and every cast has.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/dtype.h"

namespace ft::kernels {

inline constexpr int kMaxMapInputs = 3;

// Loops take their elements in whole groups of this many, so that none needs code for a tail.
inline constexpr size_t kMapGroup = 4;

// out[i] = f(a[i], b[i], c[i]) over dense arrays. `out` may be one of the inputs.
using MapLoop = void (*)(void* out, const void* a, const void* b, const void* c, size_t count);

struct MapKernel {
  MapLoop loop = nullptr;
  DType output{};
  uint8_t arity = 0;
  std::array<DType, kMaxMapInputs> inputs{};
  // Constants for a loop of one or two inputs, which gets them in place of `c`.
  const double* parameters = nullptr;

  // Takes any count. `out` is one of the inputs, or apart from them all.
  void operator()(size_t count, void* out, const void* a, const void* b = nullptr, const void* c = nullptr) const;
};

}  // namespace ft::kernels
