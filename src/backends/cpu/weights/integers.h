// 8-bit weights that were quantised elsewhere. They keep every value, on every CPU.
#pragma once

#include "core/tensor.h"
#include "core/weight.h"
#include "kernels/quant/int8.h"

namespace ft::cpu {

// Bytes of shape [outer, channels, inner] as int32 words of shape [outer, channels / 4, inner]. What pads the last
// word is arbitrary.
Tensor words_of(const Tensor& bytes);

// Of shape [groups, outputs, inputs, taps...].
class IntegerWeight final : public Weight::Body {
 public:
  IntegerWeight(const Tensor& values, const Tensor& zeros);

  static const IntegerWeight& of(const Weight& weight) { return static_cast<const IntegerWeight&>(weight.body()); }

  size_t byte_length() const override;

  // The columns of a group: its outputs, padded to whole panels.
  size_t group_columns() const;
  // Takes one value, or one for each output, and gives one for each column. None stays none.
  Tensor by_column(const Tensor& values, DType dtype) const;

  // Writes one output's weights times `scale`, and may be called from a task. For one group of int8, with no filters.
  void decode_output(size_t output, float scale, float* values) const;

  // Without scales or offsets.
  kernels::Int8Weights weights() const;
  // Instead of those, for a depthwise convolution: weight - zero in float32, which sums that few products exactly.
  const Tensor& filters() const { return filters_; }

 private:
  size_t depth() const;
  void fill_panels(const Tensor& values);
  void fit_panels(DType dtype);
  void find_run_limits();

  Tensor filters_;
  Tensor panels_;
  Tensor zeros_;
  Tensor sums_;
  Tensor remainders_;
  Tensor remainders_before_;
  Tensor run_limits_;
  bool has_large_pairs_ = false;
};

}  // namespace ft::cpu
