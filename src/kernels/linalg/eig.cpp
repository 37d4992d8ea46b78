// Eigenvalues of any square matrix, in doubles: balancing, Hessenberg's form, Francis's double shifts, and
// substitution. A real matrix stays real until its eigenvalues are known, so those are exactly real or exact
// conjugates.
#include <algorithm>

#include "kernels/linalg/elements.h"
#include "kernels/linalg/methods.h"
#include "kernels/linalg/products.h"
#include "kernels/linalg/reflectors.h"
#include "kernels/linalg/spectra.h"

namespace ft::kernels::linalg {
namespace {

constexpr double kPrecision = 0x1p-52;
constexpr double kNegligible = 0x1p-400;
constexpr View kComplexDoubles{.to_imaginary = 1, .width = sizeof(double)};

// The eigenvalues of a 2x2 block.
struct Pair {
  Number far;
  Number near;    // To the bottom right element.
  Number offset;  // Of `far` from that element. With the bottom left one, it makes far's eigenvector.
};

// Keeps a = z h z^-1 while h becomes triangular. z lies on top of h, so one operation serves the columns of both.
class Schur {
 public:
  FT_COMPACT Schur(const Problem& p, Workspace& workspace)
      : n_(p.a.rows),
        is_real_(!p.a.is_complex()),
        wants_vectors_(p.results[1].columns != 0),
        both_(workspace.matrix(kComplexDoubles, 2 * n_, n_)),
        h_(both_.from(n_, 0)),
        scratch_(workspace.matrix(kComplexDoubles, n_ + 1, 1)),
        values_(workspace.array<Number>(n_)),
        mirror_({.to_imaginary = p.a.to_imaginary, .width = sizeof(double)}, 1, 2 * n_, workspace),
        complex_mirror_(kComplexDoubles, 1, 2 * n_, workspace),
        end_(n_) {}

  FT_COMPACT Fault run(const Problem& p) {
    const size_t both_to_imaginary = both_.to_imaginary;
    const size_t scratch_to_imaginary = scratch_.to_imaginary;
    if (is_real_) both_.to_imaginary = h_.to_imaginary = scratch_.to_imaginary = 0;
    copy(h_, p.a);
    if (!(largest(h_).size < INFINITY)) return kNotFinite;
    fill(both_.diagonal(), real(1));
    isolate();
    balance();
    const int exponent = center(h_, largest(h_).size);
    for (size_t k = begin_ + 1; k + 1 < end_; ++k) annihilate(k, end_ - k, end_);
    if (!iterate()) return kNoConvergence;
    for (size_t k = 0; k < n_; ++k) set(p.results[0], 0, k, shifted(values_[k], exponent));
    if (!wants_vectors_) return nullptr;

    both_.to_imaginary = h_.to_imaginary = both_to_imaginary;
    scratch_.to_imaginary = scratch_to_imaginary;
    mirror_ = complex_mirror_;
    split_pairs();
    // Each vector takes the place of a column of z that those before it do not need.
    for (size_t k = n_; k-- != 0;) find_vector(k);
    copy(p.results[1], both_);
    return nullptr;
  }

 private:
  FT_COMPACT Number at(size_t row, size_t column) const { return get(h_, row, column); }
  FT_COMPACT double size_at(size_t row, size_t column) const { return size_of(at(row, column)); }

  // The largest element of a row or a column, among those that are not isolated.
  FT_COMPACT double largest_in(size_t index, bool is_row) const {
    return largest((is_row ? h_.transposed() : h_).part(begin_, index, end_ - begin_, 1)).size;
  }

  // Moves aside the rows and columns that have only their diagonal element, which is then an exact eigenvalue.
  FT_COMPACT void isolate() {
    for (const bool is_row : {true, false}) {
      for (size_t k = end_; k-- > begin_;) {
        const Number diagonal = at(k, k);
        set(h_, k, k, real(0));
        const bool is_alone = largest_in(k, is_row) == 0;
        set(h_, k, k, diagonal);
        if (!is_alone) continue;
        const size_t place = is_row ? --end_ : begin_++;
        swap_rows(h_, k, place);
        swap_columns(both_, k, place);
        k = end_;
      }
    }
  }

