#include "backends/cpu/drivers/fold.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/drivers/staging.h"
#include "backends/cpu/drivers/walk.h"
#include "base/checked.h"
#include "base/parallel.h"

namespace ft::cpu {
namespace {

using kernels::Fold;

// The operands of both walks: bytes in the input, or elements if it has no memory, and a count of results or of
// positions.
constexpr int kInput = 0;
constexpr int kNumber = 1;

// Inner loops shorter than these cost more in set-up than they do in work.
constexpr size_t kFewLines = 8;
constexpr size_t kShortLine = 24;
constexpr size_t kShortLoop = 64;

// Long lines are cut into parts until there are about this many tasks, whatever the number of threads.
constexpr size_t kWantedTasks = 8;

// How many elements a program computes at a time: the longest piece of a line.
constexpr size_t kWindow = 8 * Stage::kCapacity;

// Axes in the order of memory, each running forward.
struct Axes {
  Walk outer;
  Walk::Axis inner;
  Walk::Offsets start{};

  Axes(const Tensor& x, uint32_t chosen, ptrdiff_t unit) {
    Dims numbers = x.shape();
    int64_t count = 1;
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
      numbers[axis] = count;
      if ((chosen >> axis & 1) != 0) count *= x.dim(axis);
    }
    for (int axis = 0; axis < x.rank(); ++axis) {
      if ((chosen >> axis & 1) == 0) continue;
      Walk::Axis each{static_cast<size_t>(x.dim(axis)),
                      {static_cast<ptrdiff_t>(x.strides()[axis] * unit), static_cast<ptrdiff_t>(numbers[axis])}};
      if (each.steps[kInput] < 0) {
        for (const int operand : {kInput, kNumber}) {
          start[operand] += advance(each.size - 1, each.steps[operand]);
          each.steps[operand] = -each.steps[operand];
        }
      }
      outer.push(each);
    }
    outer.sort_by_operand(kInput);
    // The closest elements make the best inner loop, unless they are few or all the same one.
    int best = outer.rank() - 1;
    for (int axis = best - 1; axis >= 0; --axis) {
      const bool is_poor = outer[best].size < kShortLoop || outer[best].steps[kInput] == 0;
      if (is_poor && outer[axis].size >= std::min(outer[best].size + 1, kShortLoop)) best = axis;
    }
    inner = best < 0 ? Walk::Axis{1, {0, 1}} : outer.take(best);
  }

  ptrdiff_t step() const { return inner.steps[kInput]; }

  // Where element `index` of the inner axis is, at one place of the outer ones.
  Walk::Offsets at(size_t place, size_t index) const {
    Walk::Offsets offsets = outer.offsets(place);
    for (const int operand : {kInput, kNumber})
      offsets[operand] += start[operand] + advance(index, inner.steps[operand]);
    return offsets;
  }
};

// A task folds one part of a tile of lines, piece by piece. All sizes depend on the layout alone.
class Folding {
 public:
  Folding(Fold op, DType lanes, const Tensor& x, uint32_t axes, const Tensor& centres, const Program* source)
      : op_(op),
        kernel_(kernels::fold_kernel(op, lanes)),
        lanes_(lanes),
        x_(x),
        centres_(centres),
        source_(source),
        unit_(source != nullptr ? 1 : static_cast<ptrdiff_t>(width_of(x.dtype()))),
        kept_(x, ~axes, unit_),
        folded_(x, axes, unit_) {
    const size_t lines = kept_.inner.size;
    const size_t length = folded_.inner.size;
    const size_t line_work = std::max<size_t>(1, length * folded_.outer.count());
    const bool lines_are_closer = kept_.step() == unit_ || (folded_.step() != unit_ && kept_.step() < folded_.step());
    is_across_ = lines >= kFewLines ? length < kShortLine || lines_are_closer : length < lines;
    is_staged_ = lanes != x.dtype() || (is_across_ ? kept_.step() : folded_.step()) != unit_;

    tile_ = std::min(lines,
                     std::clamp(kWorkPerTask / line_work, is_across_ ? Stage::kCapacity : kFewLines, Stage::kCapacity));
    piece_ = is_across_ ? std::max<size_t>(kernels::kTermsAcross, Stage::kCapacity / tile_) : Stage::kCapacity;
    if (!is_staged_) piece_ *= 8;
    tiles_ = ceil_div<uint64_t>(lines, tile_);
    pieces_ = length == 0 ? 0 : ceil_div<uint64_t>(length, piece_) * folded_.outer.count();
    parts_ = std::max<size_t>(1, std::min({kWantedTasks / tile_count(), tile_ * line_work / kWorkPerTask, pieces_}));
    task_work_ = parts_ > 1 ? kWorkPerTask : tile_ * line_work;
  }

