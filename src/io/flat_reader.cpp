#include "io/flat_reader.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/error.h"

namespace ft::io {
namespace {

constexpr int kOffsetBytes = 4;
constexpr int kVtableEntryBytes = 2;

// Room for writers that store equal strings once, and no more.
constexpr int64_t kUnpackedRatio = 4;
constexpr int64_t kUnpackedSlack = 1 << 20;

[[noreturn]] void fail_offset() { fail(ErrorCode::kFormat, "the FlatBuffer has an offset that points nowhere"); }

}  // namespace

FlatMessage::FlatMessage(const Tensor& bytes) : bytes_(bytes.data<char>(), bytes.size()) { renew_allowance(); }

const char* FlatMessage::at(int64_t position, int64_t count) const {
  if (position < 0) fail_offset();
  if (position + count > static_cast<int64_t>(bytes_.size())) {
    fail(ErrorCode::kFormat, "the FlatBuffer is cut off or damaged: expected at least {} bytes, got {}",
         position + count, bytes_.size());
  }
  return bytes_.data() + position;
}

int64_t FlatMessage::number(int64_t position, int width) const {
  int64_t value = 0;
  std::memcpy(&value, at(position, width), static_cast<size_t>(width));
  return value;
}

int64_t FlatMessage::follow(int64_t position) const {
  const int64_t distance = number(position, kOffsetBytes);
  if (distance < kOffsetBytes) fail_offset();
  return position + distance;
}

void FlatMessage::charge(int64_t bytes) {
  allowance_ -= bytes;
  if (allowance_ < 0) {
    fail(ErrorCode::kLimit, "the FlatBuffer's offsets share data, so that its {} bytes unpack to over {} times as many",
         bytes_.size(), kUnpackedRatio);
  }
}

void FlatMessage::renew_allowance() {
  allowance_ = kUnpackedRatio * static_cast<int64_t>(bytes_.size()) + kUnpackedSlack;
}

FlatVector::FlatVector(FlatMessage& message, int64_t offset_position, int width) : message_(&message), width_(width) {
  if (offset_position == 0) return;
  const int64_t length_position = message.follow(offset_position);
  size_ = message.number(length_position, kOffsetBytes);
  start_ = length_position + kOffsetBytes;
  message.at(start_, size_ * width);
  message.charge(size_ * width);
}

std::string_view FlatVector::bytes() const { return {message_->at(start_, 0), static_cast<size_t>(size_ * width_)}; }

FlatTable FlatVector::table(int64_t index) const { return FlatTable(*message_, position_of(index)); }

FlatTable::FlatTable(FlatMessage& message, int64_t offset_position)
    : message_(&message),
      start_(message.follow(offset_position)),
      vtable_(start_ - static_cast<int32_t>(message.number(start_, kOffsetBytes))) {
  // A vtable starts with its own size and the table's.
  const int64_t vtable_size = message.number(vtable_, kVtableEntryBytes);
  if (vtable_size < kOffsetBytes || vtable_size % kVtableEntryBytes != 0) fail_offset();
  message.at(vtable_, vtable_size);
}

int64_t FlatTable::number(int field, int width) const {
  return has(field) ? message_->number(position_of(field), width) : 0;
}

FlatTable FlatTable::table(int field) const {
  if (!has(field)) fail_offset();
  return FlatTable(*message_, position_of(field));
}

int64_t FlatTable::position_of(int field) const {
  if (field >= message_->number(vtable_, kVtableEntryBytes)) return 0;
  const int64_t distance = message_->number(vtable_ + field, kVtableEntryBytes);
  return distance == 0 ? 0 : start_ + distance;
}

int64_t claimed_elements(const Dims& shape) {
  try {
    return element_count(shape);
  } catch (Error& error) {
    const bool is_negative = std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < 0; });
    error.code = is_negative ? ErrorCode::kFormat : ErrorCode::kLimit;
    throw;
  }
}

}  // namespace ft::io
