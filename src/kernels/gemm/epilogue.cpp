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
  const auto run = [&]<size_t kVectors, class V>(V bias, V lowest, V highest) {
    for (; index + kVectors * kLanes<V> <= count; index += kVectors * kLanes<V>) {
      V values[kVectors];
      const auto add = [&](const T* terms) __attribute__((always_inline)) {
        FT_UNROLL for (size_t v = 0; v < kVectors; ++v) values[v] += load<V>(terms + v * kLanes<V>);
      };
      FT_UNROLL for (V& value : values) value = bias;
      add(opaque(sums + index));
      if (column_bias != nullptr) add(opaque(column_bias + index));
      if (residual != nullptr) add(opaque(residual + index));
      T* const at = opaque(target + index);
      FT_UNROLL for (size_t v = 0; v < kVectors; ++v)
          store(at + v * kLanes<V>, lesser(greater(values[v], lowest), highest));
    }
  };
  const auto run_vectors = [&]<size_t kVectors>() {
    using V = Vector<T>;
    run.template operator()<kVectors>(splat<V>(row_bias), splat<V>(floor), splat<V>(epilogue.ceiling));
  };
  if constexpr (sizeof(T) == 4) run_vectors.template operator()<6>();
  run_vectors.template operator()<1>();
  run.template operator()<1>(row_bias, floor, T{epilogue.ceiling});
  if (epilogue.activation != nullptr) (*epilogue.activation)(count, target, target);
}

}  // namespace

Epilogue Epilogue::from(size_t row, size_t offset, size_t width) const {
  Epilogue part = *this;
  if (row_bias != nullptr) part.row_bias = static_cast<const std::byte*>(row_bias) + row * width;
  if (residual != nullptr) part.residual = static_cast<const std::byte*>(residual) + offset * width;
  return part;
}

[[gnu::noinline]] void Epilogue::apply(float* result, const float* sums, size_t row, size_t column, size_t offset,
                                       size_t count) const {
  finish(*this, result, sums, row, column, offset, count);
}

void Epilogue::apply(DType dtype, void* result, const void* sums, size_t row, size_t column, size_t offset,
                     size_t count) const {
  if (dtype == DType::kFloat32)
    return apply(static_cast<float*>(result), static_cast<const float*>(sums), row, column, offset, count);
  finish(*this, static_cast<double*>(result), static_cast<const double*>(sums), row, column, offset, count);
}

}  // namespace ft::kernels
