#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "core/copy.h"
#include "kernels/nn/max_pool.h"
#include "kernels/nn/resample.h"

namespace ft::cpu {
namespace {

kernels::Resampling plan(const Dims& shape, const Resample& primitive, const Tensor& taps, const Tensor& weights) {
  const int axis = primitive.axis;
  return {weights.dtype(),
          static_cast<size_t>(shape.sub(0, axis).product()),
          static_cast<size_t>(shape[axis]),
          extent(taps, 0),
          static_cast<size_t>(shape.sub(axis + 1, shape.size()).product()),
          taps.data<Taps>(),
          weights.data(),
          extent(weights, 1),
          static_cast<size_t>(primitive.dilation)};
}

kernels::MaxPool plan(const MaxPool& pool, const Tensor& x) {
  return {x.dtype(), x.size() == 0 ? 0 : x.size() / (extent(x, -2) * extent(x, -1)), pool.rows, pool.columns, x.data()};
}

}  // namespace

void Cpu::run(const Resample& primitive, const Resample::Operands& operands, const Tensor& result) {
  const auto& [x, taps, weights] = operands;
  if (result.size() == 0) return;
  kernels::resample(plan(x.shape(), primitive, taps, weights), dense(x, result.dtype()).data(), result.data());
}

void Cpu::run(const ResampleBackward& primitive, const ResampleBackward::Operands& operands, const Tensor& result) {
  const auto& [gradient, taps, weights] = operands;
  kernels::resample_backward(plan(result.shape(), primitive.forward, taps, weights), dense(gradient).data(),
                             result.data());
}

void Cpu::run(const MaxPool& primitive, const MaxPool::Operands& operands, const Tensor& result) {
  kernels::max_pool(plan(primitive, operands[0]), result.data(), static_cast<uint32_t*>(data_or_null(operands[1])));
}

void Cpu::run(const MaxPoolBackward& primitive, const MaxPoolBackward::Operands& operands, const Tensor& result) {
  const auto& [gradient, x] = operands;
  kernels::max_pool_backward(plan(primitive.forward, x), dense(gradient).data(), result.data());
}

}  // namespace ft::cpu
