// Freed blocks that JavaScript may still have an array over. They rest here before malloc gets them back, so that a
// stray read finds poison and a stray write harms no tensor. Main thread only.
#pragma once

#include <cstddef>

namespace ft {

// Takes over a block from malloc. The oldest blocks are freed to make room.
void quarantine(void* block, size_t bytes);
void empty_quarantine();

}  // namespace ft
