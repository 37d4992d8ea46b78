#pragma once

#include "backends/cpu/products/convolve.h"
#include "base/checked.h"

namespace ft::cpu {

// A weight as this back end holds it. Each encoding, or family of them, is a subclass, and Cpu::pack has the table.
class PackedWeight : public Weight::Body {
 public:
  // Null for none.
  static const PackedWeight* of(const Weight& weight) {
    return weight ? &static_cast<const PackedWeight&>(weight.body()) : nullptr;
  }

  // Whether `multiply` and `convolve` can give sums of this dtype. Otherwise a layer unpacks the weight.
  bool serves(DType working) const { return lane_dtype(info(encoding).values) == working; }

  // In any layout.
  Tensor unpacked() const;
  // sums = epilogue(rows * the transpose of this). The rows are what `readable_as` gives.
  virtual void multiply(const Tensor& sums, const Tensor& rows, const kernels::Epilogue& epilogue) const = 0;
  virtual void convolve(const ConvolutionJob& job) const = 0;

 protected:
  using Body::Body;

  // The values of a weight that is not empty, as [outputs, inputs, taps]. The first two may still be padded.
  virtual Tensor decoded() const = 0;

  int64_t taps() const { return shape.sub(2, shape.size()).product(); }
  // The blocks of one output.
  int64_t depth() const { return ceil_div<int64_t>(shape[1], info(encoding).block_size) * taps(); }

  // Blocks are stored as the right factor of a product: [panel][inputs / block size][taps][output of the panel].
  int64_t panel_width() const { return static_cast<int64_t>(kernels::panel_width(info(encoding).values)); }
  int64_t padded_outputs() const { return round_up(shape[0], panel_width()); }
  int64_t panel_bytes() const { return padded_outputs() * depth() * info(encoding).block_bytes; }
  // Takes such panels with an element for each weight, and gives them in the shape that `decoded` has.
  Tensor from_panels(const Tensor& panels) const;

  // A vector. Too many bytes are a lack of memory, not a wrong shape.
  static Tensor allocate(int64_t bytes, DType dtype);
};

Weight pack_floats(const Tensor& values, Encoding encoding);
Weight pack_int8(const Tensor& values);

}  // namespace ft::cpu
