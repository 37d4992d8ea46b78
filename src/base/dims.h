#pragma once

#include <cstdint>
#include <initializer_list>

namespace ft {

inline constexpr int kMaxRank = 16;

// A list with one number for each axis: a shape, strides or axis numbers. It owns no memory, so
// code that holds one needs no clean-up. Growing it past kMaxRank is a LIMIT error.
class Dims {
 public:
  Dims() {}  // NOLINT(modernize-use-equals-default): `= default` would make `Dims{}` clear every slot.
  Dims(std::initializer_list<int64_t> values);
  Dims(const Dims& other);
  Dims& operator=(const Dims& other);

  static Dims filled(int count, int64_t value);
  // 0, 1, ..., count - 1.
  static Dims iota(int count);

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t operator[](int axis) const { return values_[axis]; }
  int64_t& operator[](int axis) { return values_[axis]; }
  int64_t back() const { return values_[size_ - 1]; }
  int64_t& back() { return values_[size_ - 1]; }
  const int64_t* begin() const { return values_; }
  const int64_t* end() const { return values_ + size_; }

  void push_back(int64_t value);
  void append(const Dims& more);
  void insert(int position, int64_t value);
  void erase(int position);

  // The entries from `first` up to, and not including, `last`.
  Dims sub(int first, int last) const;
  // A copy with one entry changed.
  Dims with(int axis, int64_t value) const;
  // Unchecked: for shapes that element_count has accepted, and parts of them.
  int64_t product() const;

  bool operator==(const Dims& other) const;

 private:
  int size_ = 0;
  int64_t values_[kMaxRank];
};

}  // namespace ft
