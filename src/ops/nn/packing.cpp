#include "ops/nn/packing.h"

#include <algorithm>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/nn/volumes.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

// Far past any model's, and low enough that the bytes of a row cannot overflow.
constexpr int64_t kMaxRowLength = 1 << 28;
constexpr int64_t kUsualBlock = 32;

Encoding exact_encoding(DType dtype) {
  const auto holds = [&](const EncodingInfo& each) { return each.family == Family::kFloats && each.values == dtype; };
  return static_cast<Encoding>(std::ranges::find_if(kEncodings, holds) - kEncodings.begin());
}

static_assert(std::ranges::count(kEncodings, Family::kFloats, &EncodingInfo::family) ==
                  std::ranges::count(kDTypes, Kind::kFloat, &DTypeInfo::kind),
              "each float dtype needs an encoding that keeps it");

void check_weight_shape(const Dims& shape) {
  if (shape.size() < 2 || shape.size() > 5 || (shape.size() == 5 && shape[2] == 0))
    fail(ErrorCode::kShape, "the weight must have shape [out, in], or that with one to three kernel sizes; got {}",
         shape);
}

int64_t whole_row(int64_t length) { return round_up(std::max<int64_t>(length, 1), kUsualBlock); }

int64_t usual_block(Encoding encoding, const Dims& shape, int64_t length) {
  if (info(encoding).block_size != 0) return info(encoding).block_size;
  if (encoding != Encoding::kInt8) return kUsualBlock;
  // A convolution sums in integers, which needs one scale. The shorter block leaves less padding.
  return shape.size() > 2 || length < 128 ? whole_row(length) : length % 128 == 0 ? 128 : 64;
}

const Weight::Body& blocks_of(const Weight& packed) {
  if (!info(packed.encoding()).has_blocks()) fail(ErrorCode::kArgument, "needs a quantised weight");
  return packed.body();
}

}  // namespace

BlockRow block_row(Encoding encoding, const Dims& shape, std::optional<int64_t> block_size) {
  const EncodingInfo& facts = info(encoding);
  if (!facts.has_blocks()) fail(ErrorCode::kArgument, "{} has no blocks", facts.name);
  check_weight_shape(shape);
  element_count(shape);
  const int64_t length = element_count(shape.sub(1, shape.size()));
  if (length > kMaxRowLength)
    fail(ErrorCode::kLimit, "{} allows {} weights for each output, got shape {}", facts.name, kMaxRowLength, shape);
  const int64_t fixed = facts.block_size;
  const int64_t size = block_size.value_or(usual_block(encoding, shape, length));
  if (fixed != 0 && size != fixed) fail(ErrorCode::kArgument, "{} has blocks of {}, not {}", facts.name, fixed, size);
  if (size <= 0 || size % int64_t{kLeastBlock} != 0 || size > kMaxRowLength) {
    fail(ErrorCode::kArgument, "blockSize must be a multiple of {}, up to {}; got {}", kLeastBlock, kMaxRowLength,
         size);
  }
  return {encoding, static_cast<size_t>(length), static_cast<size_t>(size)};
}

Weight empty_weight(Encoding encoding, const Dims& shape, std::optional<int64_t> block_size) {
  const BlockRow row = block_row(encoding, shape, block_size);
  const bool is_volume = shape.size() == 5;
  const Dims planar = is_volume ? Dims{shape[0], shape[1] * shape[2], shape[3], shape[4]} : shape;
  Weight packed = static_cast<Backend*>(current_device)->empty_weight(planar, encoding, row.block_size);
  if (is_volume) packed.body().depth_taps = shape[2];
  return packed;
}

void append_rows(const Weight& packed, const Tensor& rows) {
  const BlockRow row = blocks_of(packed).row();
  const bool quantizes = is_float(rows.dtype()) && info(row.encoding).family == Family::kOwn;
  if (!quantizes && rows.dtype() != DType::kUint8)
    fail(ErrorCode::kDtype, "rows of {} cannot be made from {}", info(row.encoding).name, rows.dtype());
  const auto length = static_cast<int64_t>(quantizes ? row.length : row.bytes());
  const int64_t left = packed.shape()[0] - packed.body().rows_filled;
  if (rows.rank() < 2 || rows.dim(0) > left || rows.shape().sub(1, rows.rank()).product() != length)
    fail(ErrorCode::kShape, "needs up to {} rows of {}, got shape {}", left, length, rows.shape());
  backend_of(rows).append_rows(packed, rows);
  packed.body().rows_filled += rows.dim(0);
}

Tensor portable_rows(const Weight& packed, int64_t first, int64_t count) {
  const auto bytes = static_cast<int64_t>(blocks_of(packed).row().bytes());
  if (first < 0 || count < 0 || count > packed.shape()[0] - first)
    fail(ErrorCode::kIndex, "a weight of shape {} has no {} rows from {} on", packed.shape(), count, first);
  return run(primitives::PortableRows{packed, first}, {}, Tensor::empty({count, bytes}, DType::kUint8));
}

Weight pack(const Tensor& weight, std::optional<Encoding> encoding, std::optional<int64_t> block_size) {
  require_floats(weight.dtype(), "the weight");
  check_weight_shape(weight.shape());
  if (wants_gradient({&weight, 1})) {
    fail(ErrorCode::kGrad, "a packed weight is a snapshot and gets no gradient; pack weight.detach() to freeze it");
  }
  if (encoding) {
    Weight packed = empty_weight(*encoding, weight.shape(), block_size);
    append_rows(packed, weight);
    return packed;
  }
  if (block_size) fail(ErrorCode::kArgument, "blockSize needs a dtype to quantise to");
  const bool is_volume = weight.rank() == 5;
  Weight packed =
      backend_of(weight).pack(is_volume ? merge_depth_taps(weight) : weight, exact_encoding(weight.dtype()));
  if (is_volume) packed.body().depth_taps = weight.dim(2);
  return packed;
}

Tensor unpack(const Weight& packed) {
  return run(primitives::Unpack{packed}, {}, Tensor::empty(packed.shape(), info(packed.encoding()).values));
}

Dims LayerWeight::shape() const {
  Dims sizes = packed ? packed.shape() : plain.shape();
  if (const int64_t taps = packed ? packed.body().depth_taps : 0; taps != 0) {
    sizes[1] /= taps;
    sizes.insert(2, taps);
  }
  return sizes;
}

Tensor LayerWeight::values() const { return packed ? reshape(unpack(packed), shape()) : plain; }

}  // namespace ft
