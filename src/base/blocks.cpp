#include "base/blocks.h"

#include <cstdint>
#include <cstdlib>

#include "base/quarantine.h"

namespace ft {
namespace {

constexpr size_t kGrain = 32;
constexpr size_t kSmallBytes = 512;
constexpr size_t kLargeBytes = 1 << 20;
constexpr size_t kHugeBytes = 8 << 20;

#ifdef __wasm__
constexpr size_t kKeptBlocks = 7;
#else
// So that AddressSanitizer sees every free.
constexpr size_t kKeptBlocks = 0;
#endif

struct Shelf {
  size_t count;
  void* blocks[kKeptBlocks + 1];
};

Shelf shelves[kSmallBytes / kGrain];

void empty_shelves() {
  for (Shelf& shelf : shelves) {
    while (shelf.count != 0) std::free(shelf.blocks[--shelf.count]);
  }
}

// A small block just above a huge one would cut it off from the free top of the heap, and once it was freed, a larger
// one could not grow out of its place. So where small blocks would go next, a gap is left for them below it.
void* allocate_above_gap(size_t bytes) {
  void* block = std::malloc(bytes);
  if (block == nullptr) return nullptr;
  const size_t gap_bytes = bytes / 128;
  // Volatile, or the compiler would drop an allocation that nothing uses.
  void* volatile gap = std::malloc(gap_bytes);
  if (reinterpret_cast<uintptr_t>(gap) - reinterpret_cast<uintptr_t>(block) - bytes < kGrain) {
    std::free(gap);
    std::free(block);
    gap = std::malloc(gap_bytes);
    block = std::malloc(bytes);
  }
  std::free(gap);
  return block;
}

}  // namespace

void free_spare_blocks() {
  empty_shelves();
  empty_quarantine();
}

void* allocate_block(size_t bytes) {
  if (bytes < kSmallBytes) {
    Shelf& shelf = shelves[bytes / kGrain];
    if (shelf.count != 0) return shelf.blocks[--shelf.count];
    bytes |= kGrain - 1;
  } else if (bytes >= kLargeBytes) {
    // A kept block could stand between two free runs that together would do.
    empty_shelves();
  }
  const auto allocate = [&] { return bytes < kHugeBytes ? std::malloc(bytes) : allocate_above_gap(bytes); };
  if (void* block = allocate()) return block;
  free_spare_blocks();
  void* block = allocate();
  return block != nullptr ? block : std::malloc(bytes);
}

void free_block(void* block, size_t bytes) {
  if (bytes >= kSmallBytes || shelves[bytes / kGrain].count == kKeptBlocks) return std::free(block);
  Shelf& shelf = shelves[bytes / kGrain];
  shelf.blocks[shelf.count++] = block;
}

}  // namespace ft
