// Where a tensor's elements lie in its storage, and the arithmetic of views. Axes given here are
// already checked and non-negative, unless a comment says otherwise.
#pragma once

#include <optional>

#include "base/dims.h"

namespace ft {

struct Layout {
  Dims shape;
  Dims strides;  // In elements, like the offset.
  int64_t offset = 0;

  static Layout row_major(const Dims& shape);

  int rank() const { return shape.size(); }
  bool is_contiguous() const;
  // False when it is certain that no two indices name the same element.
  bool may_repeat_elements() const;

  struct Extent {
    int64_t lowest;
    int64_t highest;
  };
  // The first and last places in storage that a non-empty layout reaches.
  Extent extent() const;

  void insert_axis(int axis, int64_t size, int64_t stride);
  void erase_axis(int axis);
  // Keeps `count` entries of the axis: start, start + step, and so on.
  void slice_axis(int axis, int64_t start, int64_t count, int64_t step = 1);

  // What a leading part of an index picks. An entry may be negative; one that is out of range is an INDEX error.
  Layout at(const Dims& index) const;
  Layout permuted(const Dims& axes) const;
  // A SHAPE error if the shape does not broadcast to `target`.
  Layout broadcast_to(const Dims& target) const;
  // The same elements in the same order under a shape of equal size, if strides can express that.
  std::optional<Layout> reshaped(const Dims& target) const;
  // The same view of these elements as `view` is of a row-major copy of them, if strides can express that.
  std::optional<Layout> seen_through(const Layout& view) const;

  bool operator==(const Layout&) const = default;
};

[[noreturn]] void fail_index_length(const Dims& index, const Dims& shape);

// The shape that both broadcast to, or a SHAPE error.
Dims broadcast_shapes(const Dims& a, const Dims& b);

// Counts a negative axis from the end. Out of range is an error.
int normalize_axis(int64_t axis, int rank);
// The same for a list, in which no axis may repeat.
Dims normalize_axes(const Dims& axes, int rank);

// Counts a negative index from the end. Out of range is an INDEX error.
int64_t normalize_index(int64_t index, int axis, int64_t size);

}  // namespace ft
