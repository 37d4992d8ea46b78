#include "kernels/nn/normalization.h"

#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "core/copy.h"

namespace ft::cpu {
namespace {

using kernels::NormDivisor;

// x is not empty.
kernels::Normalization plan(const Normalize& settings, const Tensor& x, const Tensor& weight, const Tensor& mean,
                            const Tensor& variance) {
  const bool has_channels = settings.has_channels();
  const int first_run_axis = has_channels ? 2 : x.rank() - static_cast<int>(settings.count);
  const auto length = static_cast<size_t>(x.shape().sub(first_run_axis, x.rank()).product());
  kernels::Normalization job{.dtype = x.dtype(),
                             .divisor = settings.kind == NormKind::kRms      ? NormDivisor::kRootMeanSquare
                                        : settings.kind == NormKind::kLength ? NormDivisor::kLength
                                                                             : NormDivisor::kDeviation,
                             .eps = settings.eps,
                             .groups = x.size() / length,
                             .length = length,
                             .channels = has_channels ? extent(x, 1) : 0,
                             .x = x.data(),
                             .weight = data_or_null(weight),
                             .mean = data_or_null(mean),
                             .variance = data_or_null(variance)};
  if (settings.kind == NormKind::kGroup) {
    job.group_step = job.runs = job.channels / static_cast<size_t>(settings.count);
  } else if (settings.kind == NormKind::kBatch) {
    job.runs = extent(x, 0);
    job.run_step = job.channels;
  }
  job.groups /= job.runs;
  return job;
}

}  // namespace

void Cpu::run(const Normalize& primitive, const Normalize::Operands& operands, const Tensor& result) {
  const auto& [x, weight, bias, mean, variance, moments] = operands;
  if (result.size() == 0) return;
  kernels::normalize(plan(primitive, x, weight, mean, variance), data_or_null(bias), result.data(),
                     data_or_null(moments));
}

void Cpu::run(const NormalizeBackward& primitive, const NormalizeBackward::Operands& operands, const Tensor& result) {
  // Fewer rows than this to a task would make the partial sums a large share of the memory.
  constexpr size_t kLeastRows = 16;
  const auto& [gradient, x, weight, mean, variance, totals] = operands;
  const kernels::Normalization job = plan(primitive.forward, x, weight, mean, variance);
  const bool has_channels = primitive.forward.has_channels();
  const size_t groups_per_task = std::max(kWorkPerTask / 8 / (job.runs * job.length), has_channels ? 1 : kLeastRows);
  const int64_t rows = has_channels ? x.dim(0) : static_cast<int64_t>(ceil_div(job.groups, groups_per_task));
  const Tensor parts = Tensor::empty({2, rows, totals.dim(1)}, job.dtype);
  clear(parts);
  kernels::normalize_backward(job, {dense(gradient).data(), result.data(), parts.data(),
                                    parts.data() + byte_count(parts) / 2, groups_per_task});
  run(Reduce{Reduction::kSum, AxisSet{1} << 1}, {parts}, totals);
}

}  // namespace ft::cpu
