#pragma once

#include <cstddef>
#include <cstdint>

namespace ft::kernels {

// Zip's CRC-32 of these bytes, where `before` is that of the bytes before them, or 0.
uint32_t crc32(const uint8_t* bytes, size_t count, uint32_t before);

}  // namespace ft::kernels
