// Facts about the binary and the CPU that it runs on.
#pragma once

namespace ft::kernels {

// Whether the kernels were compiled with relaxed SIMD.
bool is_relaxed();

}  // namespace ft::kernels
