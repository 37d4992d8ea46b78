#include "io/flat_writer.h"

#include <limits>
#include <utility>

#include "base/error.h"

namespace ft::io {
namespace {

// The root offset, the outermost tables and the builder's scratch space.
constexpr int64_t kEnvelopeBytes = 512;

size_t checked_capacity(int64_t bound) {
  if (bound + kEnvelopeBytes >= std::numeric_limits<int32_t>::max()) {
    fail(ErrorCode::kLimit, "a FlatBuffer holds less than 2 GiB, and this needs {} bytes", bound);
  }
  return static_cast<size_t>(bound + kEnvelopeBytes);
}

}  // namespace

FlatWriter::FlatWriter(int64_t bound) : builder_(checked_capacity(bound), this) {}

uint8_t* FlatWriter::allocate(size_t size) {
  outgrown_ = std::exchange(bytes_, Tensor::empty({static_cast<int64_t>(size)}, DType::kUint8));
  return bytes_.data<uint8_t>();
}

flatbuffers::uoffset_t FlatWriter::add_vector(const void* elements, size_t count, size_t width, size_t alignment) {
  // StartVector does not align a vector that is empty, as Go's builder does.
  builder_.Align(alignment);
  builder_.StartVector(count, width, alignment);
  builder_.PushBytes(static_cast<const uint8_t*>(elements), count * width);
  return builder_.EndVector(count);
}

Tensor FlatWriter::finish(flatbuffers::uoffset_t root) {
  builder_.Finish(flatbuffers::Offset<void>(root));
  // The builder fills its memory from the end.
  Layout tail = bytes_.layout();
  tail.slice_axis(0, builder_.GetBufferPointer() - bytes_.data<uint8_t>(), builder_.GetSize());
  return bytes_.view(tail);
}

}  // namespace ft::io
