#include "kernels/nn/attention.h"

#include <algorithm>

#include "base/checked.h"
#include "kernels/common/lanes.h"
#include "kernels/gemm/thin.h"
#include "kernels/math/exp_nonpositive.h"

namespace ft::kernels {
namespace {

using namespace simd;

// A tile of scores takes 96 KiB, so that two of them and gemm's panels fit a thread's stack.
template <class T>
constexpr size_t kKeyTile = 1024 / sizeof(T);

// Rows of scores are padded to this many vectors, which their loops take at a time.
template <class T>
constexpr size_t kUnroll = sizeof(T) == 4 ? 2 : 1;
template <class T>
constexpr size_t kRowStep = kUnroll<T> * kLanes<Vector<T>>;

// exp for x <= 0. Negligible weights become zero, since subnormal products would slow gemm down.
FT_INLINE f32x4 softmax_weight(f32x4 x) { return x < constant<-64.0F>() ? f32x4{} : math::exp_nonpositive(x); }
FT_INLINE f64x2 softmax_weight(f64x2 x) { return math::exp(x); }

template <class T>
Matrix<const T> typed(const Matrix<const void>& matrix) {
  return {static_cast<const T*>(matrix.data), matrix.row_stride, matrix.column_stride};
}

template <class T>
Matrix<const T> dense_rows(const void* data, size_t columns) {
  return {static_cast<const T*>(data), static_cast<ptrdiff_t>(columns)};
}

// c += a * b, or c = a * b, for a dense c.
template <class T>
[[gnu::noinline]] void multiply(size_t rows, size_t columns, size_t depth, const Matrix<const T>& a,
                                const Matrix<const T>& b, T* c, size_t c_row_stride, bool accumulates) {
  constexpr DType kDtype = sizeof(T) == 8 ? DType::kFloat64 : DType::kFloat32;
  kernels::multiply({kDtype,
                     rows,
                     columns,
                     depth,
                     {a.data, kDtype, {a.row_stride}, {a.column_stride}},
                     {b.data, kDtype, {b.column_stride}, {b.row_stride}},
                     c,
                     static_cast<ptrdiff_t>(c_row_stride),
                     accumulates});
}

// The keys or the values from `first_key` on, as the right factor of a product.
Factor cache_from(const AttentionHead& head, const Matrix<const void>& cache, size_t first_key, bool sums_over_keys) {
  const Factor rows = Factor{cache.data, head.cache_dtype, {cache.row_stride}, {cache.column_stride}}.from(first_key);
  return sums_over_keys ? Factor{rows.data, rows.dtype, rows.depth, rows.lines} : rows;
}

template <class T>
Factor factor_of(const AttentionHead& head, const Matrix<const T>& matrix) {
  return {matrix.data, head.dtype, {matrix.row_stride}, {matrix.column_stride}};
}

void multiply_cache(const Product& product) {
  if (!try_thin(product)) kernels::multiply(product);
}

size_t keys_seen_by(const AttentionHead& head, size_t query) {
  const int64_t end = static_cast<int64_t>(query) + head.diagonal + 1;
  return static_cast<size_t>(std::clamp<int64_t>(end, 0, static_cast<int64_t>(head.keys)));
}

// The scores of some queries against some keys.
template <class T>
class Tile {
 public:
  using V = Vector<T>;

  Tile(const AttentionHead& head, size_t first_query)
      : head_(head),
        first_query_(first_query),
        rows_(std::min(kQueryTile, head.queries - first_query)),
        end_key_(keys_seen_by(head, first_query + rows_ - 1)) {}

  size_t first_key() const { return first_key_; }
  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  size_t stride() const { return round_up(columns_, kRowStep<T>); }
  T* row(size_t index) { return scores_ + index * stride(); }
  Matrix<const T> matrix() const { return dense_rows<T>(scores_, stride()); }

  // Moves on to the next keys, unless no query sees them, and computes their products.
  [[gnu::noinline]] bool advance() {
    first_key_ += columns_;
    if (first_key_ == end_key_) return false;
    columns_ = std::min(kKeyTile<T>, end_key_ - first_key_);
    multiply_cache({head_.dtype, rows_, columns_, head_.depth,
                    factor_of(head_, typed<T>(head_.q).from(first_query_, 0)),
                    cache_from(head_, head_.k, first_key_, false), scores_, static_cast<ptrdiff_t>(stride())});
    std::memset(bias_, 0, stride() * sizeof(T));
    return true;
  }

