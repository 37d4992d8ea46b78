// Checked access to FlatBuffers that Go programs write. The stock verifier cannot serve: it refuses
// their strings, which lack the closing NUL, and their 8-byte values, which may be misaligned.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/tensor.h"

namespace ft::io {

// A message's bytes, and an allowance for reading them. Offsets may point at one object many times,
// so every vector that is looked at is charged, and a message that unpacks to too much is refused.
class FlatMessage {
 public:
  // `bytes` is a contiguous uint8 tensor that outlives this.
  explicit FlatMessage(const Tensor& bytes);

  // `count` bytes at `position`. Any of them outside the message is a FORMAT error.
  const char* at(int64_t position, int64_t count) const;
  // The unsigned little-endian number of `width` bytes at `position`.
  int64_t number(int64_t position, int width) const;
  // Where the offset at `position` points.
  int64_t follow(int64_t position) const;

  void charge(int64_t bytes);
  // Starts another pass over the message.
  void renew_allowance();

 private:
  std::string_view bytes_;
  int64_t allowance_ = 0;
};

class FlatTable;

// A vector whose elements all lie inside the message. One that is absent is empty.
class FlatVector {
 public:
  FlatVector(FlatMessage& message, int64_t offset_position, int width);

  int64_t size() const { return size_; }
  std::string_view bytes() const;
  int64_t number(int64_t index) const { return message_->number(position_of(index), width_); }
  std::string_view string(int64_t index) const { return FlatVector(*message_, position_of(index), 1).bytes(); }
  FlatTable table(int64_t index) const;

 private:
  int64_t position_of(int64_t index) const { return start_ + index * width_; }

  FlatMessage* message_;
  int64_t start_ = 0;
  int64_t size_ = 0;
  int width_;
};

// Fields are named by the VT_ constants that flatc generates. One that is absent is zero or empty.
class FlatTable {
 public:
  // The table that the offset at `offset_position` points to; by default, the root.
  explicit FlatTable(FlatMessage& message, int64_t offset_position = 0);

  bool has(int field) const { return position_of(field) != 0; }
  int64_t number(int field, int width) const;
  // The default width is that of an offset, for vectors of strings and of tables.
  FlatVector vector(int field, int width = sizeof(uint32_t)) const { return {*message_, position_of(field), width}; }
  std::string_view string(int field) const { return vector(field, 1).bytes(); }
  // The field must be present.
  FlatTable table(int field) const;

 private:
  int64_t position_of(int field) const;

  FlatMessage* message_;
  int64_t start_;
  int64_t vtable_;
};

// element_count for a shape from a file: a negative size is a FORMAT error, and too many elements a LIMIT.
int64_t claimed_elements(const Dims& shape);

}  // namespace ft::io
