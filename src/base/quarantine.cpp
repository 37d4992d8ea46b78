#include "base/quarantine.h"

#include <cstdlib>

namespace ft {
namespace {

constexpr size_t kMostBlocks = 64;
constexpr size_t kMostBytes = 16 << 20;

struct Resting {
  void* block;
  size_t bytes;
};

Resting ring[kMostBlocks];
size_t oldest = 0;
size_t count = 0;
size_t total_bytes = 0;

void free_oldest() {
  std::free(ring[oldest].block);
  total_bytes -= ring[oldest].bytes;
  oldest = (oldest + 1) % kMostBlocks;
  --count;
}

}  // namespace

void quarantine(void* block, size_t bytes) {
  if (bytes > kMostBytes) {
    // Only its start rests. Shrinking neither moves a block nor fails.
    bytes = kMostBytes;
    block = std::realloc(block, bytes);  // NOLINT(bugprone-suspicious-realloc-usage)
  }
  while (count == kMostBlocks || total_bytes + bytes > kMostBytes) free_oldest();
  ring[(oldest + count++) % kMostBlocks] = {block, bytes};
  total_bytes += bytes;
}

void empty_quarantine() {
  while (count != 0) free_oldest();
}

}  // namespace ft
