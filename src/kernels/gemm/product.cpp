// A block of panels stays in the second-level cache while strips, each in the first, pass over it. Panels that come
// packed need no block, so a band of strips stays there instead, and they pass over that.
// Every element is summed in the same order however the result is divided between threads.
#include "kernels/gemm/product.h"

#include <algorithm>

#include "base/checked.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "kernels/common/lanes.h"
#include "kernels/gemm/gemm.h"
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

struct Range {
  size_t first;
  size_t last;

  size_t size() const { return last - first; }
};

template <class Visit>
void for_each_strip(Range rows, Visit visit) {
  for (size_t row = rows.first, count = 0; row < rows.last; row += count) {
    count = next_strip_rows(rows.last - row);
    visit(Range{row, row + count});
  }
}

// The index-th of `parts` nearly equal ranges, whose edges are multiples of `grain`.
Range share(size_t count, size_t grain, size_t index, size_t parts) {
  const uint64_t grains = ceil_div(count, grain);
  const auto edge = [&](size_t part) { return std::min(count, static_cast<size_t>(grains * part / parts) * grain); };
  return parts == 1 ? Range{0, count} : Range{edge(index), edge(index + 1)};
}

template <class T>
class BlockedProduct {
 public:
  explicit BlockedProduct(const Product& product)
      : product_(product),
        block_depth_(round_up(ceil_div(product.depth, ceil_div(product.depth, kMaxDepth)), kChunk)) {}

  void run_in_blocks(size_t threads) const {
    const Product& p = product_;
    // Tasks that differ in columns pack each strip again, and those that differ in rows each panel.
    size_t column_parts = ceil_div(p.columns, widest_block());
    if (threads > 1)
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
    size_t bands = ceil_div(p.rows, kBandBytes / sizeof(T) / block_depth_ / kRowGrain * kRowGrain);
    const bool shares_columns = bands < tasks && p.columns / kColumnGrain >= std::min(2 * tasks, p.rows / kRowGrain);
    if (!shares_columns) bands = std::max(bands, std::min(tasks, ceil_div(p.rows, kRowGrain)));
    parallel_for(bands, shares_columns ? 1 : threads,
                 [&](size_t band) { run_band(share(p.rows, kRowGrain, band, bands), shares_columns ? threads : 1); });
  }

  static void finish(const Product& p, Range rows, Range columns) {
    if (p.epilogue.is_empty()) return;
    T* c = static_cast<T*>(p.c);
    for (size_t row = rows.first; row < rows.last; ++row) {
      const size_t offset = row * static_cast<size_t>(p.c_stride) + columns.first;
      p.epilogue.apply(c, c + offset, row, columns.first, offset, columns.size());
    }
  }

 private:
  static constexpr size_t kMaxDepth = kBlockDepthBytes / sizeof(T);
  static constexpr size_t kWidth = 32 / sizeof(T);

  size_t widest_block() const {
    const bool reads_whole_rows = product_.b.panel_stride == 0 && product_.b.lines.stride == 1;
    if (product_.rows <= kFewRows && !reads_whole_rows) return kFewRowsColumns;
    return kBlockBytes / sizeof(T) / block_depth_ / kColumnGrain * kColumnGrain;
  }

  void run_block(Range rows, Range columns) const {
    alignas(kAlignment) T panels[kBlockBytes / sizeof(T)];
    alignas(kAlignment) T strip[kMaxStripRows * kMaxDepth];
    for (size_t k = 0; k < product_.depth; k += block_depth_) {
      const size_t depth = std::min(block_depth_, product_.depth - k);
      load_panels(panels, {columns.first, columns.size(), k, depth});
      for_each_strip(rows, [&](Range part) {
        load_strip(strip, {part.first, part.size(), k, depth});
        add_product(strip, panels, kWidth * depth, part, columns, {k, k + depth});
      });
    }
  }

