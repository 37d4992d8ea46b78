#include "kernels/gemm/epilogue.h"

#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

template <class T>
FT_INLINE void finish(const Epilogue& epilogue, T* result, const T* sums, size_t row, size_t column, size_t offset,
                      size_t count) {
  T* const target = result + offset;
  // Adding -0 changes nothing, and nothing is below -infinity.
  const T row_bias = epilogue.row_bias != nullptr ? static_cast<const T*>(epilogue.row_bias)[row] : T{-0.0};
  const T floor = epilogue.is_relu ? 0 : -INFINITY;
  const T* column_bias =
      epilogue.column_bias != nullptr ? static_cast<const T*>(epilogue.column_bias) + column : nullptr;
  const T* residual = epilogue.residual != nullptr ? static_cast<const T*>(epilogue.residual) + offset : nullptr;
  size_t index = 0;
  const auto run = [&]<class V>(V bias, V lowest) {
    for (; index + kLanes<V> <= count; index += kLanes<V>) {
      V value = load<V>(sums + index) + (column_bias != nullptr ? load<V>(column_bias + index) : bias);
      if (residual != nullptr) value += load<V>(residual + index);
      store(target + index, greater(value, lowest));
    }
  };
  run(splat<Vector<T>>(row_bias), splat<Vector<T>>(floor));
  run(row_bias, floor);
  if (epilogue.activation != nullptr) (*epilogue.activation)(count, target, target);
}

}  // namespace

Epilogue Epilogue::from(size_t row, size_t offset, size_t width) const {
  Epilogue part = *this;
  if (row_bias != nullptr) part.row_bias = static_cast<const std::byte*>(row_bias) + row * width;
  if (residual != nullptr) part.residual = static_cast<const std::byte*>(residual) + offset * width;
  return part;
}

void Epilogue::apply(float* result, const float* sums, size_t row, size_t column, size_t offset, size_t count) const {
  finish(*this, result, sums, row, column, offset, count);
}

void Epilogue::apply(double* result, const double* sums, size_t row, size_t column, size_t offset, size_t count) const {
  finish(*this, result, sums, row, column, offset, count);
}

}  // namespace ft::kernels
