#include "base/quarantine.h"

#include <cstdlib>

namespace ft {
namespace {

constexpr size_t kMostBlocks = 64;
constexpr size_t kMostBytes = 16 << 20;
// A block past kMostBytes rests alone. One past this would cost a correct program too much of its heap.
constexpr size_t kMostWholeBytes = 128 << 20;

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
  if (bytes > kMostWholeBytes) {
    // Only its start rests. Shrinking neither moves a block nor fails.
    bytes = kMostBytes;
    block = std::realloc(block, bytes);  // NOLINT(bugprone-suspicious-realloc-usage)
  }
  while (count == kMostBlocks || (count != 0 && total_bytes + bytes > kMostBytes)) free_oldest();
  ring[(oldest + count++) % kMostBlocks] = {block, bytes};
  total_bytes += bytes;
}

void empty_quarantine() {
  while (count != 0) free_oldest();
}

}  // namespace ft
