#include "backends/cpu/products/winograd.h"

#include <algorithm>
#include <atomic>

#include "base/checked.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/conv/winograd.h"
#include "kernels/conv/winograd_range.h"

namespace ft::cpu {
namespace {

constexpr size_t kLinePixels = kAlignment / sizeof(float);

std::vector<uint8_t> images_that_suit(const kernels::Winograd& job, const float* scales) {
  const size_t area = job.y.input * job.x.input;
  const Buffer levels(uint64_t{sizeof(float)} * area);
  std::vector<uint8_t> suited(job.images);
  for (size_t image = 0; image < job.images; ++image) {
    const float* planes = job.input + image * job.channels * area;
    parallel_ranges(ceil_div(area, kLinePixels), 3 * kLinePixels * job.channels, [&](size_t line, size_t last) {
      const size_t first = line * kLinePixels;
      kernels::find_levels(levels.data<float>() + first, planes + first, scales, job.channels, area,
                           std::min(last * kLinePixels, area) - first);
    });
    suited[image] = kernels::image_suits_winograd(levels.data<float>(), job.y, job.x) ? 1 : 0;
  }
  return suited;
}

// Threads take whole bands while there is one for each, and then share the steps of those that are left.
void run_bands(const kernels::Winograd& method, size_t parts) {
  const kernels::Winograd::Sizes sizes = method.sizes();
  const size_t steps = sizes.quads + sizes.blocks;
  const size_t whole = sizes.bands - sizes.bands % parts;
  // A part is only a thread's workspace, so that the faster core takes more.
  const uint64_t floats = sizes.loaded_floats + sizes.scratch_floats;
  const Buffer workspace(sizeof(float) * floats * parts);
  // Shares out whole bands from `first` to `last`, or those steps of a band that is past them.
  const auto share = [&](size_t band, size_t first, size_t last, size_t grain) {
    std::atomic<size_t> next = first;
    parallel_for(parts, [&](size_t part) {
      float* own = workspace.data<float>() + part * floats;
      float* scratch = own + sizes.loaded_floats;
      for (size_t at; (at = next.fetch_add(grain)) < last;) {
        if (band < whole) {
          method.run(at, 0, steps, own, scratch);
        } else {
          method.run(band, at, std::min(at + grain, last), workspace.data<float>(), scratch);
        }
      }
    });
  };
  if (whole > 0) share(0, 0, whole, 1);
  for (size_t band = whole; band < sizes.bands; ++band) {
    share(band, 0, sizes.quads, ceil_div(sizes.quads, 2 * parts));
    share(band, sizes.quads, steps, 1);
  }
}

}  // namespace

std::vector<uint8_t> try_winograd(const ConvolutionJob& job, const float* panels, const float* scales) {
  kernels::Winograd method{job.plane.y, job.plane.x, job.images, job.channels,
                           job.outputs, nullptr,     panels,     job.result.data<float>(),
                           job.epilogue};
  if (job.groups != 1 || !method.is_worthwhile()) return {};
  const Tensor input = dense(job.x);
  method.input = input.data<float>();
  std::vector<uint8_t> suited = images_that_suit(method, scales);
  if (std::ranges::count(suited, 1) == 0) return {};
  run_bands(method, threads_for(job.work / 4));
  return suited;
}

}  // namespace ft::cpu
