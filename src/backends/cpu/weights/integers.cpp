#include "backends/cpu/weights/integers.h"

#include <algorithm>
#include <atomic>

#include "backends/cpu/backend.h"
#include "backends/cpu/drivers/map.h"
#include "backends/cpu/drivers/walk.h"
#include "backends/cpu/products/convolve.h"
#include "backends/cpu/products/planes.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/map/elementwise.h"
#include "kernels/quant/runs.h"
#include "kernels/quant/words.h"

namespace ft::cpu {
namespace {

constexpr size_t kWidth = kernels::panel_width(DType::kInt32);
// This many products of 255 and 255 stay under 2^24.
constexpr int64_t kMaxFloatDepth = 256;
// Outputs that are turned into words at a time, so that a large weight is not held a third time.
constexpr int64_t kSlabOutputs = 64;
// With a remainder for more of the vectors than one in this many, the slower tile is nearly as fast, and takes no
// memory.
constexpr size_t kVectorsPerRemainder = 3;

}  // namespace

Tensor words_of(const Tensor& bytes) {
  const size_t channels = extent(bytes, 1);
  const size_t inner = extent(bytes, 2);
  const size_t quads = ceil_div<size_t>(channels, 4);
  Tensor words = Tensor::empty(bytes.shape().with(1, static_cast<int64_t>(quads)), DType::kInt32);
  if (words.size() == 0) return words;
  const Tensor source = inner == 1 || bytes.strides()[2] == 1 ? bytes : dense(bytes);
  const kernels::Plane from{source.data(), byte_step(source, 0), byte_step(source, 1)};
  if (inner == 1) {
    kernels::copy_bits(1, {words.data(), static_cast<ptrdiff_t>(4 * quads), 1}, from, extent(bytes, 0), channels);
    return words;
  }
  parallel_ranges(words.size() / inner, inner, [&](size_t first, size_t last) {
    for (size_t index = first; index < last; ++index) {
      const size_t channel = index % quads * 4;
      const std::byte* plane = from.data + advance(index / quads, from.row_step) + advance(channel, from.column_step);
      kernels::interleave_planes(words.data<uint32_t>() + index * inner, reinterpret_cast<const uint8_t*>(plane),
                                 from.column_step, channels - channel, inner);
    }
  });
  return words;
}

IntegerWeight::IntegerWeight(const Tensor& values, const Tensor& zeros) : Body(values.shape(), Encoding::kIntegers) {
  const int64_t products = shape.sub(2, shape.size()).product();
  if (shape.size() > 3 && shape[1] <= int64_t{kFewOutputs} && products > 0 && products <= kMaxFloatDepth) {
    filters_ = copy_of(reshaped(values, {shape[0] * shape[1], products}), DType::kFloat32);
    if (!zeros) return;
    map(kernels::element_kernel(ElementOp::kSub, DType::kFloat32), filters_,
        std::array{filters_, reshaped(zeros, {static_cast<int64_t>(zeros.size()), 1})});
    return;
  }
  if (depth() > kernels::kMaxInt8Depth) {
    fail(ErrorCode::kLimit, "int8 allows {} weights for each output, got shape {}", 4 * kernels::kMaxInt8Depth, shape);
  }
  const auto columns = static_cast<int64_t>(group_columns());
  // First, so that it can take the room of a weight just freed before smaller arrays split that.
  panels_ = Tensor::empty({shape[0], columns, static_cast<int64_t>(depth())}, DType::kInt32);
  sums_ = Tensor::empty({shape[0], columns}, DType::kInt32);
  clear(sums_);
  zeros_ = by_column(zeros ? zeros : narrowed(sums_, 1, 0, shape[1]), DType::kInt32);
  fill_panels(values);
  fit_panels(values.dtype());
  if (kernels::needs_small_pairs() && !has_large_pairs_) find_run_limits();
}

size_t IntegerWeight::byte_length() const {
  size_t bytes = 0;
  for (const Tensor* each : {&filters_, &panels_, &zeros_, &sums_, &remainders_, &remainders_before_, &run_limits_})
    bytes += byte_count(*each);
  return bytes;
}

size_t IntegerWeight::group_columns() const { return round_up(static_cast<size_t>(shape[1]), kWidth); }

size_t IntegerWeight::depth() const {
  return static_cast<size_t>(ceil_div<int64_t>(shape[2], 4) * shape.sub(3, shape.size()).product());
}

Tensor IntegerWeight::by_column(const Tensor& values, DType dtype) const {
  if (!values) return values;
  Tensor padded = Tensor::empty({shape[0], static_cast<int64_t>(group_columns())}, dtype);
  clear(padded);
  ft::copy(narrowed(padded, 1, 0, shape[1]), reshaped(values, values.size() == 1 ? Dims{} : shape.sub(0, 2)));
  return padded;
}

kernels::Int8Weights IntegerWeight::weights() const {
  return {panels_.data<uint32_t>(),
          depth(),
          nullptr,
          sums_.data<int32_t>(),
          static_cast<int32_t*>(data_or_null(zeros_)),
          nullptr,
          static_cast<kernels::Remainder*>(data_or_null(remainders_)),
          static_cast<uint32_t*>(data_or_null(remainders_before_)),
          has_large_pairs_,
          static_cast<int32_t*>(data_or_null(run_limits_))};
}

void IntegerWeight::decode_output(size_t output, float scale, float* values) const {
  kernels::decode_column(weights(), output, static_cast<size_t>(shape[2]), scale, values);
}

void IntegerWeight::fill_panels(const Tensor& values) {
  const size_t length = depth();
  const bool outputs_are_neighbours = values.rank() == 3 && values.strides()[1] == 1;
  for (int64_t first = 0; first < shape[1]; first += kSlabOutputs) {
    const int64_t count = std::min(kSlabOutputs, shape[1] - first);
    const Tensor slab = narrowed(values, 1, first, count);
    const Tensor words = words_of(
        outputs_are_neighbours ? with_axes_swapped(slab, 1, 2)
                               : reshaped(slab, {shape[0] * count, shape[2], shape.sub(3, shape.size()).product()}));
    const auto outputs = static_cast<size_t>(count);
    for (size_t group = 0; group < extent(values, 0); ++group) {
      kernels::pack_panels(panels_.data<uint32_t>() + (group * group_columns() + static_cast<size_t>(first)) * length,
                           {words.data<uint32_t>() + group * outputs * length,
                            DType::kInt32,
                            {static_cast<ptrdiff_t>(outputs_are_neighbours ? 1 : length)},
                            {static_cast<ptrdiff_t>(outputs_are_neighbours ? outputs : 1)}},
                           {0, outputs, 0, length});
    }
  }
}

void IntegerWeight::fit_panels(DType dtype) {
  const size_t count = sums_.size() / kWidth;
  const kernels::WeightPanel first_panel{panels_.data<uint32_t>(), depth(),
                                         static_cast<size_t>(shape.sub(3, shape.size()).product()),
                                         static_cast<size_t>(shape[2])};
  const auto for_each_panel = [&](FunctionRef<void(const kernels::WeightPanel&, size_t)> fit) {
    parallel_ranges(count, 2 * kWidth * first_panel.depth, [&](size_t first, size_t last) {
      for (size_t index = first; index < last; ++index) {
        kernels::WeightPanel panel = first_panel;
        panel.words += index * kWidth * panel.depth;
        fit(panel, index * kWidth);
      }
    });
  };
  const bool splits = kernels::needs_small_pairs();
  const size_t quads = sums_.size() / 4;
  const Tensor counts = Tensor::empty({static_cast<int64_t>(quads) + 1}, DType::kUint32);
  clear(counts);
  auto* before = counts.data<uint32_t>();
  std::atomic<bool> keeps_zeros = false;
  for_each_panel([&](const kernels::WeightPanel& panel, size_t first) {
    if (kernels::center_panel(panel, dtype, zeros_.data<int32_t>() + first, sums_.data<int32_t>() + first))
      keeps_zeros = true;
    for (size_t column = 0; splits && column < kWidth; column += 4)
      before[(first + column) / 4 + 1] = static_cast<uint32_t>(kernels::split_large_pairs(panel, column, nullptr));
  });
  if (!keeps_zeros) zeros_ = {};
  for (size_t quad = 0; quad < quads; ++quad) before[quad + 1] += before[quad];
  has_large_pairs_ =
      before[quads] > panels_.size() / 4 / kVectorsPerRemainder ||
      (kernels::wraps_least_pairs() && kernels::has_least_pair(panels_.data<uint32_t>(), panels_.size()));
  if (has_large_pairs_ || before[quads] == 0) return;
  remainders_before_ = counts;
  remainders_ = Tensor::empty({before[quads], sizeof(kernels::Remainder)}, DType::kUint8);
  for_each_panel([&](const kernels::WeightPanel& panel, size_t first) {
    for (size_t column = 0; column < kWidth; column += 4)
      kernels::split_large_pairs(panel, column, remainders_.data<kernels::Remainder>() + before[(first + column) / 4]);
  });
}

void IntegerWeight::find_run_limits() {
  const size_t length = depth();
  const size_t runs = kernels::shortest_runs(length);
  run_limits_ = Tensor::empty({static_cast<int64_t>(kernels::kRunLengths * runs)}, DType::kInt32);
  parallel_ranges(run_limits_.size(), sums_.size() * kernels::kShortestRun, [&](size_t first, size_t last) {
    for (size_t index = first; index < last; ++index) {
      const size_t k = index % runs * kernels::kShortestRun;
      const size_t steps = kernels::kShortestRun << index / runs;
      if (k % steps != 0) continue;
      run_limits_.data<int32_t>()[index] =
          kernels::run_limit(panels_.data<uint32_t>(), sums_.size() / kWidth, length, k, steps);
    }
  });
}

Weight Cpu::pack_integers(const Tensor& values, const Tensor& zeros) {
  return Weight(new IntegerWeight(values, zeros));
}

}  // namespace ft::cpu