  // Scales and masks a row, and returns its maximum. Rows are taken in order.
  [[gnu::noinline]] T finish_scores(size_t index) {
    if (head_.mask.data != nullptr && (index == 0 || head_.mask.row_stride != 0)) stage_mask(first_query_ + index);
    T* scores = row(index);
    const size_t seen = std::clamp(keys_seen_by(head_, first_query_ + index), first_key_, first_key_ + columns_);
    const size_t count = seen - first_key_;
    const V scale = splat<V>(static_cast<T>(head_.scale));
    const V hidden = splat<V>(kMinusInfinity<T>);
    const auto biased = [&](size_t at) { return madd(load<V>(scores + at), scale, load<V>(bias_ + at)); };
    V maximum = hidden;
    size_t at = 0;
    for (; at + kRowStep<T> <= count; at += kRowStep<T>) {
      V step_maximum = hidden;
      FT_UNROLL for (size_t part = 0; part < kRowStep<T>; part += kLanes<V>) {
        const V score = biased(at + part);
        store(scores + at + part, score);
        step_maximum = greater(step_maximum, score);
      }
      maximum = greater(maximum, step_maximum);
    }
    static constexpr T kLaneNumbers[] = {0, 1, 2, 3};
    V left = static_cast<T>(count - at) - load<V>(kLaneNumbers);
    for (const size_t end = stride(); at < end; at += kLanes<V>, left -= static_cast<T>(kLanes<V>)) {
      const V score = left > 0 ? biased(at) : hidden;
      store(scores + at, score);
      maximum = greater(maximum, score);
    }
    return fold_lanes(maximum, greater<T>);
  }

  // Turns a row into exp(score - shift), and returns the sum.
  [[gnu::noinline]] T exponentiate(size_t index, T shift) {
    V sum{};
    for (T *scores = row(index), *end = scores + stride(); scores != end; scores += kRowStep<T>) {
      FT_UNROLL for (size_t part = 0; part < kRowStep<T>; part += kLanes<V>) {
        const V weight = softmax_weight(load<V>(scores + part) - shift);
        store(scores + part, weight);
        sum += weight;
      }
    }
    return sum_lanes(sum);
  }

 private:
  void stage_mask(size_t query) {
    const ptrdiff_t step = head_.mask.column_stride;
    if (head_.has_bool_mask) {
      static constexpr T kBiases[] = {0, kMinusInfinity<T>};
      const uint8_t* allowed = typed<uint8_t>(head_.mask).from(query, first_key_).data;
      T* bias = bias_;
      T* const end = bias + columns_;
      if constexpr (std::is_same_v<T, float>) {
        for (; step == 1 && end - bias >= 4; bias += 4, allowed += 4) {
          const u32x4 bytes = splat<u32x4>(load<uint32_t>(allowed)) & u32x4{0xFF, 0xFF00, 0xFF0000, 0xFF000000};
          store(bias, bytes == 0 ? constant<kMinusInfinity<float>>() : f32x4{});
        }
      }
      for (; bias != end; allowed += step) *bias++ = kBiases[*allowed == 0];
    } else {
      const T* added = typed<T>(head_.mask).from(query, first_key_).data;
      if (step == 1) return scale_row<T>(bias_, added, 1, columns_);
      for (T *bias = bias_, *end = bias + columns_; bias != end; added += step) *bias++ = *added;
    }
  }

