#include "base/dims.h"

#include "base/error.h"

namespace ft {

Dims::Dims(std::initializer_list<int64_t> values) {
  for (const int64_t value : values) push_back(value);
}

Dims::Dims(const Dims& other) { *this = other; }

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): copying entry by entry is safe on itself.
Dims& Dims::operator=(const Dims& other) {
  size_ = other.size_;
  for (int axis = 0; axis < size_; ++axis) values_[axis] = other.values_[axis];
  return *this;
}

Dims Dims::filled(int count, int64_t value) {
  Dims result;
  while (result.size_ < count) result.push_back(value);
  return result;
}

Dims Dims::iota(int count) {
  Dims result;
  while (result.size_ < count) result.push_back(result.size_);
  return result;
}

void Dims::push_back(int64_t value) {
  if (size_ == kMaxRank) fail(ErrorCode::kLimit, "a tensor can have at most {} axes", kMaxRank);
  values_[size_++] = value;
}

void Dims::append(const Dims& more) {
  for (const int64_t value : more) push_back(value);
}

void Dims::insert(int position, int64_t value) {
  push_back(value);
  for (int axis = size_ - 1; axis > position; --axis) values_[axis] = values_[axis - 1];
  values_[position] = value;
}

void Dims::erase(int position) {
  --size_;
  for (int axis = position; axis < size_; ++axis) values_[axis] = values_[axis + 1];
}

Dims Dims::sub(int first, int last) const {
  Dims result;
  for (int axis = first; axis < last; ++axis) result.push_back(values_[axis]);
  return result;
}

Dims Dims::with(int axis, int64_t value) const {
  Dims result = *this;
  result[axis] = value;
  return result;
}

int64_t Dims::product() const {
  int64_t result = 1;
  for (const int64_t value : *this) result *= value;
  return result;
}

bool Dims::operator==(const Dims& other) const {
  if (size_ != other.size_) return false;
  for (int axis = 0; axis < size_; ++axis) {
    if (values_[axis] != other.values_[axis]) return false;
  }
  return true;
}

}  // namespace ft
