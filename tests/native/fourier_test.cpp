#include "ops/math/fourier.h"

#include <gtest/gtest.h>

#include <complex>
#include <numbers>
#include <random>

#include "core/copy.h"

namespace ft {
namespace {

using Number = std::complex<double>;
using primitives::Fourier;

// Entry `at` of the whole complex sequence that a row of the operand stands for.
Number given_at(const double* row, int64_t at, const Fourier& transform) {
  if (!transform.is_real) return {row[2 * at], row[2 * at + 1]};
  if (!transform.is_inverse) return row[at];
  if (2 * at > transform.length) return std::conj(given_at(row, transform.length - at, transform));
  return {row[2 * at], 2 * at % transform.length == 0 ? 0 : row[2 * at + 1]};
}

Number naive_term(const double* row, int64_t frequency, const Fourier& transform) {
  const int64_t length = transform.length;
  Number sum = 0;
  for (int64_t at = 0; at < length; ++at) {
    const double turns = static_cast<double>(at * frequency % length) / static_cast<double>(length);
    sum += given_at(row, at, transform) * std::polar(1.0, (transform.is_inverse ? 2 : -2) * std::numbers::pi * turns);
  }
  return sum * transform.scale;
}

void expect_transform(int64_t rows, const Fourier& transform, int64_t samples) {
  const auto [length, is_real, is_inverse, scale] = transform;
  SCOPED_TRACE(::testing::Message() << rows << " rows of " << length << (is_real ? ", real" : "")
                                    << (is_inverse ? ", inverse" : ""));
  std::mt19937 random(1);
  const Dims spectrum{rows, is_real ? length / 2 + 1 : length, 2};
  const Tensor x = Tensor::empty(is_real && !is_inverse ? Dims{rows, length} : spectrum, DType::kFloat64);
  for (size_t at = 0; at < x.size(); ++at) x.data<double>()[at] = static_cast<double>(random() % 2048) / 1024 - 1;
  const Tensor wide = fourier(x, transform);
  const Tensor narrow = dense(fourier(dense(x, DType::kFloat32), transform), DType::kFloat64);
  const double size = scale * std::sqrt(static_cast<double>(length));
  const int64_t results = wide.dim(1);
  for (int64_t at = rows * results - 1; at >= 0; at -= 1 + rows * results / samples) {
    const Number expected = naive_term(x.data<double>() + at / results * x.strides()[0], at % results, transform);
    const auto error = [&](const Tensor& result) {
      return std::abs((result.rank() == 2 ? result.data<double>()[at] : result.data<Number>()[at]) - expected);
    };
    ASSERT_LT(error(wide), 1e-13 * size) << "at " << at;
    ASSERT_LT(error(narrow), 3e-7 * size) << "at " << at;
  }
}

void expect_each_kind(int64_t rows, int64_t length, int64_t samples) {
  for (const bool is_real : {false, true}) {
    expect_transform(rows, {length, is_real, false, 1}, samples);
    expect_transform(rows, {length, is_real, true, 0.25}, samples);
  }
}

TEST(Fourier, MatchesANaiveSumAtEveryShortLength) {
  for (int64_t length = 1; length <= 140; ++length) expect_each_kind(1 + length % 3, length, 20);
}

TEST(Fourier, MatchesANaiveSumWithTablesThatAreKeptAndWithLargerOnes) {
  for (const int64_t length : {400, 2048, 3599, 8209, 16382, 400, 17640}) expect_each_kind(2, length, 5);
}

// The matrix of the first is 513 x 525, so that no last block of columns is full. The second is a prime.
TEST(Fourier, MatchesANaiveSumWhereTheSignalIsSplit) {
  expect_transform(1, {269325, false, false, 1}, 2);
  expect_transform(1, {131101, false, true, 1}, 2);
}

}  // namespace
}  // namespace ft
