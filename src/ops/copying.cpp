#include "ops/copying.h"

#include <cstring>

#include "base/error.h"
#include "base/shared_bytes.h"
#include "core/map.h"
#include "ops/record.h"
#include "ops/views.h"

namespace ft {
namespace {

Layout layout_at(const Tensor& x, const Dims& index) {
  Layout layout{x.shape().sub(index.size(), x.rank()), x.strides().sub(index.size(), x.rank()), x.offset()};
  for (int axis = 0; axis < index.size(); ++axis)
    layout.offset += normalize_index(index[axis], axis, x.dim(axis)) * x.strides()[axis];
  return layout;
}

std::byte* element_at(const Tensor& x, const Dims& index) {
  return x.storage().data() + static_cast<size_t>(layout_at(x, index).offset) * width_of(x.dtype());
}

[[noreturn]] void fail_index_length(const Tensor& x, const Dims& index) {
  fail(ErrorCode::kIndex, "index {} has {} entries, but shape {} has {} axes", index, index.size(), x.shape(),
       x.rank());
}

}  // namespace

Tensor astype(const Tensor& x, DType dtype) { return record("copy", copy_of(x, dtype), {x}); }

Tensor clone(const Tensor& x) { return astype(x, x.dtype()); }

Tensor as_dtype(const Tensor& x, DType dtype) { return x.dtype() == dtype ? x : astype(x, dtype); }

Tensor contiguous(const Tensor& x) { return x.is_contiguous() && !x.is_read_only() ? reshape(x, x.shape()) : clone(x); }

Scalar get_element(const Tensor& x, const Dims& index) {
  if (index.size() != x.rank()) fail_index_length(x, index);
  return Scalar::load(element_at(x, index), x.dtype());
}

Scalar item(const Tensor& x) {
  if (x.size() != 1) fail(ErrorCode::kShape, "needs a tensor with one element, got shape {}", x.shape());
  return Scalar::load(x.data(), x.dtype());
}

void assign(const Tensor& target, const Operand& value) {
  Tensor source = value.to_tensor(target.dtype());
  // Integers have no gradient to lose.
  if (is_float(target.dtype())) refuse_recorded_value(source);
  target.begin_write();
  // As in NumPy, a source may have extra leading axes of size one.
  while (source.rank() > target.rank() && source.dim(0) == 1) source = select(source, 0, 0);
  copy(target, source);
}

void assign_at(const Tensor& target, const Dims& index, const Operand& value) {
  if (index.size() > target.rank()) fail_index_length(target, index);
  target.begin_write();
  if (index.size() == target.rank() && !value.is_tensor())
    return value.scalar().store(element_at(target, index), target.dtype());
  assign(target.view(layout_at(target, index)), value);
}

int64_t string_bytes(const Tensor& x) {
  const Tensor source = dense(x, DType::kString);
  int64_t total = 0;
  for (const SharedBytes& each : std::span(source.data<SharedBytes>(), source.size())) total += std::ssize(each.view());
  return total;
}

std::vector<Tensor> join_strings(const Tensor& x) {
  const Tensor source = dense(x, DType::kString);
  const std::span strings(source.data<SharedBytes>(), source.size());
  const Tensor bytes = Tensor::empty({string_bytes(source)}, DType::kUint8);
  const Tensor ends = Tensor::empty({static_cast<int64_t>(strings.size())}, DType::kUint32);
  uint32_t end = 0;
  for (size_t index = 0; index < strings.size(); ++index) {
    const std::string_view text = strings[index].view();
    std::memcpy(bytes.data() + end, text.data(), text.size());
    end += static_cast<uint32_t>(text.size());
    ends.data<uint32_t>()[index] = end;
  }
  return {bytes, ends};
}

}  // namespace ft
