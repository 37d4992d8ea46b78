#pragma once

#include "backends/cpu/products/convolve.h"

namespace ft::cpu {

// A weight as this back end holds it. Each family of encodings is a subclass.
class PackedWeight : public Weight::Body {
 public:
  // Null for none.
  static const PackedWeight* of(const Weight& weight) {
    return weight ? &static_cast<const PackedWeight&>(weight.body()) : nullptr;
  }

  // Whether `multiply` and `convolve` can give sums of this dtype. Otherwise a layer unpacks the weight.
  bool serves(DType working) const { return lane_dtype(info(encoding).values) == working; }

  // Writes the values of `count` outputs, densely.
  virtual void decode(size_t first, size_t count, std::byte* values) const = 0;
  Tensor unpacked() const;

  // sums = epilogue(rows * the transpose of this). The rows are what `readable_as` gives.
  virtual void multiply(const Tensor& sums, const Tensor& rows, const kernels::Epilogue& epilogue) const = 0;
  virtual void convolve(const ConvolutionJob& job) const = 0;

 protected:
  using Body::Body;

  // A vector. Too many bytes are a lack of memory, not a wrong shape.
  static Tensor allocate(int64_t bytes, DType dtype);
};

}  // namespace ft::cpu
