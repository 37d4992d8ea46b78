#include "kernels/quant/dot.h"

#include "base/simd.h"

namespace ft::kernels {

using namespace simd;

Dot probe_dot() {
  if (!kIsRelaxed) return Dot::kUnusable;
  static volatile int32_t weights = static_cast<int32_t>(0x80808080);
  static volatile int32_t activations = -1;
  const int32_t sum = dot_bytes(splat<i32x4>(weights), splat<i32x4>(activations), i32x4{})[0];
  if (sum == 4 * -128 * 255) return Dot::kUnsigned;
  if (sum == 4 * -128 * -1) return Dot::kSigned;
  const bool takes_pairs =
      dot_byte_pairs(splat<i32x4>(weights | 0x40404040), splat<i32x4>(activations))[0] == 2 * -64 * 255;
  return takes_pairs ? Dot::kPairs : Dot::kUnusable;
}

}  // namespace ft::kernels
