#include "ops/products/einsum.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/math/elementwise.h"
#include "ops/math/reductions.h"
#include "ops/products/contraction_order.h"
#include "ops/products/matmul.h"
#include "ops/shape/copying.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

// As in NumPy. A FactorSet holds no more.
constexpr size_t kMaxOperands = 64;

// Up to this length, a batch of dot products spends longer starting each matmul than in it.
constexpr int64_t kShortDot = 256;

// A letter's label is its character code. The axes under "..." take the labels below kMaxRank, the last the highest.
constexpr int kLabelCount = 128;

// Unlike `substr`, this cannot throw.
std::string_view before(std::string_view text, size_t end) {
  text.remove_suffix(text.size() - std::min(end, text.size()));
  return text;
}

// How often a label occurs in a list.
int occurrences(const Dims& labels, int64_t label) { return static_cast<int>(std::ranges::count(labels, label)); }
int position(const Dims& labels, int64_t label) {
  return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
}

// A tensor with a distinct label for each axis.
struct Term {
  Tensor tensor;
  Dims labels;

  // With the axes in the order of these labels, which include all of its own.
  Tensor arranged(const Dims& order) const {
    Dims axes;
    for (const int64_t label : order) {
      if (occurrences(labels, label) != 0) axes.push_back(position(labels, label));
    }
    return transpose(tensor, axes);
  }
};

// The labels of one operand or of the output. "..." stands for as many axes as `dotted`, given the number of letters.
Dims parse_labels(std::string_view text, FunctionRef<int(int)> dotted) {
  Dims labels;
  int dots_at = -1;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char lower = static_cast<char>(text[0] | 0x20);
    if (lower >= 'a' && lower <= 'z') {
      labels.push_back(text[0]);
    } else if (dots_at < 0 && text.starts_with("...")) {
      dots_at = labels.size();
      text.remove_prefix(2);
    } else if (text[0] != ' ') {
      fail(ErrorCode::kArgument, "each term takes letters and at most one '...', as in '...ij,...jk->...ik'");
    }
  }
  const int count = dots_at < 0 ? 0 : dotted(labels.size());
  for (int axis = 1; axis <= count; ++axis) labels.insert(dots_at, kMaxRank - axis);
  return labels;
}

class Contraction {
 public:
  Contraction(std::string_view spec, std::span<const Tensor> operands, DType dtype) : dtype_(dtype) {
    const size_t arrow = spec.find("->");
    std::string_view inputs = before(spec, arrow);
    const auto count = static_cast<size_t>(std::ranges::count(inputs, ',')) + 1;
    if (count != operands.size()) {
      fail(ErrorCode::kArgument, "the subscripts name {} operands, got {}", count, operands.size());
    }
    std::ranges::fill(sizes_, 1);
    terms_ = std::vector<Term>(count);
    for (size_t index = 0; index < count; ++index) {
      const std::string_view text = before(inputs, inputs.find(','));
      read_operand(index, text, operands[index]);
      inputs.remove_prefix(std::min(text.size() + 1, inputs.size()));
    }
    if (arrow == std::string_view::npos) {
      infer_output();
    } else {
      spec.remove_prefix(arrow + 2);
      read_output(spec);
    }
  }

  Tensor run() {
    for (Term& term : terms_) sum_unshared(term);
    while (terms_.size() > 1) contract_cheapest_pair();
    return reshape(terms_[0].arranged(output_), shape_of(output_));
  }

 private:
  void read_operand(size_t index, std::string_view text, const Tensor& operand) {
    const Dims labels = parse_labels(text, [&](int letters) {
      dotted_ = std::max(dotted_, operand.rank() - letters);
      return operand.rank() - letters;
    });
    if (labels.size() != operand.rank()) {
      fail(ErrorCode::kShape, "operand {} has shape {}, but {} subscripts", index, operand.shape(), labels.size());
    }
    Term& term = terms_[index];
    for (int axis = 0; axis < labels.size(); ++axis) {
      const int64_t label = labels[axis];
      const int64_t size = operand.dim(axis);
      const int first = position(labels, label);
      const int64_t known = first < axis ? operand.dim(first) : size == 1 || sizes_[label] == 1 ? size : sizes_[label];
      if (size != known) {
        fail(ErrorCode::kShape, "axis {} of operand {} has size {}, but its subscript stands for size {} before it",
             axis, index, size, known);
      }
      ++mentions_[label];
      // Leaving out the axes of size one is all that broadcasting takes.
      if (size == 1 || first < axis) continue;
      sizes_[label] = size;
      ++holders_[label];
      term.labels.push_back(label);
    }
    // The axes of a repeated label merge into their diagonal.
    term.tensor = view_of(operand, [&](Layout& layout) {
      Dims strides = Dims::filled(term.labels.size(), 0);
      for (int axis = 0; axis < labels.size(); ++axis) {
        if (operand.dim(axis) != 1) strides[position(term.labels, labels[axis])] += layout.strides[axis];
      }
      layout = {shape_of(term.labels), strides, layout.offset};
    });
    term.tensor = as_dtype(term.tensor, dtype_);
  }

  // The axes under "...", and then the letters that occur once, in order.
  void infer_output() {
    for (int label = kMaxRank - dotted_; label < kLabelCount; ++label) {
      if (label < kMaxRank || mentions_[label] == 1) add_output(label);
    }
  }