  // Whether the elements come in runs that are long enough for a program to compute by themselves.
  bool has_long_runs() const {
    const auto is_long = [](const Walk::Axis& inner, const Walk::Axis& outer) {
      return inner.steps[kInput] == 1 &&
             (inner.size >= kShortLoop || outer.steps[kInput] == static_cast<ptrdiff_t>(inner.size));
    };
    return is_long(folded_.inner, kept_.inner) || is_long(kept_.inner, folded_.inner);
  }

  size_t parts() const { return parts_; }
  DType total_dtype() const { return is_float(lanes_) ? DType::kFloat64 : lanes_; }

  // `results` holds those of each part in turn.
  void run(const Tensor& results) const {
    parallel_ranges(tile_count() * parts_, task_work_, [&](size_t first, size_t last) {
      if (source_ != nullptr) return run_computed(results, first, last);
      run_tasks(results, first, last, nullptr);
    });
  }

 private:
  struct Window {
    alignas(kAlignment) std::byte bytes[kWindow * sizeof(double)];
    Program::Scratch scratch;
  };

  size_t tile_count() const { return tiles_ * kept_.outer.count(); }

  [[gnu::noinline]] void run_computed(const Tensor& results, size_t first, size_t last) const {
    Window window;
    run_tasks(results, first, last, &window);
  }

  void run_tasks(const Tensor& results, size_t first, size_t last, Window* window) const {
    for (; first < last; ++first) run_task(results, first / parts_, first % parts_, window);
  }

  void run_task(const Tensor& results, size_t tile, size_t part, Window* window) const {
    const size_t first_line = tile % tiles_ * tile_;
    const size_t lines = std::min(tile_, kept_.inner.size - first_line);
    const Walk::Offsets origin = kept_.at(tile / tiles_, first_line);
    const auto entries = [&](const Tensor& tensor, size_t skipped) {
      const size_t width = width_of(tensor.dtype());
      return kernels::Plane{tensor.data() + (skipped + static_cast<size_t>(origin[kNumber])) * width, 0,
                            advance(width, kept_.inner.steps[kNumber])};
    };
    Stage totals;
    Stage centres;
    kernel_.start(totals.data(), lines);
    if (centres_) {
      centres.gather(lanes_, entries(centres_, 0), centres_.dtype(), 1, lines);
    } else if (op_ == Fold::kSumOfSquares) {
      std::memset(centres.data(), 0, lines * width_of(lanes_));
    }

    const size_t places = folded_.outer.count();
    const auto boundary = [&](uint64_t index) { return static_cast<size_t>(index * pieces_ / parts_); };
    for (size_t piece = boundary(part), end = boundary(part + 1); piece < end; ++piece) {
      const size_t first = piece / places * piece_;
      const Walk::Offsets offsets = folded_.at(piece % places, first);
      const ptrdiff_t offset = origin[kInput] + offsets[kInput];
      kernels::FoldBlock block{nullptr,
                               0,
                               lines,
                               std::min(piece_, folded_.inner.size - first),
                               totals.data(),
                               centres.data(),
                               static_cast<int32_t>(offsets[kNumber]),
                               static_cast<int32_t>(folded_.inner.steps[kNumber])};
      if (window != nullptr) {
        fold_computed(block, static_cast<size_t>(x_.offset() + offset), *window);
      } else {
        block.data = x_.data() + offset;
        fold_block(block, kept_.step(), folded_.step());
      }
    }
    totals.scatter(total_dtype(), entries(results, results.size() / parts_ * part), results.dtype(), 1, lines);
  }

  // The lines of a block from `first` on, without their data.
  kernels::FoldBlock lines_from(kernels::FoldBlock block, size_t first) const {
    block.lines -= first;
    block.totals = static_cast<uint64_t*>(block.totals) + first;
    block.centres = static_cast<const std::byte*>(block.centres) + first * width_of(lanes_);
    return block;
  }

