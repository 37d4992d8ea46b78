#pragma once

#include <cstddef>
#include <cstdint>

namespace ft::kernels {

// Each code's entry in a table of 256.
void look_up(const uint8_t* codes, const float* table, float* values, size_t count);

}  // namespace ft::kernels
