#include "io/crc32.h"

#include <array>
#include <cstring>

namespace ft::io {
namespace {

constexpr uint32_t kPolynomial = 0xEDB88320;

// Table k advances a byte past k more, so that eight bytes take one step.
using Tables = std::array<std::array<uint32_t, 256>, 8>;

// Filled on first use, which keeps 8 kB out of the binary.
const Tables& tables() {
  static Tables all;
  if (all[0][1] != 0) return all;
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto& table : all) {
      for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ ((remainder & 1) * kPolynomial);
      table[byte] = remainder;
    }
  }
  return all;
}

}  // namespace

uint32_t crc32(const Tensor& x, uint32_t before) {
  const Tables& table = tables();
  const auto* next = x.data<uint8_t>();
  size_t left = x.size() * width_of(x.dtype());
  uint32_t state = ~before;
  for (; left >= 8; left -= 8, next += 8) {
    uint32_t head = 0;
    std::memcpy(&head, next, sizeof(head));
    head ^= state;
    state = table[7][head & 0xFF] ^ table[6][(head >> 8) & 0xFF] ^ table[5][(head >> 16) & 0xFF] ^
            table[4][head >> 24] ^ table[3][next[4]] ^ table[2][next[5]] ^ table[1][next[6]] ^ table[0][next[7]];
  }
  for (; left > 0; --left) state = (state >> 8) ^ table[0][(state ^ *next++) & 0xFF];
  return ~state;
}

}  // namespace ft::io
