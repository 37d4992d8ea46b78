#include "kernels/bytes/fingerprint.h"

#include "base/simd.h"
#include "kernels/bytes/checksum.h"

namespace ft::kernels {

using namespace simd;

uint64_t fingerprint(const std::byte* bytes, size_t count) {
  // One run of addresses would wait for memory.
  constexpr size_t kRuns = 8;
  const size_t run = count / (kRuns * sizeof(u32x4)) * sizeof(u32x4);
  const u32x4 factor = constant<uint32_t{0x9E3779B1}>();
  u32x4 lanes[kRuns] = {};
  for (size_t at = 0; at < run; at += sizeof(u32x4)) {
    // Each step is one to one, so no change to a single word is lost.
    FT_UNROLL for (size_t i = 0; i < kRuns; ++i) {
      const u32x4 mixed = (lanes[i] + load<u32x4>(bytes + i * run + at)) * factor;
      lanes[i] = mixed ^ (mixed >> 15);
    }
  }
  std::byte stored[sizeof lanes];
  FT_UNROLL for (size_t i = 0; i < kRuns; ++i) store(stored + i * sizeof(u32x4), lanes[i]);
  Checksum rest{};
  rest.add(stored, sizeof stored);
  rest.add(bytes + kRuns * run, count - kRuns * run);
  return rest.digest();
}

}  // namespace ft::kernels
