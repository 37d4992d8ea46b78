#include "ops/common/operand.h"

#include "core/copy.h"

namespace ft {

void Operand::for_each(Visit visit) const { read_list_(list_, &visit); }

bool Operand::any_scalar(bool (*holds)(const Scalar&)) const {
  if (is_scalar()) return holds(scalar_);
  bool is_found = false;
  for_each([&](const Scalar& each) { is_found = is_found || holds(each); });
  return is_found;
}

Tensor Operand::to_tensor(DType dtype) const {
  if (is_tensor()) return *tensor_;
  if (is_scalar()) return scalar_.to_tensor(dtype);
  return from_host(read_list_(list_, nullptr), dtype, [&](void* elements) {
    auto* next = static_cast<std::byte*>(elements);
    for_each([&](const Scalar& each) {
      each.store(next, dtype);
      next += width_of(dtype);
    });
  });
}

}  // namespace ft
