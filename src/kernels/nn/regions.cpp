#include "kernels/nn/regions.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"

namespace ft::kernels {
namespace {

using Mode = RegionPooling::Mode;

// As std::round, in a tenth of its code. Adding a whole half would round up the number just below one.
double nearest_whole(double x) { return std::trunc(x + std::copysign(0x1.fffffffffffffp-2, x)); }

// The samples of one bin along one axis. How many there are depends on rounding, so that follows the images' dtype.
class Side {
 public:
  [[gnu::noinline]] Side(const RegionPool& job, double low, double high, size_t bin, size_t bins, size_t pixels)
      : mode_(job.method.mode), size_(static_cast<double>(pixels)) {
    const Images& images = job.images;
    const auto index = static_cast<double>(bin);
    const double scale = images.rounded(job.method.scale);
    low = images.rounded(low * scale);
    high = images.rounded(high * scale);
    if (mode_ == Mode::kLargestPixel) {
      low = nearest_whole(low);
      const double length = images.rounded(std::max(nearest_whole(high) - low + 1, 1.0) / static_cast<double>(bins));
      start_ = std::max(low + std::floor(images.rounded(index * length)), 0.0);
      total_ = std::min(low + std::ceil(images.rounded((index + 1) * length)), size_) - start_;
    } else {
      const double shift = job.method.is_aligned ? 0.5 : 0;
      low = images.rounded(low - shift);
      const double extent = images.rounded(images.rounded(high - shift) - low);
      const double length =
          images.rounded((job.method.is_aligned ? extent : std::max(extent, 1.0)) / static_cast<double>(bins));
      total_ = job.method.samples > 0 ? static_cast<double>(job.method.samples) : std::ceil(length);
      step_ = length / total_;
      start_ = low + index * length + step_ / 2;
    }
    double visited = total_;
    if (job.method.samples == 0) {
      // Several samples are at least half a pixel apart, so only a bounded run of them can meet the image.
      const double skipped = std::max(std::floor((-1 - start_) / step_), 0.0);
      start_ += skipped * step_;
      visited = std::min(total_ - skipped, 2 * size_ + 6);
    }
    count = visited > 0 ? static_cast<size_t>(visited) : 0;
  }

  // False for a sample that is more than a pixel outside.
  [[gnu::noinline]] bool find_taps(AxisTaps& taps, size_t sample) const {
    const double place = start_ + static_cast<double>(sample) * step_;
    if (!(place >= -1 && place <= size_)) return false;
    const double inside = std::clamp(place, 0.0, size_ - 1);
    const double below = std::floor(inside);
    const double share = mode_ == Mode::kAverage ? 1 / total_ : 1;
    taps = {mode_ == Mode::kLargestPixel ? 1U : 2U,
            {static_cast<size_t>(below), static_cast<size_t>(std::min(below + 1, size_ - 1))},
            {(1 - inside + below) * share, (inside - below) * share}};
    return true;
  }

  double total() const { return total_; }

  size_t count;  // Of the samples that are worth a look.

 private:
  Mode mode_;
  double size_;
  double start_;
  double step_ = 1;
  double total_;
};

[[gnu::noinline]] void blend_bins(const RegionPool& job, Blend::Action action, size_t first, size_t last) {
  const Images& images = job.images;
  for (size_t bin = first; bin < last; ++bin) {
    const double* region = job.regions + bin / (job.rows * job.columns) * 5;
    const Side down(job, region[2], region[4], bin / job.columns % job.rows, job.rows, images.sizes[1]);
    const Side across(job, region[1], region[3], bin % job.columns, job.columns, images.sizes[2]);
    const bool has_image = region[0] >= 0 && region[0] < static_cast<double>(images.count);
    Blend blend(action, images, has_image ? static_cast<size_t>(region[0]) : 0, job.bins + bin * images.pixel_bytes());
    AxisTaps axes[3];
    double found = 0;
    for (size_t row = 0; row < down.count; ++row) {
      if (!down.find_taps(axes[1], row)) continue;
      for (size_t column = 0; column < across.count; ++column) {
        if (!across.find_taps(axes[2], column)) continue;
        blend.add(axes);
        found += 1;
      }
    }
    if (job.method.mode == Mode::kLargestTerm && found < down.total() * across.total()) {
      // Samples outside the image count as zeros.
      axes[1] = axes[2] = {1, {}, {}};
      blend.add(axes);
    }
    blend.finish();
  }
}

}  // namespace

void pool_regions(const RegionPool& job) {
  const auto action = job.method.mode == Mode::kAverage ? Blend::Action::kSum : Blend::Action::kLargest;
  parallel_ranges(job.count * job.rows * job.columns, 400 + 8 * job.images.channels,
                  [&](size_t first, size_t last) { blend_bins(job, action, first, last); });
}

// On one thread, since regions overlap.
void pool_regions_backward(const RegionPool& job) {
  blend_bins(job, Blend::Action::kSpread, 0, job.count * job.rows * job.columns);
}

}  // namespace ft::kernels