  // Brings each row and its column to about one size. Counting the diagonal stops it from harming the vectors.
  FT_COMPACT void balance() {
    constexpr int kMostPasses = 64;
    // Keeps z, and what lies beside the isolated values, in range.
    constexpr int kMostScaling = 500;
    bool has_changed = true;
    for (int pass = 0; has_changed && pass < kMostPasses; ++pass) {
      has_changed = false;
      for (size_t k = begin_; k < end_; ++k) {
        const View column = both_.column(k);
        const View row = h_.row_range(k, 1);
        const int so_far = exponent_of(largest(column.row_range(0, n_)).size);
        const int lift = std::clamp(so_far + (exponent_of(largest_in(k, true)) - exponent_of(largest_in(k, false))) / 2,
                                    -kMostScaling, kMostScaling) -
                         so_far;
        if (lift == 0 || exponent_of(largest(lift > 0 ? column : row).size) + std::abs(lift) > 2 * kMostScaling + 20)
          continue;
        const Number diagonal = at(k, k);
        shift(column, lift);
        shift(row, -lift);
        set(h_, k, k, diagonal);
        has_changed = true;
      }
    }
  }

  // Applies from both sides the reflector of the scratch vector's first `count` elements, to as many rows and columns
  // from `first` on. Those columns have zeros from row `bottom` on. Returns the vector's image.
  FT_COMPACT double reflect(size_t first, size_t count, size_t bottom) const {
    const Reflectors q{scratch_.row_range(0, count), scratch_.row_range(n_, 1)};
    const double image = make_reflector(q.vectors, q.divisors, 0);
    const size_t top = wants_vectors_ ? 0 : n_ + begin_;
    mirror_.apply_block(q, h_.part(first, first, count, (wants_vectors_ ? n_ : end_) - first), true);
    mirror_.apply_block(q, both_.part(top, first, n_ + bottom - top, count).adjoint(), true);
    return image;
  }

  // Reflects `count` elements of the column before `first`, from row `first` on, into one.
  FT_COMPACT void annihilate(size_t first, size_t count, size_t bottom) const {
    const View below = h_.part(first, first - 1, count, 1);
    copy(scratch_.row_range(0, count), below);
    clear(below);
    set(below, 0, 0, real(reflect(first, count, bottom)));
  }

  FT_COMPACT Pair pair_at(size_t k) const {
    const Number corner = at(k + 1, k + 1);
    const Number gap = (at(k, k) - corner) / 2;
    const Number coupling = times(at(k, k + 1), at(k + 1, k));
    const Number root = square_root(times(gap, gap) + coupling);
    const Number offset = simd::sum_lanes(gap * root) < 0 ? gap - root : gap + root;
    const Number far = corner + offset;
    if (size_of(offset) == 0) return {far, far, offset};
    return {far, is_real_ && far[1] != 0 ? conjugate(far) : corner - over(coupling, offset), offset};
  }

  // One step with two shifts, on the rows from `first` to the end.
  FT_COMPACT void sweep(size_t first, size_t attempt) const {
    Number shift = pair_at(end_ - 2).near;
    // Breaks the cycles that symmetric spectra can cause.
    if (attempt % 10 == 0)
      shift = at(end_ - 1, end_ - 1) + Number{0.8, 0.6} * (size_at(end_ - 1, end_ - 2) + size_at(end_ - 2, end_ - 3));
    const Number one = at(first, first) - shift;
    const Number other = is_real_ ? conjugate(shift) : shift;
    const Number below = at(first + 1, first);
    set(scratch_, 0, 0, times(one, at(first, first) - other) + times(below, at(first, first + 1)));
    set(scratch_, 1, 0, times(below, one + (at(first + 1, first + 1) - other)));
    set(scratch_, 2, 0, times(below, at(first + 2, first + 1)));
    reflect(first, 3, std::min(first + 4, end_));
    for (size_t k = first + 1; k + 1 < end_; ++k) annihilate(k, std::min<size_t>(3, end_ - k), std::min(k + 4, end_));
  }

