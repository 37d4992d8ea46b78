#include "ops/nn/interpolate.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/nn/layer_support.h"
#include "ops/nn/resample.h"
#include "ops/shape/copying.h"

namespace ft {
namespace {

struct Mode {
  std::string_view name;
  int axes;    // That it is for, or 0 for any number.
  int radius;  // Of its filter: 1 for a tent, 2 for a cubic, 0 for neither.
};

constexpr Mode kModes[] = {{"nearest", 0, 0},  {"nearest-exact", 0, 0}, {"area", 0, 0},   {"linear", 1, 1},
                           {"bilinear", 2, 1}, {"trilinear", 3, 1},     {"bicubic", 2, 2}};

struct Interpolation {
  const Mode& mode;
  bool aligns_corners;
  bool antialiases;

  // A cubic has OpenCV's sharpness or, when antialiasing, Pillow's.
  double filter(double offset) const { return filter_weight(mode.radius, antialiases ? -0.5 : -0.75, offset); }

  // PyTorch rounds the scale and the product to float32, which decides ties.
  Taps nearest(double scale, int64_t inputs, int64_t output, double* weights) const {
    const double position = static_cast<double>(output) + (mode.name == "nearest" ? 0 : 0.5);
    const auto source = static_cast<int64_t>(static_cast<float>(position * static_cast<float>(scale)));
    *weights = 1;
    return {static_cast<uint32_t>(std::min(source, inputs - 1)), 1};
  }

  // Taps past an edge fall on the edge.
  Taps plain(double scale, int64_t inputs, int64_t output, double* weights) const {
    const double shift = aligns_corners ? 0 : 0.5;
    const double centre = scale * (static_cast<double>(output) + shift) - shift;
    const int64_t first = static_cast<int64_t>(std::floor(centre)) - mode.radius + 1;
    const int64_t end = first + int64_t{2} * mode.radius;
    const Taps taps = taps_within(first, end, inputs);
    for (int64_t tap = first; tap < end; ++tap)
      weights[std::clamp<int64_t>(tap, 0, inputs - 1) - taps.first] += filter(static_cast<double>(tap) - centre);
    return taps;
  }

  // Taps past an edge are dropped, and the rest scaled to sum to 1.
  Taps stretched(double scale, int64_t inputs, int64_t output, double* weights) const {
    const double stretch = std::max(scale, 1.0);
    const double centre = scale * (static_cast<double>(output) + 0.5) - 0.5;
    const auto bound = [&](int side) { return static_cast<int64_t>(centre + side * mode.radius * stretch + 1); };
    const Taps taps = taps_within(bound(-1), bound(1), inputs);
    double total = 0;
    for (uint32_t tap = 0; tap < taps.count; ++tap)
      total += weights[tap] = filter((taps.first + tap - centre) / stretch);
    for (uint32_t tap = 0; tap < taps.count; ++tap) weights[tap] /= total;
    return taps;
  }

  // `factor` is 0 if the size was given.
  Tensor resize(const Tensor& x, int axis, int64_t outputs, double factor) const {
    const int64_t inputs = x.dim(axis);
    const int64_t corner = aligns_corners ? 1 : 0;
    const double scale = factor != 0 && !aligns_corners ? 1 / factor
                         : outputs == corner
                             ? 0
                             : static_cast<double>(inputs - corner) / static_cast<double>(outputs - corner);
    const int64_t most_taps =
        antialiases ? static_cast<int64_t>(2 * mode.radius * std::max(scale, 1.0)) + 2 : std::max(2 * mode.radius, 1);
    return resample(x, axis, outputs, most_taps, [&](int64_t output, double* weights) {
      if (mode.radius == 0) return nearest(scale, inputs, output, weights);
      return antialiases ? stretched(scale, inputs, output, weights) : plain(scale, inputs, output, weights);
    });
  }
};

const Mode& checked_mode(std::string_view name, const Tensor& x, bool aligns_corners, bool antialiases) {
  const Mode* mode = std::ranges::find(kModes, name, &Mode::name);
  if (mode == std::end(kModes)) fail(ErrorCode::kArgument, "has no such mode");
  if (x.rank() < 3 || (mode->axes != 0 && mode->axes != x.rank() - 2)) {
    fail(ErrorCode::kShape, "mode '{}' needs [batch, channels, ...] of rank {}, got shape {}", name,
         mode->axes == 0 ? MessagePart("3 or more") : MessagePart(mode->axes + 2), x.shape());
  }
  if (aligns_corners && mode->radius == 0) fail(ErrorCode::kArgument, "alignCorners does not apply to '{}'", name);
  if (antialiases && mode->radius == 0) fail(ErrorCode::kArgument, "antialias does not apply to '{}'", name);
  return *mode;
}

}  // namespace

Tensor interpolate(const Tensor& x, const std::optional<Dims>& size, std::span<const double> factors,
                   std::string_view mode, bool aligns_corners, bool antialiases) {
  const Interpolation method{checked_mode(mode, x, aligns_corners, antialiases), aligns_corners, antialiases};
  const int axes = x.rank() - 2;
  const Dims inputs = x.shape().sub(2, x.rank());
  if (size.has_value() != factors.empty()) fail(ErrorCode::kArgument, "needs either size or scaleFactor, not both");
  if (factors.size() > 1 && std::ssize(factors) != axes)
    fail(ErrorCode::kArgument, "scaleFactor must be one number or a list of {}, got {}", axes, factors.size());
  if (inputs.product() == 0) fail(ErrorCode::kShape, "cannot resize an empty axis of shape {}", x.shape());
  const auto factor = [&](int axis) { return size ? 0 : factors[static_cast<size_t>(axis) % factors.size()]; };

  Dims outputs = size ? per_axis(*size, axes, 1, "size") : inputs;
  for (int axis = 0; !size && axis < axes; ++axis) {
    const double scaled = static_cast<double>(inputs[axis]) * factor(axis);
    if (!(scaled >= 1 && scaled <= INT32_MAX))
      fail(ErrorCode::kArgument, "scaleFactor {} turns a size of {} into {}", factor(axis), inputs[axis], scaled);
    outputs[axis] = static_cast<int64_t>(scaled);
  }
  // Refuses too large a result before any axis is resized.
  Dims shape = x.shape().sub(0, 2);
  shape.append(outputs);
  element_count(shape);
  if (mode == "area") return as_resized(adaptive_average(x, outputs), x.dtype());

  // Shrinking from the first axis on, then growing from the last, gives the slow last axis the least data.
  Tensor result = x;
  for (int step = 0; step < 2 * axes; ++step) {
    const int axis = step < axes ? step : 2 * axes - 1 - step;
    // As in PyTorch, a factor that leaves the size as it is still moves the samples of a plain cubic.
    const bool moves_samples = method.mode.radius == 2 && !antialiases && factor(axis) > 1;
    if (step < axes ? outputs[axis] < inputs[axis] : outputs[axis] + (moves_samples ? 1 : 0) > inputs[axis])
      result = method.resize(result, axis + 2, outputs[axis], factor(axis));
  }
  return as_resized(result.is_same(x) ? astype(x, float_dtype(x.dtype())) : result, x.dtype());
}

}  // namespace ft
