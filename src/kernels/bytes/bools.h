#pragma once

#include <cstddef>
#include <cstdint>

namespace ft::kernels {

// Turns every byte but 0 into 1, in place.
void normalize_bools(uint8_t* bytes, size_t count);

}  // namespace ft::kernels