  // A block that is too large is halved, at a place that changes no line's order of terms.
  // NOLINTNEXTLINE(misc-no-recursion)
  void fold_computed(kernels::FoldBlock block, size_t position, Window& window) const {
    if (block.lines * block.length > kWindow) {
      kernels::FoldBlock rest = block;
      ptrdiff_t skipped = 0;
      if (is_across_ && kept_.step() == 1 && block.length > kernels::kTermsAcross) {
        block.length = round_up(block.length / 2, kernels::kTermsAcross);
        rest.length -= block.length;
        rest.position += static_cast<int32_t>(block.length) * block.position_step;
        skipped = advance(block.length, folded_.step());
      } else {
        block.lines = is_across_ ? round_up(block.lines / 2, kernels::kFoldGroup) : block.lines / 2;
        rest = lines_from(rest, block.lines);
        skipped = advance(block.lines, kept_.step());
      }
      fold_computed(block, position, window);
      return fold_computed(rest, position + static_cast<size_t>(skipped), window);
    }
    const bool has_dense_lines = folded_.step() == 1 && (kept_.step() != 1 || !is_across_);
    const size_t run = has_dense_lines ? block.length : block.lines;
    const size_t runs = has_dense_lines ? block.lines : block.length;
    const auto run_step = static_cast<size_t>(has_dense_lines ? kept_.step() : folded_.step());
    const size_t width = width_of(x_.dtype());
    const size_t together = run_step == run ? runs : 1;
    for (size_t index = 0; index < runs; index += together)
      source_->fill(window.bytes + index * run * width, position + index * run_step, together * run, window.scratch);
    block.data = window.bytes;
    const auto near = static_cast<ptrdiff_t>(width);
    const ptrdiff_t far = advance(run, near);
    fold_block(block, has_dense_lines ? far : near, has_dense_lines ? near : far);
  }

  void fold_block(kernels::FoldBlock block, ptrdiff_t line_step, ptrdiff_t term_step) const {
    const auto loop = is_across_ ? kernel_.across : kernel_.along;
    block.step = is_across_ ? term_step : line_step;
    if (!is_staged_) return loop(block);
    Stage stage;
    size_t group = Stage::kCapacity / block.length;
    // A partial vector in the middle would touch the next group's totals.
    if (is_across_ && group < block.lines) group -= group % kernels::kFoldGroup;
    for (size_t done = 0; done < block.lines; done += group) {
      kernels::FoldBlock staged = lines_from(block, done);
      staged.lines = std::min(group, staged.lines);
      const size_t rows = is_across_ ? block.length : staged.lines;
      const size_t columns = is_across_ ? staged.lines : block.length;
      const kernels::Plane source{const_cast<std::byte*>(block.data) + advance(done, line_step), block.step,
                                  is_across_ ? line_step : term_step};
      stage.gather(lanes_, source, x_.dtype(), rows, columns);
      staged.data = stage.data();
      staged.step = static_cast<ptrdiff_t>(columns * width_of(lanes_));
      loop(staged);
    }
  }

  Fold op_;
  kernels::FoldKernel kernel_;
  DType lanes_;
  const Tensor& x_;
  const Tensor& centres_;
  const Program* source_;
  ptrdiff_t unit_;
  Axes kept_;
  Axes folded_;
  bool is_across_;
  bool is_staged_;
  size_t tile_;    // Lines in a tile.
  size_t tiles_;   // Tiles along the inner kept axis.
  size_t piece_;   // Elements of a line that a kernel gets at once.
  size_t pieces_;  // Pieces in a whole line.
  size_t parts_;
  size_t task_work_;
};

// The fold that joins the totals of a line's parts.
Fold joining_fold(Fold op) {
  switch (op) {
    case Fold::kProduct:
    case Fold::kMin:
    case Fold::kMax:
    case Fold::kMinOfNumbers:
    case Fold::kMaxOfNumbers: return op;
    case Fold::kFirstMatch: return Fold::kMin;
    case Fold::kSum:
    case Fold::kSumOfNumbers:
    case Fold::kCountNumbers:
    case Fold::kCountNonzero:
    case Fold::kSumOfSquares:
    case Fold::kSumOfExps: return Fold::kSum;
  }
}

}  // namespace

void fold(Fold op, DType lanes, const Tensor& result, const Tensor& x, uint32_t axes, const Tensor& centres,
          const Program* source) {
  if (result.size() == 0) return;
  const Folding folding(op, lanes, x, axes, centres, source);
  if (source != nullptr && !(folding.has_long_runs() && source->fills_fast()))
    return fold(op, lanes, result, source->computed().view(x.layout()), axes, centres);
  if (folding.parts() == 1) return folding.run(result);
  const Tensor parts = Tensor::empty({static_cast<int64_t>(folding.parts()), static_cast<int64_t>(result.size())},
                                     folding.total_dtype());
  folding.run(parts);
  fold(joining_fold(op), parts.dtype(), result, parts, 1);
}

}  // namespace ft::cpu
