// The loops behind every reduction: each folds lines of elements into running totals.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"

namespace ft::kernels {

enum class Fold : uint8_t {
  kSum,
  // Of floats, it is NaN where a lane has underflowed in a way that matters.
  kProduct,
  kMin,
  kMax,
  // The rest have no loops for integers, but for kFirstMatch.
  kSumOfNumbers,  // "Numbers" are the values other than NaN.
  kMinOfNumbers,
  kMaxOfNumbers,
  kCountNumbers,
  kCountNonzero,
  // These compare each element with its line's centre.
  kSumOfSquares,  // Of the differences.
  kSumOfExps,     // Of the differences, for a centre that no element exceeds.
  kFirstMatch,    // The lowest position of an element that is the centre, or NaN.
};

// Loops read and write totals and centres in whole groups of this many.
inline constexpr size_t kFoldGroup = 4;

// How many elements of each line a loop across lines takes at once. Each is a stream for the hardware to prefetch.
inline constexpr size_t kTermsAcross = 16;

// `lines` lines of `length` > 0 elements. Either the elements of a line or the lines lie side by
// side, and `step` is the distance in bytes the other way.
struct FoldBlock {
  const std::byte* data;
  ptrdiff_t step;
  size_t lines;
  size_t length;
  void* totals;         // One for each line.
  const void* centres;  // One for each line, of the elements' dtype.
  // Element i of each line is at position + i * position_step.
  int32_t position;
  int32_t position_step;
};

struct FoldKernel {
  void (*start)(void* totals, size_t lines);
  void (*along)(const FoldBlock& block);   // Each line is dense.
  void (*across)(const FoldBlock& block);  // The lines lie side by side.
};

// For elements of float32 or float64, whose totals are float64, or of a 64-bit integer dtype, whose
// totals are the same. Products have no float32 loop.
FoldKernel fold_kernel(Fold fold, DType dtype);

}  // namespace ft::kernels
