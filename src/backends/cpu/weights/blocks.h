#pragma once

#include "backends/cpu/weights/packed.h"
#include "kernels/blocks/matrix.h"

namespace ft::cpu {

// A weight of any encoding that has blocks.
class BlockWeight : public PackedWeight {
 public:
  BlockWeight(const Dims& weight_shape, Encoding weight_encoding, size_t block);

  size_t byte_length() const override;
  void decode(size_t first, size_t count, std::byte* values) const override;
  void multiply(const Tensor& sums, const Tensor& rows, const kernels::Epilogue& epilogue) const override;
  void convolve(const ConvolutionJob& job) const override;

  // Both take the portable layout.
  void import_rows(size_t first, size_t count, const uint8_t* rows) const;
  virtual void export_rows(size_t first, size_t count, uint8_t* rows) const;
  // Called once the last row has been imported.
  virtual void finish() {}

 protected:
  Tensor panels_;

 private:
  kernels::BlockMatrix matrix() const;
};

// Null unless this is an int8 weight that can convolve in integers.
BlockWeight* try_int8_filters(const Dims& shape, Encoding encoding, size_t block_size);

}  // namespace ft::cpu
