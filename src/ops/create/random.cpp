#include "ops/create/random.h"

#include <cmath>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"

namespace ft {
namespace {

RandomStream stream_of(const RandomKey& key) {
  return {static_cast<uint64_t>(key[1]) << 32 | static_cast<uint64_t>(key[0]), static_cast<uint64_t>(key[2])};
}

// The value's bits in 64, if the integer dtype can hold it.
uint64_t checked_bits(const Scalar& value, DType dtype) {
  return static_cast<uint64_t>(value.converted(dtype).integer());
}

}  // namespace

Tensor uniform(const RandomKey& key, const Dims& shape, double low, double high, DType dtype) {
  require_floats(dtype, "the result");
  if (!(low <= high && std::isfinite(high - low))) {
    fail(ErrorCode::kArgument, "low and high must be in order and a finite distance apart, got {} and {}", low, high);
  }
  // Rounding to the dtype must not carry a value out of the range.
  const auto rounded = [&](double value) { return Scalar(value).converted(dtype).number(); };
  UniformRange range{low, high, rounded(low), rounded(high), dtype == DType::kFloat64};
  if (range.least < low) range.least = next_float(low, true, dtype);
  if (range.most >= high) range.most = next_float(high, false, dtype);
  if (range.least > range.most) range.least = range.most = low;
  return run(primitives::Uniform{stream_of(key), range}, {}, Tensor::empty(shape, dtype));
}

Tensor normal(const RandomKey& key, const Dims& shape, double mean, double deviation, DType dtype) {
  require_floats(dtype, "the result");
  if (!(deviation >= 0)) fail(ErrorCode::kArgument, "std must be at least 0, got {}", deviation);
  return run(primitives::Normal{stream_of(key), mean, deviation}, {}, Tensor::empty(shape, dtype));
}

Tensor randint(const RandomKey& key, const Scalar& low, const Scalar& high, const Dims& shape, DType dtype) {
  if (!is_integer(dtype)) fail(ErrorCode::kDtype, "the result must have an integer dtype, got {}", dtype);
  if (low.is_fraction() || high.is_fraction()) {
    fail(ErrorCode::kArgument, "low and high must be integers, got {} and {}", low.number(), high.number());
  }
  // It is the last value that has to fit the dtype, not `high`.
  const bool is_positive = high.number() > 0;
  const uint64_t end = checked_bits(high, is_positive ? DType::kUint64 : DType::kInt64);
  const uint64_t start = checked_bits(low, dtype);
  if (low.number() > high.number() || (low.number() == high.number() && static_cast<int64_t>(end - start) <= 0)) {
    fail(ErrorCode::kArgument, "low must be below high, got {} and {}", low.number(), high.number());
  }
  const uint64_t last = checked_bits(is_positive ? Scalar(end - 1) : Scalar(static_cast<int64_t>(end - 1)), dtype);
  return run(primitives::Integers{stream_of(key), start, last - start}, {}, Tensor::empty(shape, dtype));
}

Tensor permutation(const RandomKey& key, int64_t count) {
  return run(primitives::Permutation{stream_of(key)}, {}, Tensor::empty({count}, DType::kInt32));
}

Tensor categorical(const RandomKey& key, const Tensor& logits, std::optional<int64_t> samples) {
  require_reals(logits.dtype());
  if (logits.rank() == 0) fail(ErrorCode::kShape, "logits must have at least one axis");
  Dims shape = logits.shape().sub(0, logits.rank() - 1);
  if (samples) shape.push_back(*samples);
  return run(primitives::Categorical{stream_of(key), static_cast<size_t>(samples.value_or(1))}, {logits},
             Tensor::empty(shape, DType::kInt32));
}

}  // namespace ft
