#include "backends/cpu/products/layer.h"

#include "backends/cpu/support.h"
#include "core/copy.h"
#include "kernels/gemm/product.h"
#include "kernels/map/elementwise.h"

namespace ft::cpu {

LayerEpilogue::LayerEpilogue(const primitives::LayerOperands& operands, const primitives::Activation* activation,
                             Bias bias, const Tensor& sums) {
  const auto& [x, weight, given_bias, residual] = operands;
  if (given_bias) {
    bias_ = dense(given_bias, sums.dtype());
    (bias == Bias::kPerRow ? epilogue_.row_bias : epilogue_.column_bias) = bias_.data();
  }
  if (residual) {
    residual_ = dense(residual.view(residual.layout().broadcast_to(sums.shape())), sums.dtype());
    epilogue_.residual = residual_.data();
  }
  if (activation == nullptr) return;
  activation_ = kernels::element_kernel(activation->op, sums.dtype());
  activation_.parameters = activation->parameters.data();
  if (activation->op == ElementOp::kRelu6) epilogue_.ceiling = 6;
  epilogue_.is_relu = activation->op == ElementOp::kRelu || activation->op == ElementOp::kRelu6;
  if (!epilogue_.is_relu) epilogue_.activation = &activation_;
}

Tensor readable_as(const Tensor& x, DType working) {
  return x.dtype() == working || (is_half(x.dtype()) && working == DType::kFloat32) ? x : copy_of(x, working);
}

kernels::Factor factor_of(const Tensor& matrix) {
  return {matrix.data(),
          matrix.dtype(),
          {static_cast<ptrdiff_t>(matrix.strides()[0])},
          {static_cast<ptrdiff_t>(matrix.strides()[1])}};
}

void multiply_rows(const Tensor& sums, const Tensor& rows, const kernels::Factor& weight,
                   const kernels::Epilogue& epilogue) {
  const size_t columns = extent(sums, -1);
  kernels::multiply({sums.dtype(), extent(rows, 0), columns, extent(rows, 1), factor_of(rows), weight, sums.data(),
                     static_cast<ptrdiff_t>(columns), false, epilogue});
}

}  // namespace ft::cpu
