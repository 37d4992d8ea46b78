#include "kernels/random/random.h"

#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/map/cast.h"

namespace ft::cpu {
namespace {

// Values are made in 64 bits, this many at a time, and then converted.
constexpr size_t kBatch = 1024;
// The time of one value, in additions.
constexpr size_t kRandomWork = 16;

// Calls make(values, first, count) for each batch. It writes `count` values of the `wide` dtype.
void generate(const Tensor& result, DType wide, FunctionRef<void(void*, size_t, size_t)> make) {
  if (result.size() == 0) return;
  parallel_ranges((result.size() - 1) / kBatch + 1, kBatch * kRandomWork, [&](size_t batch, size_t last) {
    uint64_t values[kBatch];
    for (; batch < last; ++batch) {
      const size_t first = batch * kBatch;
      const size_t count = std::min(kBatch, result.size() - first);
      make(values, first, round_up(count, kernels::kRandomGroup));
      kernels::cast(result.data() + first * width_of(result.dtype()), result.dtype(), values, wide, count);
    }
  });
}

}  // namespace

void Cpu::run(const Uniform& primitive, const Uniform::Operands&, const Tensor& result) {
  generate(result, DType::kFloat64, [&](void* values, size_t first, size_t count) {
    kernels::random_uniform(primitive.stream, primitive.range, static_cast<double*>(values), first, count);
  });
}

void Cpu::run(const Normal& primitive, const Normal::Operands&, const Tensor& result) {
  generate(result, DType::kFloat64, [&](void* values, size_t first, size_t count) {
    kernels::random_normal(primitive.stream, primitive.mean, primitive.deviation, static_cast<double*>(values), first,
                           count);
  });
}

void Cpu::run(const Integers& primitive, const Integers::Operands&, const Tensor& result) {
  generate(result, DType::kUint64, [&](void* values, size_t first, size_t count) {
    for (size_t index = 0; index < count; ++index) {
      static_cast<uint64_t*>(values)[index] =
          primitive.first +
          kernels::random_integer(primitive.stream, static_cast<uint32_t>(first + index), primitive.span);
    }
  });
}

void Cpu::run(const Permutation& primitive, const Permutation::Operands&, const Tensor& result) {
  kernels::random_permutation(primitive.stream, result.data<uint32_t>(), result.size());
}

void Cpu::run(const Categorical& primitive, const Categorical::Operands& operands, const Tensor& result) {
  const Tensor weights = copy_of(operands[0], DType::kFloat64);
  const size_t classes = extent(weights, -1);
  for (uint32_t index = 0; index < result.size(); ++index) {
    const size_t row = index / primitive.samples;
    double* sums = weights.data<double>() + row * classes;
    if (index % primitive.samples == 0 && !kernels::accumulate_weights(sums, classes)) {
      fail(ErrorCode::kArgument, "row {} of the logits needs a finite value, and no NaN or +Infinity", row);
    }
    result.data<uint32_t>()[index] = kernels::random_category(primitive.stream, index, sums, classes);
  }
}

}  // namespace ft::cpu
