#include "core/copy.h"

#include "base/error.h"
#include "kernels/map/cast.h"

namespace ft {

void refuse_to_drop_imaginary(DType from, DType to) {
  if (is_complex(from) && !is_complex(to) && to != DType::kBool)
    fail(ErrorCode::kDtype, "cannot convert {} to {}; take real(), imag() or abs()", from, to);
}

void copy(const Tensor& target, const Tensor& source) {
  if ((target.dtype() == DType::kString) != (source.dtype() == DType::kString)) {
    fail(ErrorCode::kDtype, "cannot convert {} to {}", source.dtype(), target.dtype());
  }
  refuse_to_drop_imaginary(source.dtype(), target.dtype());
  if (target.is_same_view(source)) return;
  // Only for its error: the device broadcasts by itself.
  source.layout().broadcast_to(target.shape());
  if (Deferred* deferred = source.storage().deferred()) {
    if (target.size() != 0 && !is_complex(target.dtype())) return deferred->copy(target, source);
    deferred->settle();
  }
  target.storage().device().copy(target, source);
}

Tensor copy_of(const Tensor& source, DType dtype) {
  Tensor result = Tensor::empty(source.shape(), dtype);
  copy(result, source);
  return result;
}

Tensor dense(const Tensor& source, DType dtype) {
  return source.is_contiguous() && source.dtype() == dtype ? source : copy_of(source, dtype);
}

Tensor from_host(const Dims& shape, DType dtype, FunctionRef<void(void*)> fill) {
  Tensor values = Tensor::empty_on(*host_device, shape, dtype);
  fill(values.data());
  if (current_device == host_device) return values;
  return copy_of(values, dtype);
}

Tensor converted_from_host(int64_t size, DType dtype, DType exact, FunctionRef<void(void*, size_t, size_t)> fill) {
  return from_host({size}, dtype, [&](void* elements) {
    constexpr size_t kBlock = 512;
    alignas(kMaxWidth) std::byte block[kBlock * kMaxWidth];
    for (size_t first = 0, count = 0; first < static_cast<size_t>(size); first += count) {
      count = std::min(kBlock, static_cast<size_t>(size) - first);
      fill(block, first, count);
      kernels::cast(static_cast<std::byte*>(elements) + first * width_of(dtype), dtype, block, exact, count);
    }
  });
}

}  // namespace ft
