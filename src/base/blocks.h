// malloc, with the last few small blocks of each size kept at hand. A small op makes and frees four, and
// malloc on shared memory takes a lock for each. Main thread only.
#pragma once

#include <cstddef>

namespace ft {

// Null if memory is full. The block may go back through free_block or std::free.
void* allocate_block(size_t bytes);
void free_block(void* block, size_t bytes);

// Gives malloc every freed block that is being held back, for when it has failed.
void free_spare_blocks();

}  // namespace ft
