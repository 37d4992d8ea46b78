// How `Arguments` reads lists and typed arrays.
#include <cstring>

#include "arguments.h"
#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "results.h"

namespace ft::bindings {
namespace {

// Of two scalars, the greater by this decides the dtype.
int demand_of(const Scalar& scalar) {
  const DType dtype = scalar.exact_dtype();
  return 2 * kind_rank(dtype) + (scalar.is_fraction() || dtype == DType::kUint64 ? 1 : 0);
}

}  // namespace

size_t Arguments::enter_list() {
  if (peek() != Tag::kList) fail_type("an array");
  const Slot* head = next_++;
  if (head->array.is_typed) {
    typed_array_ = head;
    unpacked_count_ = 0;
    frame_end_ = end_;
    unpack_next();
  }
  return head->count;
}

void Arguments::unpack_next() {
  if (unpacked_count_ == typed_array_->count) {
    next_ = after(typed_array_);
    end_ = frame_end_;
    typed_array_ = nullptr;
    return;
  }
  const DType dtype = typed_array_->array.dtype;
  const auto* elements = reinterpret_cast<const std::byte*>(typed_array_ + 1);
  write_result(unpacked_, Scalar::load(elements + unpacked_count_++ * width_of(dtype), dtype));
  next_ = &unpacked_;
  end_ = next_ + 1;
}

Dims Arguments::list_shape() const {
  Dims shape;
  for (const Slot* head = next_; head->tag == Tag::kList; ++head) {
    shape.push_back(head->count);
    if (head->count == 0 || head->array.is_typed) break;
  }
  return shape;
}

void Arguments::read_list(Operand::Visit visit) { read_entry(list_shape(), 0, visit); }

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a shape is long.
void Arguments::read_entry(const Dims& shape, int axis, Operand::Visit visit) {
  const bool is_list = peek() == Tag::kList;
  if (is_list != (axis < shape.size()) || (is_list && next_->count != shape[axis])) {
    fail(ErrorCode::kShape, "a list is ragged: its first entries give it shape {}, and a later one differs at depth {}",
         shape, axis);
  }
  if (!is_list) return visit(read(As<Scalar>{}));
  for (size_t left = enter_list(); left != 0; --left) read_entry(shape, axis + 1, visit);
}

Operand Arguments::read_list_operand() {
  const Slot* head = next_;
  if (head->array.is_typed) {
    next_ = after(head);
    const DType dtype = head->array.dtype;
    return hold(from_host({head->count}, dtype,
                          [&](void* elements) { std::memcpy(elements, head + 1, head->count * width_of(dtype)); }));
  }
  Scalar leader = 0.0;
  int greatest = -1;
  read_list([&](const Scalar& each) {
    const int demand = demand_of(each);
    if (demand <= greatest) return;
    greatest = demand;
    leader = each;
  });
  return {leader, head, [](const void* list, const Operand::Visit* visit) {
            // It has been read once, so it is whole, and its end need not be known.
            Arguments again(static_cast<const Slot*>(list), 0, "", 0);
            again.end_ = nullptr;
            const Dims shape = again.list_shape();
            if (visit != nullptr) again.read_list(*visit);
            return shape;
          }};
}

const Tensor* Arguments::first_tensor() const {
  for (const Slot* slot = begin_; slot < end_; slot = after(slot)) {
    if (slot->tag == Tag::kTensor) return slot->tensor;
  }
  return nullptr;
}

}  // namespace ft::bindings
