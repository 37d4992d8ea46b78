// A length with a large prime factor goes by Bluestein's method: with chirp[k] = exp(-pi i k^2 / length), the
// transform is chirp * ((chirp * x) convolved with conj(chirp)), and that convolution can have any longer length.
#include "backends/cpu/fourier/transform.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/checked.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "kernels/fft/steps.h"
#include "kernels/map/cast.h"
#include "kernels/move/copy.h"

namespace ft::cpu {
namespace {

// No memory holds more, and up to this no count of points wraps.
constexpr size_t kLongest = 1 << 28;

// Copies between the real parts of points and dense numbers.
void copy_parts(void* out, ptrdiff_t out_step, const void* in, ptrdiff_t in_step, size_t count) {
  kernels::copy_bits(sizeof(double), {static_cast<std::byte*>(out), 0, out_step},
                     {static_cast<std::byte*>(const_cast<void*>(in)), 0, in_step}, 1, count);
}

void clear_points(Point* points, size_t first, size_t last) {
  std::memset(points + first, 0, (last - first) * sizeof(Point));
}

}  // namespace

FourierTransform::FourierTransform(DType dtype, size_t length, bool is_real, Direction direction, double scale)
    : dtype_(dtype),
      direction_(direction),
      scale_(scale),
      is_halved_(is_real && length % 2 == 0),
      is_widened_(is_real && !is_halved_),
      parts_in_(is_real ? length : 2 * length),
      parts_out_(2 * (is_real ? length / 2 + 1 : length)),
      points_(is_halved_ ? length / 2 : length),
      wanted_(is_widened_ ? length / 2 + 1 : points_),
      padded_(points_) {
  if (length > kLongest) fail_out_of_memory(uint64_t{length} * sizeof(Point));
  if (direction == Direction::kInverse) std::swap(parts_in_, parts_out_);
  while (!smooth_.plan(padded_)) padded_ = next_smooth(points_ + wanted_ - 1);
}

void FourierTransform::take(Tables& tables, Tables& for_filter, const Workspace& workspace) {
  smooth_.take(tables);
  roots_ = tables.take_roots(2 * points_);
  if (!convolves()) return;
  chirp_ = tables.take(points_);
  filter_ = for_filter.take(padded_);
  if (tables.is_blank) kernels::list_chirp(chirp_, points_, roots_);
  if (!for_filter.is_blank) return;
  Point* const taps = workspace.first;
  clear_points(taps, 0, padded_);
  std::memcpy(taps, chirp_, wanted_ * sizeof(Point));
  for (size_t k = 1; k < points_; ++k) taps[padded_ - k] = chirp_[k];
  smooth_.run(taps, filter_, workspace.scratch, workspace.threads, Direction::kForward);
  // The way back from the spectrum does not divide by its length, so the filter does.
  kernels::scale_parts(&filter_->real, 2 * padded_, 1 / static_cast<double>(padded_));
}

void FourierTransform::run_complex(const Point* in, Point* out, const Workspace& workspace) const {
  const auto [first, second, scratch, threads] = workspace;
  if (!convolves()) return smooth_.run(in, out, scratch, threads, direction_);
  // The inverse is the forward transform's adjoint: the same steps with conjugate factors, and its counts exchanged.
  const bool is_forward = direction_ == Direction::kForward;
  const size_t given = is_forward ? points_ : wanted_;
  kernels::multiply_points(first, in, chirp_, given, direction_);
  clear_points(first, given, padded_);
  smooth_.run(first, second, scratch, threads, Direction::kForward);
  kernels::multiply_points(second, second, filter_, padded_, opposite(direction_));
  smooth_.run(second, first, scratch, threads, Direction::kInverse);
  kernels::multiply_points(out, first, chirp_, is_forward ? wanted_ : points_, direction_);
}

void FourierTransform::run_row(const std::byte* in, std::byte* out, const Workspace& workspace) const {
  const bool is_forward = direction_ == Direction::kForward;
  const bool is_narrow = dtype_ != DType::kFloat64;
  Point* const first = workspace.first;
  Point* const second = workspace.second;
  const auto* source = reinterpret_cast<const Point*>(in);
  Point* target = is_narrow || is_widened_ ? second : reinterpret_cast<Point*>(out);
  if (is_narrow || is_widened_) {
    source = is_widened_ && is_forward ? second : first;
    kernels::cast(const_cast<Point*>(source), DType::kFloat64, in, dtype_, parts_in_);
  }
  double scale = scale_;
  if (is_widened_) {
    clear_points(first, is_forward ? 0 : wanted_, points_);
    if (is_forward) {
      copy_parts(first, sizeof(Point), second, sizeof(double), points_);
    } else {
      // Each other bin stands for its mirror image too.
      first[0] = {first[0].real / 2, 0};
      scale *= 2;
    }
    source = first;
  } else if (is_halved_ && !is_forward) {
    kernels::untangle(first, source, points_, roots_, direction_);
    source = first;
  }

  run_complex(source, target, workspace);

  if (is_widened_ && is_forward) {
    target[0].imaginary = 0;
  } else if (is_widened_) {
    copy_parts(first, sizeof(double), target, sizeof(Point), points_);
    target = first;
  } else if (is_halved_ && is_forward) {
    kernels::untangle(target, target, points_, roots_, direction_);
  }
  if (scale != 1) kernels::scale_parts(&target->real, parts_out_, scale);
  if (is_narrow || is_widened_) kernels::cast(out, dtype_, target, DType::kFloat64, parts_out_);
}

void FourierTransform::run(const std::byte* in, std::byte* out, size_t count) {
  const size_t rows = count / parts_out_;
  const size_t threads = threads_for(std::min<size_t>(rows * points_, 1 << 24) * 8);
  // Threads share each long row, so that they need one workspace and not one each.
  const size_t sharing = smooth_.is_split() ? threads : 1;
  const size_t parts = std::min(rows, threads / sharing);
  // Complex float64 goes straight from the input to the output.
  const bool is_staged = dtype_ != DType::kFloat64 || is_widened_ || convolves();
  const size_t array = round_up<size_t>(padded_ + 1, kAlignment / sizeof(Point));
  const size_t first = is_staged || parts_in_ > parts_out_ ? array : 0;
  const size_t arrays = first + (is_staged ? array : 0);
  const size_t each = arrays + sharing * smooth_.scratch_points();
  Tables tables;
  take(tables, tables, {});
  const size_t unkept = tables.used > kKeptPoints ? tables.used : 0;
  const Buffer buffer((uint64_t{parts} * each + unkept) * sizeof(Point));
  const auto workspace_of = [&](size_t part) {
    Point* const start = buffer.data<Point>() + part * each;
    return Workspace{start, start + first, start + arrays, sharing};
  };
  const size_t key = 2 * points_ + (is_widened_ ? 1 : 0);
  tables = unkept == 0 ? kept_tables(key, tables.used) : Tables{workspace_of(parts).first, true};
  // The filter takes a whole transform to make, so it is kept even if the rest cannot be.
  const bool keeps_filter = unkept != 0 && convolves() && padded_ <= kKeptPoints;
  Tables for_filter = keeps_filter ? kept_tables(key, padded_) : Tables{};
  take(tables, keeps_filter ? for_filter : tables, workspace_of(0));

  const size_t share = ceil_div(rows, parts);
  const size_t width = width_of(dtype_);
  parallel_for(parts, [&](size_t part) {
    for (size_t row = part * share; row < std::min(rows, (part + 1) * share); ++row) {
      run_row(in + row * parts_in_ * width, out + row * parts_out_ * width, workspace_of(part));
    }
  });
}

}  // namespace ft::cpu
