#include "kernels/variant.h"

#include "base/simd.h"

namespace ft::kernels {

bool is_relaxed() { return simd::kIsRelaxed; }

}  // namespace ft::kernels