  const AttentionHead& head_;
  size_t first_query_;
  size_t rows_;
  size_t end_key_;
  size_t first_key_ = 0;
  size_t columns_ = 0;
  alignas(V) T bias_[kKeyTile<T>];
  alignas(V) T scores_[kQueryTile * kKeyTile<T>];
};

template <class T>
[[gnu::noinline]] void attend_as(const AttentionHead& head, size_t first_query) {
  Tile<T> tile(head, first_query);
  const size_t width = head.value_depth;
  T* const out = static_cast<T*>(head.out) + first_query * width;
  T shifts[kQueryTile];
  T sums[kQueryTile];
  // Not minus infinity, which a hidden score could not be measured from.
  std::fill_n(shifts, tile.rows(), std::numeric_limits<T>::lowest());
  std::fill_n(sums, tile.rows(), 0);

  while (tile.advance()) {
    const bool is_first = tile.first_key() == 0;
    for (size_t row = 0; row < tile.rows(); ++row) {
      const T shift = greater(shifts[row], tile.finish_scores(row));
      if (!is_first && shift != shifts[row]) {
        const T decay = softmax_weight(splat<Vector<T>>(shifts[row] - shift))[0];
        scale_row(out + row * width, out + row * width, decay, width);
        sums[row] *= decay;
      }
      shifts[row] = shift;
    }
    for (size_t row = 0; row < tile.rows(); ++row) sums[row] += tile.exponentiate(row, shifts[row]);
    multiply_cache({head.dtype, tile.rows(), width, tile.columns(), factor_of(head, tile.matrix()),
                    cache_from(head, head.v, tile.first_key(), true), out, static_cast<ptrdiff_t>(width), !is_first});
  }

  for (size_t row = 0; row < tile.rows(); ++row) {
    const T factor = sums[row] == 0 ? 0 : 1 / sums[row];
    if (factor == 0) std::memset(out + row * width, 0, width * sizeof(T));
    scale_row(out + row * width, out + row * width, factor, width);
    if (head.softmax_terms == nullptr) continue;
    T* terms = static_cast<T*>(head.softmax_terms) + 2 * (first_query + row);
    terms[0] = shifts[row];
    terms[1] = factor;
  }
}

template <class T>
[[gnu::noinline]] void differentiate_queries(const AttentionHead& head, const AttentionGradients& gradients,
                                             size_t first_query) {
  using V = Vector<T>;
  Tile<T> tile(head, first_query);
  const size_t rows = tile.rows();
  const size_t depth = head.depth;
  const size_t width = head.value_depth;
  const Matrix<const T> of_out = dense_rows<T>(gradients.of_out, width).from(first_query, 0);
  const T* const out = static_cast<const T*>(head.out) + first_query * width;
  const T* const terms = static_cast<const T*>(head.softmax_terms) + 2 * first_query;
  const auto scale = static_cast<T>(head.scale);

  // What softmax's gradient takes from each of a row's: their mean under the weights.
  T means[kQueryTile];
  for (size_t row = 0; row < rows; ++row) {
    T sum = 0;
    for_lanes<T>(width, [&]<class Part>(Part, size_t at) {
      sum += sum_lanes(load<Part>(of_out.data + row * width + at) * load<Part>(out + row * width + at));
    });
    means[row] = sum;
  }

  alignas(V) T of_scores[kQueryTile * kKeyTile<T>];
  while (tile.advance()) {
    const size_t key = tile.first_key();
    const size_t columns = tile.columns();
    const size_t stride = tile.stride();
    multiply(rows, columns, width, of_out, typed<T>(head.v).from(key, 0).transposed(), of_scores, stride, false);
    for (size_t row = 0; row < rows; ++row) {
      tile.finish_scores(row);
      tile.exponentiate(row, terms[2 * row]);
      T* weights = tile.row(row);
      T* of_row = of_scores + row * stride;
      const T factor = terms[2 * row + 1];
      const T mean = means[row];
      for (size_t at = 0; at < columns; at += kLanes<V>) {
        const V weight = load<V>(weights + at) * factor;
        store(weights + at, weight);
        store(of_row + at, weight * (load<V>(of_row + at) - mean));
      }
      if (gradients.of_mask != nullptr)
        scale_row<T>(static_cast<T*>(gradients.of_mask) + (first_query + row) * head.keys + key, of_row, 1, columns);
      scale_row(of_row, of_row, scale, columns);
    }
    const Matrix<const T> of_products = dense_rows<T>(of_scores, stride);
    multiply(columns, width, rows, tile.matrix().transposed(), of_out, static_cast<T*>(gradients.of_v) + key * width,
             width, true);
    multiply(rows, depth, columns, of_products, typed<T>(head.k).from(key, 0),
             static_cast<T*>(gradients.of_q) + first_query * depth, depth, true);
    multiply(columns, depth, rows, of_products.transposed(), typed<T>(head.q).from(first_query, 0),
             static_cast<T*>(gradients.of_k) + key * depth, depth, true);
  }
}

}  // namespace

void attend(const AttentionHead& head, size_t first_query) {
  with_float_type(head.dtype, [&]<class T>(T) { attend_as<T>(head, first_query); });
}

void attend_backward(const AttentionHead& head, const AttentionGradients& gradients) {
  for (size_t query = 0; query < head.queries; query += kQueryTile)
    with_float_type(head.dtype, [&]<class T>(T) { differentiate_queries<T>(head, gradients, query); });
}

}  // namespace ft::kernels
