#include "backends/cpu/products/planes.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "backends/cpu/products/patches.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/conv/depthwise.h"
#include "kernels/conv/quads.h"

namespace ft::cpu {
namespace {

using Finish = FunctionRef<void(void*, size_t, size_t)>;

// Four larger planes would not stay in the second-level cache.
constexpr int64_t kLargestQuadPlane = 1 << 15;
// Quads read every input, so they do not suit windows that skip more than this many for each that they take.
constexpr int64_t kMostQuadWaste = 4;

// Each group's planes are padded just before their use, so that they never leave the cache.
void convolve_each_plane(const ConvolutionJob& job, const Tensor& weights, const kernels::MapKernel* widen,
                         Finish finish) {
  const size_t pixels = job.plane.pixels();
  const size_t width = width_of(weights.dtype());
  const size_t area = widen != nullptr ? job.plane.y.input * job.plane.x.input : 0;
  const uint64_t padded_size =
      uint64_t{job.channels} * static_cast<uint64_t>(checked_size(job.plane)) + kernels::kPlaneSlack;
  const uint64_t part_size =
      round_up<uint64_t>(padded_size + std::max(pixels, area) + kernels::kPlaneSlack, kAlignment);
  const size_t items = job.images * job.groups;
  const size_t parts = std::min(threads_for(2 * job.work), items);
  const Buffer workspace(width * part_size * parts);
  const Buffer offsets(uint64_t{4} * job.depth);
  job.plane.list_taps(offsets.data<int32_t>(), job.channels);
  const size_t plane_bytes = job.plane.size() * width;
  parallel_for(parts, [&](size_t part) {
    std::byte* padded = workspace.data() + part * part_size * width;
    std::byte* sums = padded + padded_size * width;
    const auto convolve = [&]<class T>(const T* filter) {
      kernels::convolve_plane(reinterpret_cast<T*>(sums), job.plane, reinterpret_cast<T*>(padded), filter,
                              offsets.data<int32_t>(), job.depth);
    };
    for (auto item = static_cast<size_t>(uint64_t{items} * part / parts); item < uint64_t{items} * (part + 1) / parts;
         ++item) {
      const size_t group = item % job.groups;
      for (size_t channel = 0; channel < job.channels; ++channel) {
        kernels::Plane source = plane_of(job.x, item / job.groups, group * job.channels + channel);
        if (widen != nullptr) {
          (*widen)(area, sums, source.data);
          source = {sums, static_cast<ptrdiff_t>(job.plane.x.input * width), static_cast<ptrdiff_t>(width)};
        }
        job.plane.fill(padded + channel * plane_bytes, source, 1, 0, width);
      }
      for (size_t each = 0; each < job.outputs; ++each) {
        const size_t output = group * job.outputs + each;
        if (weights.dtype() == DType::kFloat64) {
          convolve(weights.data<double>() + output * job.depth);
        } else {
          convolve(weights.data<float>() + output * job.depth);
        }
        finish(sums, output, (item * job.outputs + each) * pixels);
      }
    }
  });
}

// For one input and one output in each group, in float32.
void convolve_in_quads(const ConvolutionJob& job, const Tensor& weights, const kernels::MapKernel* widen,
                       Finish finish) {
  const kernels::PaddedPlane& plane = job.plane;
  const Tensor x = dense(job.x);
  const size_t pixels = plane.pixels();
  const size_t area = plane.y.input * plane.x.input;
  const Buffer tables(4 * (uint64_t{job.depth} + area));
  int32_t* offsets = tables.data<int32_t>();
  int32_t* places = offsets + job.depth;
  plane.list_taps(offsets, 1);
  plane.list_inputs(places);

  // In quads: the padded inputs, the filters, the sums, and four planes apart.
  const size_t padded_size = plane.size() + kernels::kQuadSlack;
  const size_t sums_size = pixels + kernels::kQuadSlack;
  const size_t apart_size = round_up<size_t>(std::max(pixels, widen != nullptr ? area : 0), 4);
  const uint64_t part_size = 4 * round_up<uint64_t>(uint64_t{padded_size} + job.depth + sums_size + apart_size, 4);
  const size_t items = job.images * job.groups;
  const size_t quads = ceil_div<size_t>(items, 4);
  const size_t parts = std::min(threads_for(2 * job.work), quads);
  const Buffer workspace(4 * part_size * parts);
  // A part is only a thread's workspace, so that the faster core takes more.
  std::atomic<size_t> next_quad = 0;
  parallel_for(parts, [&](size_t part) {
    float* padded = workspace.data<float>() + part * part_size;
    float* filters = padded + 4 * padded_size;
    float* sums = filters + 4 * job.depth;
    float* apart = sums + 4 * sums_size;
    std::memset(padded, 0, 16 * padded_size);
    for (size_t quad = next_quad++; quad < quads; quad = next_quad++) {
      const float* inputs[4];
      for (size_t lane = 0; lane < 4; ++lane) {
        const size_t item = std::min(4 * quad + lane, items - 1);
        const std::byte* source = x.data() + item * area * width_of(x.dtype());
        if (widen != nullptr) (*widen)(area, apart + lane * apart_size, source);
        inputs[lane] = widen != nullptr ? apart + lane * apart_size : reinterpret_cast<const float*>(source);
        const float* filter = weights.data<float>() + item % job.groups * job.depth;
        for (size_t tap = 0; tap < job.depth; ++tap) filters[4 * tap + lane] = filter[tap];
      }
      kernels::interleave_planes(padded, inputs, places, area);
      kernels::convolve_quads(sums, plane, padded, filters, offsets);
      kernels::separate_planes(apart, apart_size, sums, pixels);
      for (size_t item = 4 * quad; item < std::min(4 * quad + 4, items); ++item) {
        finish(apart + item % 4 * apart_size, item % job.groups, item * pixels);
      }
    }
  });
}

}  // namespace

void convolve_by_planes(const ConvolutionJob& job, const Tensor& weights, const kernels::MapKernel* widen,
                        Finish finish) {
  const bool suits_quads =
      job.channels == 1 && job.outputs == 1 && job.groups >= 3 && weights.dtype() == DType::kFloat32 &&
      checked_size(job.plane) <= kLargestQuadPlane &&
      job.x.dim(2) * job.x.dim(3) <= std::min(kLargestQuadPlane, kMostQuadWaste * (checked_size(job.plane) + 64));
  (suits_quads ? convolve_in_quads : convolve_each_plane)(job, weights, widen, finish);
}

}  // namespace ft::cpu
