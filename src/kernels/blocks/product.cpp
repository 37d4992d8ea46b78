// One row reads each code once, so it unpacks them in registers. More rows unpack a block of outputs into the cache,
// and pass over it in strips. Both add the same terms in the same order.
#include "kernels/gemm/product.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "kernels/blocks/tiles.h"
#include "kernels/common/lanes.h"

namespace ft::kernels {
namespace {

using namespace simd;

// With more, a strip is faster, although it has to unpack.
constexpr size_t kMostSingleRows = 2;
// The most that a task takes: for strips, as many as stay in the second-level cache when they are unpacked.
constexpr size_t kBlockOutputs = 128;
constexpr size_t kRowOutputs = kRowPanels * 1024;

struct Range {
  size_t first;
  size_t size;
};

class Multiplier {
 public:
  Multiplier(const BlockProduct& product, void* scratch)
      : product_(product),
        slices_(product.matrix),
        method_(method_for(slices_)),
        row_tile_(product.rows <= kMostSingleRows ? row_tile(slices_, method_) : nullptr),
        strip_rows_(row_tile_ != nullptr ? 1 : kStripRows),
        strips_(ceil_div(product.rows, strip_rows_)),
        list_bytes_(TermList::most_bytes(method_, strip_rows_, slices_.most_groups())),
        lists_(static_cast<std::byte*>(scratch)) {}

  uint64_t scratch_bytes() const { return uint64_t{list_bytes_} * strips_ * slices_.count; }

  void run() const {
    const size_t length = product_.matrix.row.length;
    const size_t outputs = product_.matrix.outputs;
    parallel_ranges(strips_, 4 * strip_rows_ * length, [&](size_t first, size_t last) {
      for (size_t strip = first; strip < last; ++strip) {
        for (size_t index = 0; index < slices_.count; ++index) {
          make_terms(list(strip, index), slices_, slices_[index], method_, product_.x + strip * strip_rows_ * length,
                     rows_of(strip), strip_rows_);
        }
      }
    });
    // A weight of a large model comes from memory, which is worth sharing sooner than arithmetic is.
    const size_t threads = threads_for(2 * product_work(product_.rows, outputs, length));
    // Threads share the strips only if there are too few outputs.
    const size_t bands = std::min(strips_, outputs < threads * kBlockOutputs / 2 ? threads : 1);
    // As few as will do, since each run of memory starts with a wait.
    const size_t parts =
        round_up(ceil_div(outputs, row_tile_ != nullptr ? kRowOutputs : kBlockOutputs), bands == 1 ? threads : 1);
    const size_t step = round_up(ceil_div(outputs, parts), kRowPanels * kPanelOutputs);
    parallel_for(bands * ceil_div(outputs, step), threads, [&](size_t task) {
      const Range columns{task / bands * step, std::min(step, outputs - task / bands * step)};
      const size_t first = task % bands * strips_ / bands;
      const Range strips{first, (task % bands + 1) * strips_ / bands - first};
      row_tile_ != nullptr ? multiply_rows(strips, columns) : multiply_strips(strips, columns);
    });
  }

 private:
  TermList& list(size_t strip, size_t slice) const {
    return *reinterpret_cast<TermList*>(lists_ + (slice * strips_ + strip) * list_bytes_);
  }

  size_t rows_of(size_t strip) const { return std::min(strip_rows_, product_.rows - strip * strip_rows_); }

  FT_INLINE PanelSlice open(size_t output, const Slice& slice, float* scales, float* mins) const {
    slices_.decode_headers(output, slice, scales, mins);
    const Shift shift = slices_.format.shift;
    for (size_t at = 0; shift == Shift::kZero && at < slice.blocks * kPanelOutputs; at += 4)
      store(mins + at, -load<f32x4>(mins + at) * load<f32x4>(scales + at));
    return {slices_.units(output, slice), slices_.group_size / 4, scales, shift == Shift::kNone ? nullptr : mins};
  }

