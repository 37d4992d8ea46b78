#include "backends/cpu/weights/packed.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "base/error.h"
#include "core/copy.h"

namespace ft::cpu {

Tensor PackedWeight::unpacked() const {
  if (shape.product() == 0) return Tensor::empty(shape, info(encoding).values);
  return reshaped(narrowed(narrowed(decoded(), 0, 0, shape[0]), 1, 0, shape[1]), shape);
}

Tensor PackedWeight::from_panels(const Tensor& panels) const {
  const int64_t block = info(encoding).block_size;
  const int64_t blocks = ceil_div(shape[1], block);
  const Layout stored = Layout::row_major({padded_outputs() / panel_width(), blocks, taps(), panel_width(), block});
  return reshaped(panels.view(stored.permuted({0, 3, 1, 4, 2})), {padded_outputs(), blocks * block, taps()});
}

Tensor PackedWeight::allocate(int64_t bytes, DType dtype) {
  if (bytes > kMaxElements) fail_out_of_memory(static_cast<uint64_t>(bytes));
  return Tensor::empty({bytes / static_cast<int64_t>(width_of(dtype))}, dtype);
}

Weight Cpu::pack(const Tensor& values, Encoding encoding) {
  switch (encoding) {
    case Encoding::kFloat16:
    case Encoding::kBfloat16:
    case Encoding::kFloat32:
    case Encoding::kFloat64: return pack_floats(values, encoding);
    case Encoding::kInt8: return pack_int8(values);
    case Encoding::kIntegers: fail(ErrorCode::kArgument, "there is no such encoding");
  }
}

void Cpu::run(const Unpack& primitive, const Unpack::Operands&, const Tensor& result) {
  ft::copy(result, PackedWeight::of(primitive.packed)->unpacked());
}

}  // namespace ft::cpu
