#include "kernels/nn/resample.h"

#include <algorithm>

#include "base/parallel.h"
#include "kernels/common/lanes.h"

namespace ft::kernels {
namespace {

using namespace simd;

template <class T>
struct Filter {
  Filter(const Resampling& job, size_t output)
      : first(job.taps[output].first),
        count(job.taps[output].count),
        weights(static_cast<const T*>(job.weights) + output * job.weights_per_output),
        index_mask(job.weights_per_output == 1 ? 0 : ~size_t{0}) {}

  T weight(size_t tap) const { return weights[tap & index_mask]; }

  size_t first;
  size_t count;
  const T* weights;
  size_t index_mask;
};

// Along the last axis neighbouring outputs have different taps, so each lane takes a row of its own.
template <class T>
void resample_last_axis(const Resampling& job, const T* in, T* out, size_t rows) {
  const size_t inputs = job.inputs;
  const size_t outputs = job.outputs;
  const size_t dilation = job.dilation;
  for_lanes<T>(rows, [&]<class V>(V, size_t row) {
    for (size_t output = 0; output < outputs; ++output) {
      const Filter<T> filter(job, output);
      const T* source = in + row * inputs + filter.first;
      V sum = filter.count == 0 ? V{} : -V{};
      for (size_t tap = 0; tap < filter.count; ++tap)
        sum += load_strided<V>(source + tap * dilation, inputs) * filter.weight(tap);
      T* target = out + row * outputs + output;
      if constexpr (IsVector<V>) {
        FT_UNROLL for (size_t lane = 0; lane < kLanes<V>; ++lane) target[lane * outputs] = sum[lane];
      } else {
        *target = sum;
      }
    }
  });
}

template <class T>
void resample_rows(const Resampling& job, const T* in, T* out, size_t first_row, size_t last_row) {
  const size_t inner = job.inner;
  for (size_t row = first_row; row < last_row; ++row) {
    const Filter<T> filter(job, row % job.outputs);
    const T* source = in + (row / job.outputs * job.inputs + filter.first) * inner;
    T* target = out + row * inner;
    if (filter.count == 0) {
      std::fill_n(target, inner, 0);
    } else {
      scale_row(target, source, filter.weight(0), inner);
    }
    for (size_t tap = 1; tap < filter.count; ++tap)
      add_scaled_row(target, source + tap * job.dilation * inner, filter.weight(tap), inner);
  }
}

template <class T>
void spread_back(const Resampling& job, const T* of_out, T* of_in) {
  const size_t inner = job.inner;
  for (size_t output = 0; output < job.outputs; ++output) {
    const Filter<T> filter(job, output);
    T* target = of_in + filter.first * inner;
    for (size_t tap = 0; tap < filter.count; ++tap) {
      if (inner == 1) {
        target[tap * job.dilation] += of_out[output] * filter.weight(tap);
      } else {
        add_scaled_row(target + tap * job.dilation * inner, of_out + output * inner, filter.weight(tap), inner);
      }
    }
  }
}

size_t work_per_slice(const Resampling& job) {
  return 4 * std::min(std::max(job.inputs, job.outputs) * job.inner, kWorkPerTask);
}

}  // namespace

void resample(const Resampling& job, const void* in, void* out) {
  // Tasks take four rows at least, to fill the lanes.
  constexpr size_t kMaxWork = kWorkPerTask / 4;
  const bool is_last_axis = job.inner == 1;
  const size_t work = is_last_axis ? std::min(work_per_slice(job), kMaxWork) : job.inner * job.taps->count;
  parallel_ranges(is_last_axis ? job.outer : job.outer * job.outputs, work, [&](size_t first, size_t last) {
    with_float_type(job.dtype, [&]<class T>(T) {
      const auto* source = static_cast<const T*>(in);
      auto* target = static_cast<T*>(out);
      if (is_last_axis) {
        resample_last_axis(job, source + first * job.inputs, target + first * job.outputs, last - first);
      } else {
        resample_rows(job, source, target, first, last);
      }
    });
  });
}

void resample_backward(const Resampling& job, const void* of_out, void* of_in) {
  parallel_ranges(job.outer, work_per_slice(job), [&](size_t first, size_t last) {
    with_float_type(job.dtype, [&]<class T>(T) {
      for (size_t slice = first; slice < last; ++slice) {
        spread_back(job, static_cast<const T*>(of_out) + slice * job.outputs * job.inner,
                    static_cast<T*>(of_in) + slice * job.inputs * job.inner);
      }
    });
  });
}

}  // namespace ft::kernels
