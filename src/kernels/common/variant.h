// Facts about the binary and the CPU that it runs on.
#pragma once

namespace ft::kernels {

// Whether the kernels were compiled with relaxed SIMD.
bool is_relaxed();

// True on Arm, false on x86. It picks tiles and never changes a result; tests set it to run both.
extern bool has_32_registers;

}  // namespace ft::kernels
