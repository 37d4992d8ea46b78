#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "frame.h"
#include "ops/common/operand.h"
#include "ops/common/out.h"
#include "ops/nn/packing.h"

namespace ft::bindings {

template <class T>
struct As {};

// An enum parameter takes no argument: it tells apart the ops that share a function.
template <class T>
constexpr bool kIsVariant = std::is_enum_v<T> && !std::is_same_v<T, DType>;

// Ends the row of an op that takes `Arguments*`, in place of a variant, and tells TypeScript what it reads.
template <class T>
struct Reads {
  explicit constexpr operator uint8_t() const { return 0; }
};

// Within `Reads`, a value of any of these types.
template <class... Types>
struct OneOf;

// Reads the frame's slots as the parameters of an op. A value of the wrong type is an ARGUMENT
// error that names the parameter. Each `read` overload is a type that ops may take.
class Arguments {
 public:
  // `names` has a word for each parameter. A tensor whose name ends in '?' may be left out.
  Arguments(const Slot* slots, size_t count, const char* names, uint8_t variant)
      : begin_(slots), next_(slots), end_(slots + count), name_(names), variant_(variant) {}

  template <class T>
  decltype(auto) parameter() {
    if constexpr (kIsVariant<T>) {
      return static_cast<T>(variant_);
    } else {
      ++position_;
      return read(As<T>{});
    }
  }

  // Whether the result went into an `out`, so that JavaScript needs no new tensor.
  bool has_out() const { return has_out_; }

  Tag peek() const { return next_ != end_ ? next_->tag : Tag::kNone; }
  // Moves past a null or undefined, if that is next.
  bool skip_none();
  // Moves into a list, and returns how many values of it follow.
  size_t enter_list();
  // The shape that the next list has, going by its first entry at each depth.
  Dims list_shape() const;
  // Visits its scalars in row-major order. A ragged one is a SHAPE error.
  void read_list(Operand::Visit visit);

  const Tensor& read(As<Tensor>);
  const Weight& read(As<Weight>);
  LayerWeight read(As<LayerWeight>);
  Indices read(As<Indices>);
  Operand read(As<Operand>);
  Scalar read(As<Scalar>);
  Out read(As<Out>);
  bool read(As<bool>);
  int64_t read(As<int64_t>);
  double read(As<double>);
  DType read(As<DType>);
  // One integer, or a list of them.
  Dims read(As<Dims>);
  std::string_view read(As<std::string_view>);
  // For an op that reads its own arguments, one after another.
  Arguments* read(As<Arguments*>) { return this; }

  template <class T>
  std::optional<T> read(As<std::optional<T>>) {
    if (skip_none()) return std::nullopt;
    return read(As<T>{});
  }

  template <class T>
  std::vector<T> read(As<std::span<const T>>) {
    std::vector<T> values(enter_list());
    for (T& value : values) value = read(As<T>{});
    return values;
  }

 private:
  std::string_view name() const;
  [[noreturn]] void fail_type(const char* wanted) const;
  const Tensor& next_tensor();
  Slot next_number();
  const Tensor& hold(Tensor temporary);
  Operand read_list_operand();
  void read_entry(const Dims& shape, int axis, Operand::Visit visit);
  void unpack_next();
  // Among all the arguments, or null.
  const Tensor* first_tensor() const;

  // Enough for the op with the most tensor parameters. A list copies each element before the next is read.
  static constexpr size_t kMaxTemporaries = 12;

  const Slot* begin_;
  const Slot* next_;
  const Slot* end_;
  const char* name_;
  uint8_t variant_;
  int position_ = -1;
  bool has_out_ = false;
  bool has_gradient_ = false;
  std::vector<Tensor> temporaries_;

  // Inside a typed array, `next_` points to `unpacked_`, which holds one element at a time.
  const Slot* typed_array_ = nullptr;
  const Slot* frame_end_;
  uint32_t unpacked_count_;
  Slot unpacked_;
};

}  // namespace ft::bindings
