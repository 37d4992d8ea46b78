#include "base/memory.h"

#include <algorithm>
#include <cstring>

#include "base/blocks.h"
#include "base/error.h"
#include "base/quarantine.h"

namespace ft {
namespace {

// Below 4 GiB by enough that no header or padding can wrap a 32-bit size.
constexpr uint64_t kMaxAllocation = 0xFFF00000;

size_t counted_bytes = 0;
uint64_t largest_allocation = kMaxAllocation;

}  // namespace

void fail_out_of_memory(uint64_t bytes_asked) {
  fail(ErrorCode::kOutOfMemory, "out of memory: asked for {} bytes with {} bytes in use", bytes_asked, counted_bytes);
}

void* allocate_counted(uint64_t bytes, size_t padding) {
  void* block = bytes <= largest_allocation ? allocate_block(static_cast<size_t>(bytes) + padding) : nullptr;
  if (block == nullptr) fail_out_of_memory(bytes);
  counted_bytes += static_cast<size_t>(bytes);
  return block;
}

void free_counted(void* block, size_t bytes, size_t padding) {
  counted_bytes -= bytes;
  free_block(block, bytes + padding);
}

void limit_allocations(double bytes) {
  largest_allocation = static_cast<uint64_t>(std::clamp<double>(bytes, 0, kMaxAllocation));
}

size_t bytes_in_use() { return counted_bytes; }

// Aligned by hand: aligned_alloc splits off slivers that stop freed blocks from being reused.
Buffer::Buffer(uint64_t bytes) : block_(allocate_counted(bytes, kAlignment)), size_(static_cast<size_t>(bytes)) {
  const size_t gap = (0 - reinterpret_cast<uintptr_t>(block_)) % kAlignment;
  aligned_ = static_cast<std::byte*>(block_) + gap;
}

Buffer::~Buffer() {
  if (block_ != nullptr) free_counted(block_, size_, kAlignment);
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(block_, other.block_);
  std::swap(aligned_, other.aligned_);
  std::swap(size_, other.size_);
}

void Buffer::retire(uint8_t poison) {
  std::memset(aligned_, poison, size_);
  counted_bytes -= size_;
  quarantine(std::exchange(block_, nullptr), size_ + kAlignment);
}

}  // namespace ft
