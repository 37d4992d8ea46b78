// Where the dot product gives 16-bit sums of pairs, widening them is a third of the work. So a run of steps is summed
// in 16 bits, if the Cauchy-Schwarz inequality shows that it fits. With their zero taken out, most activations are
// small.
#pragma once

#include "kernels/quant/strip.h"

namespace ft::kernels {

// A run has this many steps, times 1, 2 or 4.
inline constexpr size_t kShortestRun = 8;
inline constexpr size_t kRunLengths = 3;

constexpr size_t shortest_runs(size_t depth) { return (depth + kShortestRun - 1) / kShortestRun; }

// The greatest sum of squares that a lane of activations may have in a run of these panels, from step `k` on.
// Int8Weights::run_limits has one for each length and each of the shortest runs, of which longer ones use their first.
int32_t run_limit(const uint32_t* panels, size_t count, size_t depth, size_t k, size_t steps);

// Multiplies whole strips that share a zero by one block of columns.
class RunProduct {
 public:
  // `rows` is how many are to come, which must repay the preparation.
  RunProduct(const Strip& strip, size_t columns, const int32_t* limits, int32_t zero, size_t rows);

  // Gives the sums that the tiles would, or else false.
  bool try_strip(const Strip& strip);

 private:
  static constexpr size_t kTableWords = 24 << 10;

  size_t choose_steps(const Strip& strip) const;
  void fill_table(const Strip& strip);

  size_t columns_;
  const int32_t* limits_;  // Null if runs are not worth while.
  int32_t zero_;
  bool has_table_ = false;
  // For each panel, the zero times its weights: their sums, then the 16-bit sums before each run and after the last.
  alignas(16) int32_t table_[kTableWords];
};

}  // namespace ft::kernels
