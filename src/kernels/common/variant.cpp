#include "kernels/common/variant.h"

#include "base/simd.h"

namespace ft::kernels {
namespace {

// WebAssembly does not name the CPU, but the NaN that x86 makes has its sign bit set and Arm's has not.
bool makes_positive_nan() noexcept {
  static volatile float infinity = INFINITY;
  return !std::signbit(infinity - infinity);
}

}  // namespace

bool has_32_registers = makes_positive_nan();

bool is_relaxed() { return simd::kIsRelaxed; }

}  // namespace ft::kernels
