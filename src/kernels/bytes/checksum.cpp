#include "kernels/bytes/checksum.h"

#include <bit>

#include "base/simd.h"

namespace ft::kernels {
namespace {

constexpr uint64_t kPrime1 = 0x9E3779B185EBCA87;
constexpr uint64_t kPrime2 = 0xC2B2AE3D27D4EB4F;
constexpr uint64_t kPrime3 = 0x165667B19E3779F9;
constexpr uint64_t kPrime4 = 0x85EBCA77C2B2AE63;
constexpr uint64_t kPrime5 = 0x27D4EB2F165667C5;
constexpr size_t kStripe = 32;

FT_INLINE uint64_t mix(uint64_t lane, uint64_t input) { return std::rotl(lane + input * kPrime2, 31) * kPrime1; }

}  // namespace

// Four scalar chains: x86 and ARM have no 64-bit vector multiply that is as fast.
[[gnu::noinline]] void Checksum::advance(const std::byte* bytes, size_t ready) {
  auto position = static_cast<size_t>(hashed);
  const bool is_new = position == 0;
  uint64_t a = is_new ? kPrime1 + kPrime2 : lanes[0];
  uint64_t b = is_new ? kPrime2 : lanes[1];
  uint64_t c = lanes[2];
  uint64_t d = is_new ? 0 - kPrime1 : lanes[3];
  for (const size_t end = ready - ready % kStripe; position < end; position += kStripe) {
    a = mix(a, simd::load<uint64_t>(bytes + position));
    b = mix(b, simd::load<uint64_t>(bytes + position + 8));
    c = mix(c, simd::load<uint64_t>(bytes + position + 16));
    d = mix(d, simd::load<uint64_t>(bytes + position + 24));
  }
  *this = {{a, b, c, d}, position};
}

uint64_t Checksum::finish(const std::byte* bytes, size_t size) {
  advance(bytes, size);
  uint64_t hash = kPrime5;
  if (size >= kStripe) {
    hash = std::rotl(lanes[0], 1) + std::rotl(lanes[1], 7) + std::rotl(lanes[2], 12) + std::rotl(lanes[3], 18);
    for (const uint64_t lane : lanes) hash = (hash ^ mix(0, lane)) * kPrime1 + kPrime4;
  }
  hash += size;
  size_t position = size - size % kStripe;
  for (; size - position >= 8; position += 8) {
    hash = std::rotl(hash ^ mix(0, simd::load<uint64_t>(bytes + position)), 27) * kPrime1 + kPrime4;
  }
  if (size - position >= 4) {
    hash = std::rotl(hash ^ (simd::load<uint32_t>(bytes + position) * kPrime1), 23) * kPrime2 + kPrime3;
    position += 4;
  }
  for (; position < size; ++position) {
    hash = std::rotl(hash ^ (simd::load<uint8_t>(bytes + position) * kPrime5), 11) * kPrime1;
  }
  hash = (hash ^ (hash >> 33)) * kPrime2;
  hash = (hash ^ (hash >> 29)) * kPrime3;
  return hash ^ (hash >> 32);
}

}  // namespace ft::kernels
