#include "ops/create/image.h"

#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

constexpr double kFull = 255;

bool is_channel_count(int64_t count) { return count == 1 || count == 3 || count == 4; }

// The luma of ITU-R BT.601, rounded to a whole level.
Tensor brightness(const Tensor& pixels) {
  const auto weighted = [&](int channel, double weight) { return mul(narrow(pixels, 2, channel, 1), weight); };
  return unary(ElementOp::kRound, add(add(weighted(0, 0.299), weighted(1, 0.587)), weighted(2, 0.114)));
}

}  // namespace

Tensor from_pixels(const Tensor& pixels, int64_t channels, DType dtype) {
  if (!is_channel_count(channels)) fail(ErrorCode::kArgument, "channels must be 1, 3 or 4, got {}", channels);
  if (dtype == DType::kInt8 || dtype == DType::kBool || is_complex(dtype) || dtype == DType::kString) {
    fail(ErrorCode::kDtype, "{} cannot hold levels from 0 to 255", dtype);
  }
  const Tensor levels = channels == 1 ? brightness(pixels) : narrow(pixels, 2, 0, channels);
  return dense(is_float(dtype) ? div(dense(levels, working_float(dtype)), kFull) : levels, dtype);
}

Tensor to_pixels(const Tensor& image) {
  require_reals(image.dtype());
  if (image.size() == 0 || (image.rank() != 2 && (image.rank() != 3 || !is_channel_count(image.dim(2))))) {
    fail(ErrorCode::kShape, "needs [height, width] or [height, width, channels] with 1, 3 or 4 channels, got {}",
         image.shape());
  }
  const NoGrad unrecorded;
  Tensor levels = reshape(image, {image.dim(0), image.dim(1), -1});
  if (image.dtype() != DType::kUint8) {
    // The conversion of floats to bytes clips them.
    levels = unary(ElementOp::kRound, mul(dense(levels, DType::kFloat32), is_integer(image.dtype()) ? 1 : kFull));
  }
  Tensor pixels = full({image.dim(0), image.dim(1), 4}, kFull, DType::kUint8);
  copy(narrow(pixels, 2, 0, levels.dim(2) == 4 ? 4 : 3), levels);
  return pixels;
}

}  // namespace ft
