#include "backends/cpu/products/winograd.h"

#include <algorithm>

#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/conv/winograd.h"
#include "kernels/conv/winograd_range.h"

namespace ft::cpu {
namespace {

std::vector<uint8_t> images_that_suit(const kernels::Winograd& job, const float* scales) {
  const size_t area = job.y.input * job.x.input;
  const Buffer levels(uint64_t{sizeof(float)} * area);
  std::vector<uint8_t> suited(job.images);
  for (size_t image = 0; image < job.images; ++image) {
    const float* planes = job.input + image * job.channels * area;
    parallel_ranges(area, job.channels, [&](size_t first, size_t last) {
      kernels::find_levels(levels.data<float>() + first, planes + first, scales, job.channels, area, last - first);
    });
    suited[image] = kernels::image_suits_winograd(levels.data<float>(), job.y, job.x) ? 1 : 0;
  }
  return suited;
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

  const size_t parts = threads_for(job.work / 4);
  const uint64_t floats = method.workspace_floats();
  const Buffer workspace(sizeof(float) * floats * parts);
  parallel_for(parts, [&](size_t part) { method.run(part, parts, workspace.data<float>() + part * floats); });
  return suited;
}

}  // namespace ft::cpu