  void read_output(std::string_view text) {
    for (const int64_t label : parse_labels(text, [&](int) { return dotted_; })) {
      const auto letter = static_cast<char>(label);
      if (mentions_[label] == 0 || occurrences(output_, label) != 0) {
        fail(ErrorCode::kArgument, "output subscript {} must occur in an operand, and only once in the output",
             std::string_view(&letter, 1));
      }
      add_output(label);
    }
    if (dotted_ > 0 && occurrences(output_, kMaxRank - 1) == 0) {
      fail(ErrorCode::kArgument, "the output needs a '...' for the axes that the operands have under theirs");
    }
  }

  void add_output(int64_t label) {
    output_.push_back(label);
    ++holders_[label];
  }

  Dims shape_of(const Dims& labels) const {
    Dims shape;
    for (const int64_t label : labels) shape.push_back(sizes_[label]);
    return shape;
  }

  void sum_unshared(Term& term) const {
    Dims axes;
    for (int axis = term.labels.size() - 1; axis >= 0; --axis) {
      if (holders_[term.labels[axis]] != 1) continue;
      axes.push_back(axis);
      term.labels.erase(axis);
    }
    if (!axes.empty()) term.tensor = as_dtype(sum(term.tensor, axes), dtype_);
  }

  FactorSet cheapest_pair() const {
    Subscript subscripts[kLabelCount];
    size_t count = 0;
    for (int label = 0; label < kLabelCount; ++label) {
      if (sizes_[label] == 1) continue;
      Subscript& subscript = subscripts[count++];
      subscript = {0, static_cast<double>(sizes_[label]), occurrences(output_, label) != 0};
      for (size_t index = 0; index < terms_.size(); ++index) {
        subscript.holders |= static_cast<FactorSet>(occurrences(terms_[index].labels, label)) << index;
      }
    }
    return next_pair({subscripts, count}, static_cast<int>(terms_.size()));
  }

  void contract_cheapest_pair() {
    const FactorSet pair = terms_.size() == 2 ? 0b11 : cheapest_pair();
    Term& first = terms_[static_cast<size_t>(std::countr_zero(pair))];
    Term& second = terms_[static_cast<size_t>(std::bit_width(pair) - 1)];
    first = contract(first, second);
    second = terms_.back();
    terms_.pop_back();
  }

  // As the product of [batch..., rows, summed] and [batch..., summed, columns].
  Term contract(const Term& a, const Term& b) {
    Dims batch;
    Dims rows;
    Dims summed;
    Dims columns;
    for (const int64_t label : a.labels) {
      (occurrences(b.labels, label) == 0 ? rows : --holders_[label] == 1 ? summed : batch).push_back(label);
    }
    for (const int64_t label : b.labels) {
      if (occurrences(a.labels, label) == 0) columns.push_back(label);
    }
    const auto joined = [&](const Dims& middle, const Dims& last) {
      Dims labels = batch;
      labels.append(middle);
      labels.append(last);
      return labels;
    };
    const auto matrices = [&](const Term& term, const Dims& down, const Dims& across) {
      Dims shape = shape_of(batch);
      shape.append({shape_of(down).product(), shape_of(across).product()});
      return reshape(term.arranged(joined(down, across)), shape);
    };
    const Dims labels = joined(rows, columns);
    const Tensor left = matrices(a, rows, summed);
    const Tensor right = matrices(b, summed, columns);
    // A matmul would gather the elements of a dot product that lie apart. Those are multiplied in the order of memory.
    const int64_t step = std::max(left.strides().back(), right.strides()[batch.size()]);
    Tensor product;
    if (summed.empty()) {
      product = mul(left, right);
    } else if (rows.empty() && columns.empty() && (left.dim(-1) <= kShortDot || step > 1)) {
      const Dims axis{!batch.empty() && step > left.strides()[batch.size() - 1] ? 0 : -1};
      product = as_dtype(sum(mul(move_axes(left, {-1}, axis), move_axes(right, {-2}, axis)), axis), dtype_);
    } else {
      product = matmul(left, right);
    }
    return {reshape(product, shape_of(labels)), labels};
  }

  DType dtype_;
  std::vector<Term> terms_;
  Dims output_;
  int dotted_ = 0;  // The most axes that an operand has under "...".
  int64_t sizes_[kLabelCount];
  int mentions_[kLabelCount] = {};  // In the operands' subscripts.
  int holders_[kLabelCount] = {};   // Among the terms that are left, and the output.
};

}  // namespace

Tensor einsum(std::string_view spec, std::span<const Tensor> operands) {
  if (operands.empty()) fail(ErrorCode::kArgument, "needs at least one operand");
  if (operands.size() > kMaxOperands) {
    fail(ErrorCode::kLimit, "takes at most {} operands, got {}", kMaxOperands, operands.size());
  }
  const DType dtype = promote(operands);
  require_numbers(dtype);
  // 16-bit floats are rounded once, at the end.
  const Tensor result = Contraction(spec, operands, is_half(dtype) ? DType::kFloat32 : dtype).run();
  const bool is_new = &result.storage() != &operands[0].storage();
  return is_new && result.is_contiguous() ? as_dtype(result, dtype) : astype(result, dtype);
}

}  // namespace ft
