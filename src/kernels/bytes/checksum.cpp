#include "kernels/bytes/checksum.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/simd.h"

namespace ft::kernels {
namespace {

constexpr uint64_t kPrime1 = 0x9E3779B185EBCA87;
constexpr uint64_t kPrime2 = 0xC2B2AE3D27D4EB4F;
constexpr uint64_t kPrime3 = 0x165667B19E3779F9;
constexpr uint64_t kPrime4 = 0x85EBCA77C2B2AE63;
constexpr uint64_t kPrime5 = 0x27D4EB2F165667C5;

FT_INLINE uint64_t mix(uint64_t lane, uint64_t input) { return std::rotl(lane + input * kPrime2, 31) * kPrime1; }

// Four scalar chains: x86 and ARM have no 64-bit vector multiply that is as fast.
[[gnu::noinline]] void mix_stripes(uint64_t (&lanes)[4], const std::byte* bytes, size_t count) {
  auto [a, b, c, d] = lanes;
  for (size_t position = 0; position < count; position += Checksum::kStripe) {
    a = mix(a, simd::load<uint64_t>(bytes + position));
    b = mix(b, simd::load<uint64_t>(bytes + position + 8));
    c = mix(c, simd::load<uint64_t>(bytes + position + 16));
    d = mix(d, simd::load<uint64_t>(bytes + position + 24));
  }
  std::ranges::copy(std::array{a, b, c, d}, lanes);
}

}  // namespace

void Checksum::add(const std::byte* bytes, size_t count) {
  if (size == 0) *this = {{kPrime1 + kPrime2, kPrime2, 0, 0 - kPrime1}, 0, {}};
  const auto held = static_cast<size_t>(size % kStripe);
  size += count;
  const size_t filling = held == 0 ? 0 : std::min(count, kStripe - held);
  std::copy_n(bytes, filling, tail + held);
  if (held + filling == kStripe) mix_stripes(lanes, tail, kStripe);
  const size_t left = (count - filling) % kStripe;
  mix_stripes(lanes, bytes + filling, count - filling - left);
  std::copy_n(bytes + count - left, left, tail);
}

uint64_t Checksum::digest() const {
  uint64_t hash = kPrime5;
  if (size >= kStripe) {
    hash = std::rotl(lanes[0], 1) + std::rotl(lanes[1], 7) + std::rotl(lanes[2], 12) + std::rotl(lanes[3], 18);
    for (const uint64_t lane : lanes) hash = (hash ^ mix(0, lane)) * kPrime1 + kPrime4;
  }
  hash += size;
  const auto left = static_cast<size_t>(size % kStripe);
  size_t position = 0;
  for (; left - position >= 8; position += 8) {
    hash = std::rotl(hash ^ mix(0, simd::load<uint64_t>(tail + position)), 27) * kPrime1 + kPrime4;
  }
  if (left - position >= 4) {
    hash = std::rotl(hash ^ (simd::load<uint32_t>(tail + position) * kPrime1), 23) * kPrime2 + kPrime3;
    position += 4;
  }
  for (; position < left; ++position) {
    hash = std::rotl(hash ^ (simd::load<uint8_t>(tail + position) * kPrime5), 11) * kPrime1;
  }
  hash = (hash ^ (hash >> 33)) * kPrime2;
  hash = (hash ^ (hash >> 29)) * kPrime3;
  return hash ^ (hash >> 32);
}

}  // namespace ft::kernels
