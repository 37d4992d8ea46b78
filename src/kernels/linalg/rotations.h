#pragma once

#include "kernels/linalg/view.h"

namespace ft::kernels::linalg {

// Plane rotations of a matrix's columns. They are collected, and then pass over a few rows at a time, which stay in
// cache.
class RotatedColumns {
 public:
  struct Rotation {
    double cosine;
    double sine;
    size_t first;  // The distances to two columns.
    size_t second;
  };

  // With no columns, rotations are dropped.
  RotatedColumns(const View& like, size_t rows, size_t columns, Workspace& workspace);

  const View& matrix() const { return matrix_; }

  // first, second = cosine * first + sine * second, cosine * second - sine * first.
  // It is fastest if each rotation's first column is the second of the one before.
  void rotate(size_t first, size_t second, double cosine, double sine);
  // Brings the matrix up to date.
  void flush();

 private:
  View matrix_;
  size_t capacity_;
  Rotation* pending_;
  size_t count_ = 0;
};

}  // namespace ft::kernels::linalg
