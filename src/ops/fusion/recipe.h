#pragma once

#include "primitives/fused.h"

namespace ft::fusion {

// One element-wise op that has been put off. Its result's storage owns it, and has no memory until it is settled.
struct Recipe final : Deferred {
  Recipe(const primitives::Step& op, const Dims& result_shape);
  ~Recipe() override { leave_list(); }

  static Recipe* of(const Tensor& x) { return static_cast<Recipe*>(x.storage().deferred()); }

  void settle() override;
  void copy(const Tensor& target, const Tensor& source) override;

  Tensor result() const { return Tensor::over(*storage, shape); }
  // Whether something other than a deferred op is known to need the result.
  bool is_wanted() const;
  void leave_list();

  // The recipes that the end of fusion must settle.
  static inline Recipe* newest = nullptr;
  // True at that end, when every tensor that is left has a use.
  static inline bool is_ending = false;
  // Whether a costly result has been wanted after a reduction had computed it. In a loop, the next will be too.
  static inline bool was_any_reused = false;

  // A kCast, kMap or kSelect, whose dtype is that which the op takes its operands as.
  primitives::Step step;
  // Watched views. They are none once a failure has lost them.
  std::array<Tensor, 3> operands;
  Dims shape;
  Storage* storage = nullptr;
  // The longest path to a tensor that has memory, and the bytes in use when the first op on any such path was deferred.
  int depth = 1;
  size_t first_bytes_in_use;
  // How many times over its elements have been computed, without being stored.
  float passes = 0;

 private:
  Recipe* older_;
  Recipe** pointer_to_this_ = &newest;
};

}  // namespace ft::fusion