  // A tile's panels are far apart, and each goes on to the next, so that the hardware has long runs to prefetch.
  [[gnu::noinline]] void multiply_rows(Range rows, Range columns) const {
    alignas(kAlignment) float scales[kRowPanels * kPanelScales];
    alignas(kAlignment) float mins[kRowPanels * kPanelScales];
    alignas(kAlignment) float sums[kMostSingleRows][kRowPanels][kSumsStride];
    const size_t gap = round_up(ceil_div(columns.size, kRowPanels), kPanelOutputs);
    Slice slice = slices_[0];
    for (size_t column = 0; column < gap; column += kPanelOutputs) {
      for (size_t row = 0; row < rows.size; ++row) {
        FT_UNROLL for (auto& part : sums[row]) clear(part + column, kPanelOutputs);
      }
      for (size_t index = 0; index < slices_.count; ++index) {
        if (slices_.count > 1) slice = slices_[index];
        PanelSlice panels[kRowPanels];
        for (size_t i = 0; i < kRowPanels; ++i) {
          // The first stands in for any that are past the end.
          const size_t output = columns.first + (column + i * gap < columns.size ? column + i * gap : column);
          panels[i] = open(output, slice, scales + i * kPanelScales, mins + i * kPanelScales);
        }
        for (size_t row = 0; row < rows.size; ++row)
          row_tile_(list(rows.first + row, index), panels, sums[row][0] + column);
      }
    }
    for (size_t row = 0; row < rows.size; ++row) {
      for (size_t part = 0, done = 0; done < columns.size; ++part, done += gap) {
        finish(product_.epilogue, sums[row][part], rows.first + row,
               {columns.first + done, std::min(gap, columns.size - done)});
      }
    }
  }

  [[gnu::noinline]] void multiply_strips(Range strips, Range columns) const {
    constexpr size_t kPanels = kBlockOutputs / kPanelOutputs;
    alignas(kAlignment) uint8_t bytes[kBlockOutputs * kMaxSliceInputs];
    alignas(kAlignment) float scales[kPanels * kPanelScales];
    alignas(kAlignment) float mins[kPanels * kPanelScales];
    alignas(kAlignment) float sums[kStripRows][kSumsStride];
    for (auto& row : sums) clear(row, kBlockOutputs);
    PanelSlice panels[kPanels];
    const size_t count = round_up(ceil_div(columns.size, kPanelOutputs), kStripPanels);
    const Tile tile = strip_tile(method_);
    for (size_t index = 0; index < slices_.count; ++index) {
      const Slice slice = slices_[index];
      for (size_t panel = 0; panel < count; ++panel) {
        // The last stands in for one that is past the end.
        const size_t output =
            columns.first + std::min(panel * kPanelOutputs, round_up(columns.size, kPanelOutputs) - kPanelOutputs);
        panels[panel] = open(output, slice, scales + panel * kPanelScales, mins + panel * kPanelScales);
        if (slices_.bits == 8) continue;
        uint8_t* unpacked = bytes + panel * kPanelOutputs * slice.groups * slices_.group_size;
        slices_.unpack(output, slice, unpacked);
        panels[panel].units = unpacked;
      }
      for (size_t strip = strips.first; strip < strips.first + strips.size; ++strip) {
        const size_t first_row = strip * kStripRows;
        for (size_t row = 0; row < rows_of(strip); ++row) {
          if (index == 0) {
            clear(sums[row], columns.size);
          } else {
            scale_row(sums[row], product_.result + offset_of(first_row + row, columns), 1.0F, columns.size);
          }
        }
        for (size_t panel = 0; panel < count; panel += kStripPanels)
          tile(list(strip, index), panels + panel, sums[0] + panel * kPanelOutputs);
        for (size_t row = 0; row < rows_of(strip); ++row)
          finish(index + 1 == slices_.count ? product_.epilogue : Epilogue{}, sums[row], first_row + row, columns);
      }
    }
  }

  size_t offset_of(size_t row, Range columns) const { return row * product_.matrix.outputs + columns.first; }

  // Whole panels of them.
  FT_INLINE static void clear(float* sums, size_t count) {
    for (const float* end = sums + count; sums < end; sums = opaque(sums + kPanelOutputs))
      store(sums, Vector<float, kPanelOutputs>{});
  }

  void finish(const Epilogue& epilogue, const float* sums, size_t row, Range columns) const {
    epilogue.apply(product_.result, sums, row, columns.first, offset_of(row, columns), columns.size);
  }

  const BlockProduct& product_;
  Slicing slices_;
  Method method_;
  Tile row_tile_;
  size_t strip_rows_;
  size_t strips_;
  size_t list_bytes_;
  std::byte* lists_;
};

}  // namespace

uint64_t scratch_bytes(const BlockProduct& product) { return Multiplier(product, nullptr).scratch_bytes(); }

void multiply(const BlockProduct& product, void* scratch) { Multiplier(product, scratch).run(); }

}  // namespace ft::kernels