  [[gnu::noinline]] void run_band(Range rows, size_t threads) const {
    alignas(kAlignment) T strips[kBandBytes / sizeof(T)];
    const auto strip_of = [&](Range part) { return strips + (part.first - rows.first) * block_depth_; };
    const Product& p = product_;
    const size_t passes =
        std::max(ceil_div(p.columns, kPassColumns),
                 threads == 1 ? 1 : std::min(2 * kTasksPerThread * threads, ceil_div(p.columns, kColumnGrain)));
    for (size_t k = 0; k < p.depth; k += block_depth_) {
      const size_t depth = std::min(block_depth_, p.depth - k);
      for_each_strip(rows, [&](Range part) { load_strip(strip_of(part), {part.first, part.size(), k, depth}); });
      parallel_for(passes, threads, [&](size_t pass) {
        const Range columns = share(p.columns, kColumnGrain, pass, passes);
        const T* panels = static_cast<const T*>(p.b.data) + columns.first / kWidth * p.b.panel_stride + k * kWidth;
        for_each_strip(rows, [&](Range part) {
          add_product(strip_of(part), panels, p.b.panel_stride, part, columns, {k, k + depth});
        });
      });
    }
  }

  // Adds one range of the depth to the result, and finishes it after the last.
  [[gnu::always_inline]] void add_product(const T* strip, const T* panels, size_t panel_stride, Range rows,
                                          Range columns, Range depth) const {
    const Product& p = product_;
    T* const c = static_cast<T*>(p.c) + static_cast<ptrdiff_t>(rows.first) * p.c_stride + columns.first;
    multiply_strip(StripProduct<T>{rows.size(), columns.size(), depth.size(), strip, panels, panel_stride, c,
                                   p.c_stride, p.accumulates || depth.first > 0});
    if (depth.last == p.depth) finish(p, rows, columns);
  }

  void load_strip(T* strip, const Block& block) const {
    const Factor& a = product_.a;
    if (a.dtype == product_.dtype) {
      pack_strip(strip, a, block);
      if (product_.negates) scale_row<T>(strip, strip, -1, block.lines * round_up(block.depth, kChunk));
      return;
    }
    uint16_t halves[kMaxStripRows * kMaxDepth];
    pack_strip(halves, a, block);
    cast(strip, product_.dtype, halves, a.dtype, block.lines * round_up(block.depth, kChunk));
  }

  void load_panels(T* panels, const Block& block) const {
    const Factor& b = product_.b;
    if (b.dtype == product_.dtype) return pack_panels(panels, b, block);
    uint16_t halves[kWidth * kMaxDepth];
    for (size_t done = 0; done < block.lines; done += kWidth) {
      const uint16_t* source = halves;
      if (b.panel_stride != 0) {
        source =
            static_cast<const uint16_t*>(b.data) + (block.line + done) / kWidth * b.panel_stride + block.k * kWidth;
      } else {
        pack_panels(halves, b, {block.line + done, std::min(kWidth, block.lines - done), block.k, block.depth});
      }
      cast(panels + done * block.depth, product_.dtype, source, b.dtype, kWidth * block.depth);
    }
  }

  const Product& product_;
  size_t block_depth_;
};

template <class T>
void multiply_as(const Product& product) {
  const Range all_rows{0, product.rows};
  const Range all_columns{0, product.columns};
  if (product.depth == 0) {
    for (size_t row = 0; row < product.rows && !product.accumulates; ++row) {
      std::fill_n(static_cast<T*>(product.c) + static_cast<ptrdiff_t>(row) * product.c_stride, product.columns, 0);
    }
    return BlockedProduct<T>::finish(product, all_rows, all_columns);
  }
  if (try_gemv(product)) return BlockedProduct<T>::finish(product, all_rows, all_columns);

  const BlockedProduct<T> blocked(product);
  const size_t threads = threads_for(product_work(product.rows, product.columns, product.depth));
  if (product.b.panel_stride != 0 && product.b.dtype == product.dtype) return blocked.run_in_bands(threads);
  blocked.run_in_blocks(threads);
}

template <class T>
void gemm_as(DType dtype, const Gemm<T>& g) {
  multiply({dtype,
            g.rows,
            g.columns,
            g.depth,
            {g.a.data, dtype, {g.a.row_stride}, {g.a.column_stride}},
            {g.b.data, dtype, {g.b.column_stride}, {g.b.row_stride}},
            g.c,
            g.c_row_stride,
            g.accumulates});
}

}  // namespace

void multiply(const Product& product) {
  if (product.rows == 0 || product.columns == 0) return;
  if (product.dtype == DType::kFloat64) return multiply_as<double>(product);
  multiply_as<float>(product);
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

void gemm(const Gemm<float>& product) { gemm_as(DType::kFloat32, product); }
void gemm(const Gemm<double>& product) { gemm_as(DType::kFloat64, product); }

}  // namespace ft::kernels
