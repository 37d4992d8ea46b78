// A block of panels stays in the second-level cache while strips, each in the first, pass over it. Panels that come
// packed need no block, so a band of strips stays there instead, and they pass over that.
// Every element is summed in the same order however the result is divided between threads.
#include "kernels/gemm/product.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "kernels/common/lanes.h"
#include "kernels/gemm/gemv.h"
#include "kernels/gemm/tile.h"
#include "kernels/map/cast.h"

namespace ft::kernels {
namespace {

// A strip this deep, and the panel that is passing, fit a 32 KiB first-level cache.
constexpr size_t kBlockDepthBytes = 2048;
// Leaves room for strips and results in a 512 KiB second-level cache.
constexpr size_t kBlockBytes = 384 << 10;
// Leaves room there for the panels that are passing.
constexpr size_t kBandBytes = 320 << 10;
constexpr size_t kPassColumns = 64;
// With fewer, a task would wait on memory for its panels.
constexpr size_t kLeastPassRows = 24;
// Cores seldom run at one speed, so each gets several tasks, and the faster takes more.
constexpr size_t kTasksPerThread = 4;
// A narrower block would not repay packing the strips again.
constexpr size_t kLeastBlockColumns = 96;
// With few rows, each panel is used so briefly that it pays to keep the block in the first level.
constexpr size_t kFewRows = 2 * kMaxStripRows;
constexpr size_t kFewRowsColumns = 32;
// Tasks get whole tiles of every size.
constexpr size_t kColumnGrain = 16;
constexpr size_t kRowGrain = 12;
// Multiply-adds that take as long as one unit of kWorkPerTask.
constexpr size_t kProductsPerWork = 4;
// For each element of a strip, which another core has often just written.
constexpr size_t kPackingWork = 6;

struct Range {
  size_t first;
  size_t last;

  size_t size() const { return last - first; }
};

// Visits the strips of `rows` that start within `offsets` of its first row.
template <class Visit>
void for_each_strip(Range rows, Range offsets, Visit visit) {
  for (size_t offset = 0, count = 0; offset < offsets.last; offset += count) {
    count = next_strip_rows(rows.size() - offset);
    if (offset >= offsets.first) visit(Range{rows.first + offset, rows.first + offset + count});
  }
}

[[gnu::noinline]] size_t edge(size_t count, size_t grain, size_t index, size_t parts) {
  return std::min(count, static_cast<size_t>(uint64_t{ceil_div(count, grain)} * index / parts) * grain);
}

// The index-th of `parts` nearly equal ranges, whose edges are multiples of `grain`.
Range share(size_t count, size_t grain, size_t index, size_t parts) {
  return parts == 1 ? Range{0, count} : Range{edge(count, grain, index, parts), edge(count, grain, index + 1, parts)};
}

[[gnu::noinline]] void finish(const Product& p, Range rows, Range columns) {
  if (p.epilogue.is_empty()) return;
  for (size_t row = rows.first; row < rows.last; ++row) {
    const size_t offset = row * static_cast<size_t>(p.c_stride) + columns.first;
    // Rows can be so short that the call by way of the dtype would show.
    if (float* c = static_cast<float*>(p.c); p.dtype == DType::kFloat32) {
      p.epilogue.apply(c, c + offset, row, columns.first, offset, columns.size());
    } else {
      p.epilogue.apply(p.dtype, p.c, static_cast<double*>(p.c) + offset, row, columns.first, offset, columns.size());
    }
  }
}

// It counts in bytes, so that one copy of the code serves both dtypes.
class BlockedProduct {
 public:
  explicit BlockedProduct(const Product& product)
      : product_(product),
        width_(width_of(product.dtype)),
        panel_width_(panel_width(product.dtype)),
        block_depth_(round_up(ceil_div(product.depth, ceil_div(product.depth, kBlockDepthBytes / width_)), kChunk)) {}

