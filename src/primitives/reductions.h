// Primitives that work along axes.
#pragma once

#include "base/specs/scan_op.h"
#include "core/axes.h"
#include "primitives/operands.h"

namespace ft::primitives {

enum class Reduction : uint8_t {
  kSum,
  kNansum,
  kProd,
  kMean,
  kNanmean,
  kLogsumexp,
  kMin,
  kMax,
  kNanmin,
  kNanmax,
  kArgmin,
  kArgmax,
  kAny,
  kAll,
  kCountNonzero,
  kVariance,
  kDeviation,
  kNorm,  // Euclidean.
};

// Of real numbers. The result may or may not have kept the axes. An extreme has at least one element to choose from.
struct Reduce {
  using Operands = Tensors<1>;
  // A sum of at most so many terms, along one axis of a contiguous float32 or float64 tensor with at least so many
  // lines, adds them to zero in order, in that dtype.
  static constexpr size_t kTermsInOrder = 8;
  static constexpr size_t kLinesInOrder = 256;
  Reduction reduction;
  AxisSet axes;
  double correction = 0;  // What a variance takes from the count that it divides by.
};

// Running sums or products.
struct Scan {
  using Operands = Tensors<1>;
  ScanOp op;
  int axis;
};

struct Softmax {
  using Operands = Tensors<1>;
  bool takes_log;
  int axis;
};

// A Softmax that takes the log, and then a Gather of the classes from it.
struct LogLikelihood {
  using Operands = Tensors<3>;  // logits, every log-probability, classes
  int axis;
};

// The first of the int32 indices that sort each row, as many as the result has room for. Equal elements keep their
// order, NaN comes after every number, and strings sort by their bytes.
struct Order {
  using Operands = Tensors<1>;
  bool is_descending;
};

// Where, as int32, each value belongs in a sorted vector of the same dtype.
struct Search {
  using Operands = Tensors<2>;  // sorted, values
  bool after_equals;
};

}  // namespace ft::primitives
