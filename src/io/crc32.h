#pragma once

#include <cstdint>

#include "core/tensor.h"

namespace ft::io {

// Zip's checksum of a contiguous numeric tensor's bytes, continuing from that of the bytes before them.
uint32_t crc32(const Tensor& x, uint32_t before);

}  // namespace ft::io