  // Leaves blocks of one or two rows on the diagonal.
  FT_COMPACT bool iterate() {
    // After these, elements are judged by the whole matrix, and no longer by their neighbours.
    constexpr size_t kPatientAttempts = 30;
    const double rounding = kPrecision * largest(h_).size;
    end_ = n_;
    for (size_t attempt = 1; end_ != 0; ++attempt) {
      size_t first = end_ - 1;
      for (; first != 0; --first) {
        const double local = kPrecision / 2 * (size_at(first, first) + size_at(first - 1, first - 1)) + kNegligible;
        if (size_at(first, first - 1) > (attempt > kPatientAttempts ? rounding : local)) continue;
        set(h_, first, first - 1, real(0));
        break;
      }
      if (end_ - first > 2) {
        if (attempt > kPatientAttempts * (n_ + 10)) return false;
        sweep(first, attempt);
        continue;
      }
      values_[first] = at(first, first);
      if (end_ - first == 2) {
        const Pair pair = pair_at(first);
        values_[first] = pair.far;
        values_[first + 1] = pair.near;
      }
      end_ = first;
      attempt = 0;
    }
    return true;
  }

  // Makes h triangular, by reflecting an eigenvector of each block of two onto its first axis.
  FT_COMPACT void split_pairs() const {
    for (size_t k = 0; k + 1 < n_; ++k) {
      if (size_at(k + 1, k) == 0) continue;
      set(scratch_, 0, 0, pair_at(k).offset);
      set(scratch_, 1, 0, at(k + 1, k));
      reflect(k, 2, k + 2);
    }
  }

  // Gives the vector a length of one, and makes its largest element real and positive.
  FT_COMPACT void find_vector(size_t k) const {
    const Number value = values_[k];
    const View vector = both_.part(0, k, n_, 1);
    if (is_real_ && value[1] > 0) return copy(vector, both_.from(0, k + 1).adjoint().transposed());

    const View x = scratch_.row_range(0, k + 1);
    clear(x);
    set(x, k, 0, real(1));
    const double least_gap = kPrecision * size_of(value) + kNegligible;
    for (size_t row = k; row-- != 0;) {
      subtract_product(x.row_range(0, row + 1), h_.column(row + 1), x.from(row + 1, 0));
      const Number gap = value - values_[row];
      // A repeated value is moved a little, so that a defective matrix has finite vectors.
      const Number element = over(get(x, row, 0), size_of(gap) < least_gap ? real(-least_gap) : -gap);
      set(x, row, 0, element);
      if (size_of(element) > 2) shift(x, -exponent_of(size_of(element)));
    }
    const View sum = h_.column(k);
    clear(sum);
    add_product(sum, both_.column_range(0, k + 1), x);
    const size_t peak = largest(sum).row;
    divide(sum, get(sum, peak, 0));
    set(sum, peak, 0, real(1));
    for (size_t row = 0; is_real_ && value[1] == 0 && row < n_; ++row) set(sum, row, 0, real(get(sum, row, 0)[0]));
    divide(sum, real(std::sqrt(inner_product(sum, sum)[0])));
    copy(vector, sum);
  }

  size_t n_;
  bool is_real_;
  bool wants_vectors_;
  View both_;
  View h_;
  View scratch_;  // A vector, and after it a divisor.
  Number* values_;
  Mirror mirror_;
  Mirror complex_mirror_;
  // The rows and columns whose eigenvalues are not yet known.
  size_t begin_ = 0;
  size_t end_;
};

}  // namespace

FT_COMPACT Fault eig(const Problem& p, Workspace& workspace) {
  Schur schur(p, workspace);
  return workspace.is_measuring() ? nullptr : schur.run(p);
}

}  // namespace ft::kernels::linalg
