// XXH64 with seed 0, as specified at github.com/Cyan4973/xxHash (doc/xxhash_spec.md).
#pragma once

#include <cstddef>
#include <cstdint>

namespace ft::kernels {

// The hash of a buffer that fills from its start. All-zero bits are a hash that has seen nothing.
struct Checksum {
  // Takes in what is new among the first `ready` bytes.
  void advance(const std::byte* bytes, size_t ready);
  // The hash of the first `size` bytes.
  uint64_t finish(const std::byte* bytes, size_t size);

  uint64_t lanes[4];
  uint64_t hashed;
};

}  // namespace ft::kernels
