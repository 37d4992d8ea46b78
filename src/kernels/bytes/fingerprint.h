#pragma once

#include <cstddef>
#include <cstdint>

namespace ft::kernels {

// A hash at the speed of memory, for telling whether bytes have changed. It is never stored.
uint64_t fingerprint(const std::byte* bytes, size_t count);

}  // namespace ft::kernels
