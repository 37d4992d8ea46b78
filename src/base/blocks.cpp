#include "base/blocks.h"

#include <cstdlib>

namespace ft {
namespace {

constexpr size_t kGrain = 32;
constexpr size_t kSmallBytes = 512;
constexpr size_t kLargeBytes = 1 << 20;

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

}  // namespace

void* allocate_block(size_t bytes) {
  if (bytes < kSmallBytes) {
    Shelf& shelf = shelves[bytes / kGrain];
    if (shelf.count != 0) return shelf.blocks[--shelf.count];
    bytes |= kGrain - 1;
  } else if (bytes >= kLargeBytes) {
    // A kept block could stand between two free runs that together would do.
    empty_shelves();
  }
  if (void* block = std::malloc(bytes)) return block;
  empty_shelves();
  return std::malloc(bytes);
}

void free_block(void* block, size_t bytes) {
  if (bytes >= kSmallBytes || shelves[bytes / kGrain].count == kKeptBlocks) return std::free(block);
  Shelf& shelf = shelves[bytes / kGrain];
  shelf.blocks[shelf.count++] = block;
}

}  // namespace ft