  void run_in_blocks(size_t threads) const {
    const Product& p = product_;
    // Planning would take longer than a tiny product.
    if (threads == 1 && p.columns <= kFewRowsColumns) return run_block({0, p.rows}, {0, p.columns});
    // Tasks that differ in columns pack each strip again, and those that differ in rows each panel.
    size_t column_parts = ceil_div(p.columns, widest_block());
    if (threads != 1)
      column_parts = std::max(column_parts, std::min(kTasksPerThread * threads, p.columns / kLeastBlockColumns));
    size_t row_parts = 1;
    if (column_parts % threads != 0) {
      if (p.columns >= threads * kColumnGrain && (p.columns > p.rows || column_parts > threads)) {
        column_parts = std::min(round_up(column_parts, threads), ceil_div(p.columns, kColumnGrain));
      } else {
        row_parts = std::min(threads, ceil_div(p.rows, kRowGrain));
      }
    }
    parallel_for(row_parts * column_parts, threads, [&](size_t task) {
      run_block(share(p.rows, kRowGrain, task / column_parts, row_parts),
                share(p.columns, kColumnGrain, task % column_parts, column_parts));
    });
  }

  // For a right factor that is in panels already. Threads take a band each, or else share the columns of each in turn.
  void run_in_bands(size_t threads) const {
    const Product& p = product_;
    const size_t tasks = threads == 1 ? 1 : kTasksPerThread * threads;
    size_t bands = ceil_div(p.rows, kBandBytes / (width_ * block_depth_) / kRowGrain * kRowGrain);
    const bool shares_columns = bands < tasks && p.columns / kColumnGrain >= std::min(2 * tasks, p.rows / kRowGrain);
    if (!shares_columns) bands = std::max(bands, std::min(tasks, ceil_div(p.rows, kRowGrain)));
    parallel_for(bands, shares_columns ? 1 : threads,
                 [&](size_t band) { run_band(share(p.rows, kRowGrain, band, bands), shares_columns ? threads : 1); });
  }

 private:
  // Only float32 products have 16-bit factors.
  static constexpr size_t kMaxHalvesDepth = kBlockDepthBytes / sizeof(float);
  static constexpr size_t kHalvesWidth = panel_width(DType::kFloat32);

  // In a right factor that is in panels, in elements.
  size_t panel_offset(size_t column, size_t k) const {
    return column / panel_width_ * product_.b.panel_stride + k * panel_width_;
  }

  size_t widest_block() const {
    const bool reads_whole_rows = product_.b.panel_stride == 0 && product_.b.lines.stride == 1;
    if (product_.rows <= kFewRows && !reads_whole_rows) return kFewRowsColumns;
    return kBlockBytes / (width_ * block_depth_) / kColumnGrain * kColumnGrain;
  }

  [[gnu::noinline]] void run_block(Range rows, Range columns) const {
    alignas(kAlignment) std::byte panels[kBlockBytes];
    alignas(kAlignment) std::byte strip[kMaxStripRows * kBlockDepthBytes];
    for (size_t k = 0; k < product_.depth; k += block_depth_) {
      const size_t depth = std::min(block_depth_, product_.depth - k);
      load_panels(panels, {columns.first, columns.size(), k, depth});
      for_each_strip(rows, {0, rows.size()}, [&](Range part) {
        load_strip(strip, {part.first, part.size(), k, depth});
        add_product(strip, panels, panel_width_ * depth, part, columns, {k, k + depth});
      });
    }
  }

  [[gnu::noinline]] void run_band(Range rows, size_t threads) const {
    alignas(kAlignment) std::byte strips[kBandBytes];
    const auto strip_of = [&](Range part) { return strips + (part.first - rows.first) * block_depth_ * width_; };
    const Product& p = product_;
    // Threads end together only if their tasks are small. A narrower pass is slower, so the rows are divided first.
    const size_t row_parts = threads == 1 ? 1 : std::clamp<size_t>(rows.size() / kLeastPassRows, 1, kTasksPerThread);
    const size_t passes = std::max(
        ceil_div(p.columns, kPassColumns),
        threads == 1 ? 1 : std::min(2 * kTasksPerThread * threads / row_parts, ceil_div(p.columns, kColumnGrain)));
    for (size_t k = 0; k < p.depth; k += block_depth_) {
      const size_t depth = std::min(block_depth_, p.depth - k);
      parallel_ranges(rows.size(), kPackingWork * depth, [&](size_t first, size_t last) {
        for_each_strip(rows, {first, last},
                       [&](Range part) { load_strip(strip_of(part), {part.first, part.size(), k, depth}); });
      });
      parallel_for(passes * row_parts, threads, [&](size_t task) {
        const Range columns = share(p.columns, kColumnGrain, task / row_parts, passes);
        const std::byte* panels = static_cast<const std::byte*>(p.b.data) + panel_offset(columns.first, k) * width_;
        for_each_strip(rows, share(rows.size(), kMaxStripRows, task % row_parts, row_parts), [&](Range part) {
          add_product(strip_of(part), panels, p.b.panel_stride, part, columns, {k, k + depth});
        });
      });
    }
  }

