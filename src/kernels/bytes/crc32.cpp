#include "kernels/bytes/crc32.h"

#include <algorithm>
#include <array>

#include "base/simd.h"

namespace ft::kernels {
namespace {

using simd::u32x4;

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

[[gnu::noinline]] uint32_t divide(uint32_t state, const uint8_t* next, size_t left) {
  const Tables& table = tables();
  for (; left >= 8; left -= 8, next += 8) {
    const uint32_t head = simd::load<uint32_t>(next) ^ state;
    state = table[7][head & 0xFF] ^ table[6][(head >> 8) & 0xFF] ^ table[5][(head >> 16) & 0xFF] ^
            table[4][head >> 24] ^ table[3][next[4]] ^ table[2][next[5]] ^ table[1][next[6]] ^ table[0][next[7]];
  }
  for (; left > 0; --left) state = (state >> 8) ^ table[0][(state ^ *next++) & 0xFF];
  return state;
}

// x^300 + x^155 + x^117 + x^89 + 1 is a multiple of the polynomial (Russell's Chorba method), and so is its 128th
// power. So a vector can be dropped once it is added to those 145, 183, 211 and 300 places on, and only the last 300
// need tables.
constexpr size_t kReach = 300;
constexpr size_t kBlock = 1024;

FT_INLINE u32x4 carried_to(const u32x4* place) { return place[-145] ^ place[-183] ^ place[-211] ^ *(place - kReach); }

uint32_t divide_vectors(uint32_t state, const uint8_t* next, size_t count) {
  std::array<u32x4, kReach + kBlock> dropped{};
  u32x4* const block = dropped.data() + kReach;
  u32x4 first{state, 0, 0, 0};
  for (size_t left = count - kReach; left > 0;) {
    const size_t length = std::min(left, kBlock);
    for (size_t index = 0; index < length; ++index, next += sizeof(u32x4), first = u32x4{})
      block[index] = simd::load<u32x4>(next) ^ carried_to(block + index) ^ first;
    std::copy_n(dropped.data() + length, kReach, dropped.data());
    left -= length;
  }
  std::fill_n(block, kReach, u32x4{});
  u32x4* const rest = block + kReach;
  for (size_t index = 0; index < kReach; ++index, next += sizeof(u32x4))
    rest[index] = simd::load<u32x4>(next) ^ carried_to(block + index);
  return divide(0, reinterpret_cast<const uint8_t*>(rest), kReach * sizeof(u32x4));
}

}  // namespace

uint32_t crc32(const uint8_t* bytes, size_t count, uint32_t before) {
  if (count < 2 * kReach * sizeof(u32x4)) return ~divide(~before, bytes, count);
  const size_t tail = count % sizeof(u32x4);
  return ~divide(divide_vectors(~before, bytes, count / sizeof(u32x4)), bytes + count - tail, tail);
}

}  // namespace ft::kernels
