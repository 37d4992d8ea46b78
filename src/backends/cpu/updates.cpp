#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/nn/optimizers.h"

namespace ft::cpu {
namespace {

// The time of one element's update, in additions.
constexpr size_t kUpdateWork = 3;

void update(const Tensor& parameter, const Tensor& gradient, const Tensor& first_moment, const Tensor& second_moment,
            FunctionRef<void(const kernels::UpdateArrays&, size_t, size_t)> step) {
  const DType dtype = lane_dtype(parameter.dtype());
  const Tensor slopes = dense(gradient, dtype);
  const Tensor values = dense(parameter, dtype);
  const kernels::UpdateArrays arrays{dtype, values.data(), slopes.data(), data_or_null(first_moment),
                                     data_or_null(second_moment)};
  parallel_ranges(parameter.size(), kUpdateWork, [&](size_t first, size_t last) { step(arrays, first, last); });
  copy(parameter, values);
}

}  // namespace

void Cpu::run(const Sgd& primitive, const Sgd::Operands& operands, const Tensor& result) {
  const auto& [gradient, velocity] = operands;
  update(result, gradient, velocity, {}, [&](const auto&... part) { kernels::update(primitive.step, part...); });
}

void Cpu::run(const Adam& primitive, const Adam::Operands& operands, const Tensor& result) {
  const auto& [gradient, mean, square] = operands;
  update(result, gradient, mean, square, [&](const auto&... part) { kernels::update(primitive.step, part...); });
}

}  // namespace ft::cpu
