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

// Keeps a = z h z^-1 * 2^exponent while h becomes triangular. z lies on top of h, so one operation serves the columns
// of both.
class Schur {
 public:
  FT_COMPACT Schur(const Problem& p, Workspace& workspace)
      : n_(p.a.rows),
        is_real_(!p.a.is_complex()),
        wants_vectors_(p.results[1].columns != 0),
        storage_(workspace.matrix(kComplexDoubles, 2 * n_, n_ + 1)),
        values_(workspace.array<Number>(n_)),
        mirrors_{{kComplexDoubles, 1, 2 * n_, workspace}, {{.width = sizeof(double)}, 1, 2 * n_, workspace}} {}

  FT_COMPACT Fault run(const Problem& p) {
    const View& values = p.results[0];
    const View& vectors = p.results[1];
    if (const Fault fault = triangularize(p.a, true)) return fault;
    for (size_t k = n_; k-- != 0;) {
      set(values, 0, k, shifted(values_[k], exponent_));
      if (!wants_vectors_) continue;
      const View x = scratch_.row_range(0, k + 1);
      clear(x);
      set(x, k, 0, real(1));
      find_vector(values_[k], x, vectors.from(0, k));
    }
    if (!wants_vectors_ || !is_skewed_) return nullptr;

    // Balancing helps the values, but can leave a vector far from right. A step of inverse iteration mends that.
    if (const Fault fault = triangularize(p.a, false)) return fault;
    const double tolerance = (p.a.width == sizeof(double) ? kPrecision : 0x1p-23) * static_cast<double>(4 * n_);
    const double most = tolerance * largest(h_).size;
    for (size_t k = n_; k-- != 0;) {
      const Number value = shifted(get(values, 0, k), -exponent_);
      if (!has_twin(value) && !(residual(value, vectors.from(0, k)) > most)) continue;
      fill(scratch_, real(1));
      find_vector(value, scratch_, vectors.from(0, k));
    }
    return nullptr;
  }

 private:
  FT_COMPACT void work_in(bool is_real) {
    View all = storage_;
    if (is_real) all.to_imaginary = 0;
    both_ = all.column_range(0, n_);
    h_ = both_.from(n_, 0);
    scratch_ = all.part(0, n_, n_, 1);
    spare_ = all.from(n_, n_);
  }

  FT_COMPACT Fault triangularize(const View& a, bool balances) {
    clear(storage_);
    work_in(is_real_);
    copy(h_, a);
    if (!(largest(h_).size < INFINITY)) return kNotFinite;
    fill(both_.diagonal(), real(1));
    begin_ = 0;
    end_ = n_;
    isolate();
    if (balances) balance();
    exponent_ = center(h_, largest(h_).size);
    for (size_t k = begin_ + 1; k + 1 < end_; ++k) annihilate(k, end_ - k, end_);
    if (!iterate()) return kNoConvergence;
    work_in(false);
    if (wants_vectors_) split_pairs();
    return nullptr;
  }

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
        is_skewed_ |= std::abs(so_far + lift - 1) > 1;
      }
    }
  }

  // Applies from both sides the reflector of the scratch vector's first `count` elements, to as many rows and columns
  // from `first` on. Those columns have zeros from row `bottom` on. Returns the vector's image.
  FT_COMPACT double reflect(size_t first, size_t count, size_t bottom) const {
    const Reflectors q{scratch_.row_range(0, count), spare_};
    const Mirror& mirror = mirrors_[h_.is_complex() ? 0 : 1];
    const double image = make_reflector(q.vectors, q.divisors, 0);
    const size_t top = wants_vectors_ ? 0 : n_ + begin_;
    mirror.apply_block(q, h_.part(first, first, count, (wants_vectors_ ? n_ : end_) - first), true);
    mirror.apply_block(q, both_.part(top, first, n_ + bottom - top, count).adjoint(), true);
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

  // Whether the next value, and so its vector, is the conjugate of this one.
  bool has_twin(Number value) const { return is_real_ && value[1] > 0; }

  // Solves (h - value) y = x in place, and writes z y to the first of the columns, with a length of one and its largest
  // element real and positive.
  FT_COMPACT void find_vector(Number value, const View& x, const View& columns) const {
    if (has_twin(value)) return copy(columns.column(0), columns.from(0, 1).adjoint().transposed());
    // Equal values are moved a little apart, so that a defective matrix has finite vectors.
    const double least_gap = kPrecision * size_of(value) + kNegligible;
    for (size_t row = x.rows; row-- != 0;) {
      const Number gap = values_[row] - value;
      const Number element = over(get(x, row, 0), size_of(gap) < least_gap ? real(least_gap) : gap);
      set(x, row, 0, element);
      if (size_of(element) > 2) shift(x, -exponent_of(size_of(element)));
      subtract_product(x.row_range(0, row), h_.column(row), x.from(row, 0));
    }
    const View& sum = spare_;
    clear(sum);
    add_product(sum, both_.column_range(0, x.rows), x);
    const size_t peak = largest(sum).row;
    divide(sum, get(sum, peak, 0));
    for (size_t row = 0; is_real_ && value[1] == 0 && row < n_; ++row) set(sum, row, 0, real(get(sum, row, 0)[0]));
    divide(sum, real(std::sqrt(inner_product(sum, sum)[0])));
    copy(columns.column(0), sum);
  }

  // For a z that is unitary.
  FT_COMPACT double residual(Number value, const View& vector) const {
    copy(spare_, vector);
    clear(scratch_);
    add_product(scratch_, both_.row_range(0, n_).adjoint(), spare_);
    for (size_t row = 0; row < n_; ++row) set(spare_, row, 0, times(value, get(scratch_, row, 0)));
    subtract_product(spare_, h_, scratch_);
    return largest(spare_).size;
  }

  size_t n_;
  bool is_real_;
  bool wants_vectors_;
  bool is_skewed_ = false;
  int exponent_ = 0;
  View storage_;
  Number* values_;
  Mirror mirrors_[2];  // Complex and real.
  // Parts of the storage. The last two are vectors.
  View both_;
  View h_;
  View scratch_;
  View spare_;
  // The rows and columns whose eigenvalues are not yet known.
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace

FT_COMPACT Fault eig(const Problem& p, Workspace& workspace) {
  Schur schur(p, workspace);
  return workspace.is_measuring() ? nullptr : schur.run(p);
}

}  // namespace ft::kernels::linalg
