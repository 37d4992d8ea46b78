// Gaussian elimination with partial pivoting, by halves. Rows are dense, so that they are quick to swap.
#include "kernels/linalg/elements.h"
#include "kernels/linalg/methods.h"
#include "kernels/linalg/pivots.h"
#include "kernels/linalg/products.h"
#include "kernels/linalg/triangular.h"

namespace ft::kernels::linalg {
namespace {

constexpr size_t kPanelColumns = 16;

class Elimination {
 public:
  FT_COMPACT Elimination(const View& given, size_t side_count, Workspace& workspace)
      : a_(workspace.matrix(given, given.rows, given.rows).transposed()),
        sides_(take_sides(workspace, given, given.rows, side_count)),
        panel_(workspace.matrix(given, given.rows, given.rows < kPanelColumns ? given.rows : kPanelColumns)) {}

  // Leaves L and U in the matrix, and the sides in the order of their rows.
  FT_COMPACT void factor(const Problem& p) {
    for (const bool is_careful : {false, true}) {
      copy(a_, p.a);
      if (p.b.width != 0) {
        copy(sides_, p.b);
      } else {
        if (is_careful) clear(sides_);
        fill(sides_.diagonal(), real(1));
      }
      product_ = real(1);
      exponent_ = 0;
      if (is_careful) scale_rows();
      is_singular_ = has_extreme_pivot_ = false;
      factor_columns(0, a_.rows);
      if (!has_extreme_pivot_) return;
    }
  }

  FT_COMPACT Fault solve_into(const View& x, bool is_strict) const {
    if (is_singular_) return kSingular;
    if (is_strict && has_noise_for_pivot(a_)) return kNearlySingular;
    substitute(a_, Triangle::kUnitLower, sides_);
    substitute(a_, Triangle::kUpper, sides_);
    copy(x, sides_);
    return nullptr;
  }

  FT_COMPACT void write_determinant(const View& value, const View& logarithm) {
    for (size_t row = 0; row < a_.rows; ++row) {
      const Number pivot = get(a_, row, row);
      const int exponent = exponent_of(size_of(pivot)) + exponent_of(size_of(product_));
      product_ = a_.is_complex() ? times(product_, shifted(pivot, -exponent)) : product_[0] * shifted(pivot, -exponent);
      exponent_ += exponent;
    }
    const double size = modulus(a_.is_complex() ? product_ : real(product_[0]));
    if (logarithm.width != 0) set(logarithm, 0, 0, real(std::log(size) + exponent_ * 0.6931471805599453));
    set(value, 0, 0, size == 0 ? real(0) : logarithm.width != 0 ? product_ / size : shifted(product_, exponent_));
  }

 private:
  // The exponent past which a product of two numbers can leave the dtype's range.
  int half_range() const { return a_.width == sizeof(double) ? 500 : 60; }

  // Lifts tiny rows clear of underflow, and makes room for huge ones to grow. More would flush small elements to zero.
  FT_COMPACT void scale_rows() {
    constexpr int kRoomToGrow = 16;
    for (size_t row = 0; row < a_.rows; ++row) {
      const int exponent = exponent_of(largest(a_.row_range(row, 1)).size);
      const int lift = exponent < -half_range() ? -exponent : exponent > 2 * half_range() ? -kRoomToGrow : 0;
      shift(a_.row_range(row, 1), lift);
      shift(sides_.row_range(row, 1), lift);
      exponent_ -= lift;
    }
  }

  FT_COMPACT void factor_columns(size_t first, size_t count) {
    const View rest = a_.from(first, first);
    if (count <= kPanelColumns) return factor_panel(rest.column_range(0, count), first);
    const size_t half = first_half(count);
    factor_columns(first, half);
    const View upper = rest.part(0, half, half, count - half);
    substitute(rest, Triangle::kUnitLower, upper);
    const View lower = rest.part(half, 0, rest.rows - half, half);
    subtract_product(rest.part(half, half, lower.rows, upper.columns), lower, upper);
    factor_columns(first + half, count - half);
  }

  // In Crout's order, on a copy whose columns are dense.
  FT_COMPACT void factor_panel(const View& place, size_t first) {
    const View panel = panel_.part(0, 0, place.rows, place.columns);
    const double most = shifted(real(1), half_range())[0];
    copy(panel, place);
    for (size_t j = 0; j < panel.columns; ++j) {
      const size_t height = panel.rows - j;
      const View column = panel.part(j, j, height, 1);
      const View lower = panel.part(j, 0, height, j);
      subtract_product(column, lower, panel.from(0, j));
      const auto [size, below] = largest(column);
      is_singular_ |= size == 0;
      has_extreme_pivot_ |= !(size < most && size * most > 1);
      if (below != 0) {
        swap_rows(panel, j, j + below);
        swap_rows(a_, first + j, first + j + below);
        swap_rows(sides_, first + j, first + j + below);
        product_ = -product_;
      }
      if (size != 0) divide(column.from(1, 0), get(column, 0, 0));
      subtract_product(panel.part(j, j + 1, 1, panel.columns - j - 1), lower, panel.from(0, j + 1));
    }
    copy(place, panel);
  }

  View a_;
  View sides_;
  View panel_;
  // The determinant is product_ * 2^exponent_ times the pivots.
  Number product_{};
  int exponent_ = 0;
  bool is_singular_ = false;
  bool has_extreme_pivot_ = false;
};

}  // namespace

FT_COMPACT Fault solve(const Problem& p, Workspace& workspace) {
  Elimination elimination(p.a, p.results[0].columns, workspace);
  if (workspace.is_measuring()) return nullptr;
  elimination.factor(p);
  return elimination.solve_into(p.results[0], p.is_strict);
}

FT_COMPACT Fault determinant(const Problem& p, Workspace& workspace) {
  Elimination elimination(p.a, 0, workspace);
  if (workspace.is_measuring()) return nullptr;
  elimination.factor(p);
  elimination.write_determinant(p.results[0], p.results[1]);
  return nullptr;
}

}  // namespace ft::kernels::linalg
