#include "kernels/nn/grid_sample.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "kernels/common/lanes.h"

namespace ft::kernels {
namespace {

using namespace simd;
using Filter = GridSampling::Filter;
using Outside = GridSampling::Outside;
using Units = GridSampling::Units;

// Doubles still count whole pixels this far out.
constexpr double kFarthest = 0x1p50;
constexpr double kCubicSharpness = -0.75;

// In pixels, with its derivative by the coordinate.
struct Place {
  double at;
  double slope;
};

Place place_of(const GridSample& job, double coordinate, double size) {
  if (job.method.units == Units::kPixels) return {coordinate, 1};
  // The nearest pixel depends on how float32 rounds. The other filters are continuous.
  const auto rounded = [&](double x) { return job.method.filter == Filter::kNearest ? job.images.rounded(x) : x; };
  const double gap = job.method.units == Units::kEdges ? 0.5 : 0;
  const double half = size / 2 - 0.5 + gap;
  return {rounded(rounded(rounded(coordinate + 1) * half) - gap), half};
}

[[gnu::noinline]] Place brought_inside(const GridSampling& method, Place place, double size) {
  if (method.outside == Outside::kReflection) {
    const double gap = method.units == Units::kEdges ? 0.5 : 0;
    const double period = 2 * (size - 1 + 2 * gap);
    const double shifted = place.at + gap;
    const double folded = period == 0 ? 0 : shifted - std::nearbyint(shifted / period) * period;
    place = {std::abs(folded) - gap, folded < 0 ? -place.slope : place.slope};
  }
  return place.at <= 0 ? Place{0, 0} : place.at >= size - 1 ? Place{size - 1, 0} : place;
}

// A filter's value at a distance that is not negative, with its derivative.
Place cubic(double x) {
  constexpr double a = kCubicSharpness;
  if (x < 1) return {((a + 2) * x - (a + 3)) * x * x + 1, (3 * (a + 2) * x - 2 * (a + 3)) * x};
  return {a * (((x - 5) * x + 8) * x - 4), a * ((3 * x - 10) * x + 8)};
}

// With `gives_slopes`, the weights' derivatives by the coordinate stand in for them.
void find_taps(AxisTaps& taps, const GridSample& job, double coordinate, double size, bool gives_slopes) {
  const GridSampling& method = job.method;
  Place place = place_of(job, coordinate == coordinate ? coordinate : -1, size);
  place.at = std::abs(place.at) < kFarthest ? place.at : std::copysign(kFarthest, place.at);
  const bool is_cubic = method.filter == Filter::kCubic;
  const bool is_bounded = method.outside != Outside::kZeros;
  // A cubic's taps are brought inside one by one.
  if (is_bounded && !is_cubic) place = brought_inside(method, place, size);
  const bool is_nearest = method.filter == Filter::kNearest;
  const double below = is_nearest ? std::nearbyint(place.at) : std::floor(place.at);
  size_t count = 0;
  for (int step = is_cubic ? -1 : 0; step <= static_cast<int>(method.filter); ++step) {
    const double tap = below + step;
    const double index = is_bounded && is_cubic ? brought_inside(method, {tap, 0}, size).at : tap;
    if (index < 0 || index >= size) continue;
    const double distance = std::abs(place.at - tap);
    const Place weight = is_nearest ? Place{1, 0} : is_cubic ? cubic(distance) : Place{1 - distance, -1};
    taps.indices[count] = static_cast<size_t>(index);
    taps.weights[count++] = gives_slopes ? weight.slope * (tap > below ? -place.slope : place.slope) : weight.at;
  }
  taps.count = count;
}

// `sloped` is the coordinate to differentiate by, if any. `axes` is scratch, whose leading entries keep their defaults.
[[gnu::noinline]] double blend_point(const GridSample& job, const Images& images, Blend::Action action, size_t point,
                                     AxisTaps* axes, size_t sloped = SIZE_MAX) {
  for (size_t axis = 0; axis < job.axes; ++axis) {
    find_taps(axes[2 - axis], job, job.coordinates[point * job.axes + axis],
              static_cast<double>(images.sizes[2 - axis]), axis == sloped);
  }
  Blend blend(action, images, point / job.points, job.pixels + point * images.pixel_bytes());
  blend.add(axes);
  return blend.finish();
}

// The usual case: bilinear, in float32. Padding plays no part between four pixels, and a loop this short lets the
// CPU fetch several points' pixels at once. Returns the first point that lies elsewhere, or in another image.
[[gnu::noinline]] size_t blend_interior(const GridSample& job, size_t point, size_t last) {
  const size_t channels = job.images.channels;
  const size_t row = job.images.sizes[2] * channels;
  const size_t image = point / job.points;
  const float* pixels = reinterpret_cast<const float*>(job.images.data) + image * job.images.sizes[1] * row;
  const f64x2 sizes{static_cast<double>(job.images.sizes[2]), static_cast<double>(job.images.sizes[1])};
  const Place across = place_of(job, 0, sizes[0]);
  const Place down = place_of(job, 0, sizes[1]);
  for (last = std::min(last, (image + 1) * job.points); point < last; ++point) {
    const f64x2 place =
        load<f64x2>(job.coordinates + 2 * point) * f64x2{across.slope, down.slope} + f64x2{across.at, down.at};
    if (any(~((place >= 0) & (place < sizes - 1)))) break;
    const f64x2 corner = floor(place);
    const f32x4 shares = narrow(place - corner, 1 - (place - corner));
    const f32x4 weights =
        __builtin_shufflevector(shares, shares, 2, 0, 2, 0) * __builtin_shufflevector(shares, shares, 3, 3, 1, 1);
    const float* top = pixels + static_cast<int32_t>(corner[1]) * row + static_cast<int32_t>(corner[0]) * channels;
    float* target = reinterpret_cast<float*>(job.pixels) + point * channels;
    for_lanes<float>(channels, [&]<class V>(V, size_t at) {
      V sum = load<V>(top + at) * weights[0];
      sum = madd(load<V>(top + channels + at), splat<V>(weights[1]), sum);
      sum = madd(load<V>(top + row + at), splat<V>(weights[2]), sum);
      store(target + at, madd(load<V>(top + row + channels + at), splat<V>(weights[3]), sum));
    });
  }
  return point;
}

}  // namespace

void grid_sample(const GridSample& job) {
  const bool is_usual = job.axes == 2 && job.method.filter == Filter::kLinear && job.images.dtype == DType::kFloat32;
  parallel_ranges(job.images.count * job.points, 30 + job.images.channels, [&](size_t first, size_t last) {
    AxisTaps axes[3];
    for (size_t point = first; point < last;) {
      const size_t reached = is_usual ? blend_interior(job, point, last) : point;
      if (reached == point) blend_point(job, job.images, Blend::Action::kSum, point, axes);
      point = std::max(reached, point + 1);
    }
  });
}

void grid_sample_backward(const GridSample& job, std::byte* of_images, double* of_coordinates) {
  Images sums = job.images;
  sums.data = of_images;
  // Tasks take whole images, since any two points may share a pixel.
  parallel_for(job.images.count, [&](size_t image) {
    AxisTaps axes[3];
    for (size_t point = image * job.points; point < (image + 1) * job.points; ++point) {
      blend_point(job, sums, Blend::Action::kSpread, point, axes);
      for (size_t axis = 0; of_coordinates != nullptr && axis < job.axes; ++axis)
        of_coordinates[point * job.axes + axis] = blend_point(job, job.images, Blend::Action::kDot, point, axes, axis);
    }
  });
}

}  // namespace ft::kernels