  // Adds one range of the depth to the result, and finishes it after the last.
  [[gnu::noinline]] void add_product(const void* strip, const void* panels, size_t panel_stride, Range rows,
                                     Range columns, Range depth) const {
    const Product& p = product_;
    with_float_type(p.dtype, [&]<class T>(T) {
      T* const c = static_cast<T*>(p.c) + static_cast<ptrdiff_t>(rows.first) * p.c_stride + columns.first;
      multiply_strip(StripProduct<T>{rows.size(), columns.size(), depth.size(), static_cast<const T*>(strip),
                                     static_cast<const T*>(panels), panel_stride, c, p.c_stride,
                                     p.accumulates || depth.first > 0});
    });
    if (depth.last == p.depth) finish(p, rows, columns);
  }

  void load_strip(void* strip, const Block& block) const {
    const Factor& a = product_.a;
    const size_t count = block.lines * round_up(block.depth, kChunk);
    if (a.dtype == product_.dtype) {
      pack_strip(strip, a, block);
      if (!product_.negates) return;
      return with_float_type(
          a.dtype, [&]<class T>(T) { scale_row<T>(static_cast<T*>(strip), static_cast<T*>(strip), -1, count); });
    }
    uint16_t halves[kMaxStripRows * kMaxHalvesDepth];
    pack_strip(halves, a, block);
    cast(strip, product_.dtype, halves, a.dtype, count);
  }

  void load_panels(std::byte* panels, const Block& block) const {
    const Factor& b = product_.b;
    if (b.dtype == product_.dtype) return pack_panels(panels, b, block);
    uint16_t halves[kHalvesWidth * kMaxHalvesDepth];
    for (size_t done = 0; done < block.lines; done += kHalvesWidth) {
      const uint16_t* source = halves;
      if (b.panel_stride != 0) {
        source = static_cast<const uint16_t*>(b.data) + panel_offset(block.line + done, block.k);
      } else {
        pack_panels(halves, b, {block.line + done, std::min(kHalvesWidth, block.lines - done), block.k, block.depth});
      }
      cast(panels + done * block.depth * sizeof(float), product_.dtype, source, b.dtype, kHalvesWidth * block.depth);
    }
  }

  const Product& product_;
  size_t width_;
  size_t panel_width_;
  size_t block_depth_;
};

}  // namespace

void multiply(const Product& product) {
  if (product.rows == 0 || product.columns == 0) return;
  if (product.depth == 0 && !product.accumulates) {
    const size_t width = width_of(product.dtype);
    for (size_t row = 0; row < product.rows; ++row) {
      std::memset(static_cast<std::byte*>(product.c) + static_cast<ptrdiff_t>(row * width) * product.c_stride, 0,
                  product.columns * width);
    }
  }
  if (product.depth == 0 || try_gemv(product)) return finish(product, {0, product.rows}, {0, product.columns});

  const BlockedProduct blocked(product);
  const size_t threads = threads_for(product_work(product.rows, product.columns, product.depth));
  if (product.b.panel_stride != 0 && product.b.dtype == product.dtype) return blocked.run_in_bands(threads);
  blocked.run_in_blocks(threads);
}

size_t product_work(size_t rows, size_t columns, size_t depth) {
  // However few the rows, all of b has to be read.
  const double products =
      static_cast<double>(std::max(rows, kProductsPerWork)) * static_cast<double>(columns) * static_cast<double>(depth);
  return static_cast<size_t>(std::min(products / kProductsPerWork, 0x1p30));
}

void for_each_product(size_t count, size_t work, FunctionRef<void(size_t)> run) {
  const auto run_range = [&](size_t first, size_t last) {
    for (size_t index = first; index < last; ++index) run(index);
  };
  const size_t threads = free_threads();
  if (count % threads != 0 && count < 4 * threads && work >= threads * kWorkPerTask) return run_range(0, count);
  parallel_ranges(count, work, run_range);
}

}  // namespace ft::kernels
