#include "backends/cpu/weights/packed.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "core/copy.h"

namespace ft::cpu {
namespace {

// Outputs that are decoded together. Each task then has whole panels.
constexpr size_t kDecodedOutputs = 8;

void decode_all(const PackedWeight& weight, const Tensor& values) {
  if (values.size() == 0) return;
  const size_t outputs = extent(values, 0);
  const size_t row_bytes = byte_count(values) / outputs;
  parallel_ranges(ceil_div(outputs, kDecodedOutputs), kDecodedOutputs * row_bytes, [&](size_t first, size_t last) {
    first *= kDecodedOutputs;
    weight.decode(first, std::min(last * kDecodedOutputs, outputs) - first, values.data() + first * row_bytes);
  });
}

}  // namespace

Tensor PackedWeight::unpacked() const {
  Tensor values = Tensor::empty(shape, info(encoding).values);
  decode_all(*this, values);
  return values;
}

Tensor PackedWeight::allocate(int64_t bytes, DType dtype) {
  if (bytes > kMaxElements) fail_out_of_memory(static_cast<uint64_t>(bytes));
  return Tensor::empty({bytes / static_cast<int64_t>(width_of(dtype))}, dtype);
}

void Cpu::run(const Unpack& primitive, const Unpack::Operands& operands, const Tensor& result) {
  const PackedWeight& weight = *PackedWeight::of(primitive.packed);
  if (!operands[0]) return decode_all(weight, result);
  if (result.size() == 0) return;
  const Tensor outputs = dense(operands[0], DType::kUint32);
  const size_t row_bytes = byte_count(result) / outputs.size();
  parallel_ranges(outputs.size(), row_bytes, [&](size_t first, size_t last) {
    for (size_t index = first; index < last; ++index)
      weight.decode(outputs.data<uint32_t>()[index], 1, result.data() + index * row_bytes);
  });
}

}  // namespace ft::cpu
