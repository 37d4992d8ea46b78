// The input of a product, as bytes with a scale for each group. A group whose values are far larger than the rest of
// its row's gets a second term, for what the first rounded away. Each pair of bytes sums to at most 128, so that a
// pair of products with any codes fits 16 bits.
#pragma once

#include "kernels/blocks/slices.h"

namespace ft::kernels {

// How codes and bytes are multiplied. All ways are exact.
enum class Method : uint8_t {
  kHalves,  // As 16-bit lanes: two codes as they lie, and then the odd one alone.
  kBytes,   // By the dot product of four bytes.
  kPairs,   // By the dot product of two, widened at each step.
  kRuns,    // The same, widened once for a group. Only for narrow codes.
  // As kPairs, for int8. Widening multiplies for nothing, so a few terms whose scales are multiples of one share sums.
  kScaledPairs,
};

Method method_for(const Slicing& slices);

// What one row adds for one group. It is followed by a word for each step, and for kHalves by eight more.
struct Term {
  float scale;
  union {
    float total;        // Of the values that the bytes stand for.
    uint32_t multiple;  // For kScaledPairs, in each half: the term's own scale over `scale`.
  };
  int32_t start;  // What the integer sums start from, to take the codes' offset out.
  // Only the first row has the rest.
  uint8_t unit;          // Where in the slice its codes start.
  uint8_t weight_scale;  // Among those decoded.
  bool goes_on;  // For kScaledPairs: whether the next term shares its sums. The first of those has the scale and start
                 // of all.
};

constexpr size_t term_bytes(Method method) { return sizeof(Term) + (method == Method::kHalves ? 64 : 32); }

// The terms of a few rows over one slice. They follow this, as [term][row].
struct alignas(16) TermList {
  uint32_t count;

  std::byte* terms() { return reinterpret_cast<std::byte*>(this + 1); }
  const std::byte* terms() const { return reinterpret_cast<const std::byte*>(this + 1); }
  static size_t most_bytes(Method method, size_t rows, size_t groups) {
    return sizeof(TermList) + 2 * groups * rows * term_bytes(method);
  }
};

inline constexpr size_t kStripRows = 2;

// Makes a list for `rows` rows, of which the first `given` are in `x`, and the others zeros.
void make_terms(TermList& list, const Slicing& slices, Slice slice, Method method, const float* x, size_t given,
                size_t rows);

}  // namespace ft::kernels
