// XXH64 with seed 0, as specified at github.com/Cyan4973/xxHash (doc/xxhash_spec.md).
#pragma once

#include <cstddef>
#include <cstdint>

namespace ft::kernels {

// The hash of bytes that come in pieces. All-zero bits are a hash that has seen nothing.
struct Checksum {
  static constexpr size_t kStripe = 32;

  void add(const std::byte* bytes, size_t count);
  uint64_t digest() const;

  // For one buffer that fills from its start: adds what is new among its first `ready` bytes.
  void advance(const std::byte* bytes, size_t ready) {
    if (ready > size) add(bytes + static_cast<size_t>(size), ready - static_cast<size_t>(size));
  }
  uint64_t finish(const std::byte* bytes, size_t ready) {
    advance(bytes, ready);
    return digest();
  }

  uint64_t lanes[4];
  uint64_t size;
  // The bytes after the last whole stripe.
  std::byte tail[kStripe];
};

}  // namespace ft::kernels
