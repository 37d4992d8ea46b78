// One kernel for every normalisation: out = (x - mean) * factor * weight + bias, where the mean and
// the factor belong to a group of dense runs of x.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"

namespace ft::kernels {

// What a group's factor divides by. Only the first takes the mean away.
enum class NormDivisor : uint8_t {
  kDeviation,       // sqrt(variance + eps)
  kRootMeanSquare,  // sqrt(mean(x * x) + eps)
  kLength,          // max(sqrt(sum(x * x)), eps)
};

struct Normalization {
  DType dtype;  // Of every array: float32 or float64.
  NormDivisor divisor;
  double eps;
  size_t groups;
  size_t length;  // Of a run.
  // Run j of group g is the (g * group_step + j * run_step)th in memory.
  size_t runs = 1;
  size_t group_step = 1;
  size_t run_step = 1;
  // The nth run in memory has weight and bias n % channels. If 0, each element of a run has its own.
  size_t channels = 0;

  const void* x = nullptr;
  // These may be null. A mean and a variance for each group stand in for the group's own.
  const void* weight = nullptr;
  const void* mean = nullptr;
  const void* variance = nullptr;
};

// `moments`, unless null, gets the mean of each group, and after them the variance of each.
void normalize(const Normalization& job, const void* bias, void* out, void* moments);

// The gradients of weight and bias come as rows that the caller clears and later sums: one for each
// `groups_per_task` groups if `channels` is 0, and else one for each `channels` runs.
struct NormalizationGradients {
  const void* of_out;
  void* of_x;
  void* of_weight;
  void* of_bias;
  size_t groups_per_task;
};

void normalize_backward(const Normalization& job, const NormalizationGradients& gradients);

}  // namespace ft::kernels
