#pragma once

#include <flatbuffers/flatbuffer_builder.h>

#include <cstdint>

#include "core/tensor.h"

namespace ft::io {

// Builds a FlatBuffer inside a uint8 tensor, so that finishing it copies nothing.
class FlatWriter : private flatbuffers::Allocator {
 public:
  // `bound` is at least the size of the finished buffer. Past FlatBuffers' 2 GiB it is a LIMIT error.
  explicit FlatWriter(int64_t bound);

  flatbuffers::FlatBufferBuilder& builder() { return builder_; }

  // A vector of `count` elements of `width` bytes each, which starts at a multiple of `alignment`.
  flatbuffers::uoffset_t add_vector(const void* elements, size_t count, size_t width, size_t alignment);

  Tensor finish(flatbuffers::uoffset_t root);

 private:
  uint8_t* allocate(size_t size) override;
  void deallocate(uint8_t* /*block*/, size_t /*size*/) override { outgrown_ = {}; }

  Tensor bytes_;
  Tensor outgrown_;
  flatbuffers::FlatBufferBuilder builder_;
};

}  // namespace ft::io
