#include "ops/math/fourier.h"

#include <gtest/gtest.h>

#include <complex>
#include <numbers>
#include <random>

#include "core/copy.h"

namespace ft {
namespace {

using Number = std::complex<double>;

Number naive_term(const Number* row, int64_t length, int64_t frequency, bool is_inverse) {
  Number sum = 0;
  for (int64_t at = 0; at < length; ++at) {
    const double turns = static_cast<double>(at * frequency % length) / static_cast<double>(length);
    sum += row[at] * std::polar(1.0, (is_inverse ? 2 : -2) * std::numbers::pi * turns);
  }
  return sum;
}

void expect_transform(int64_t rows, int64_t length, bool is_inverse) {
  SCOPED_TRACE(::testing::Message() << rows << " rows of " << length << (is_inverse ? ", inverse" : ""));
  std::mt19937 random(1);
  const Tensor x = Tensor::empty({rows, length, 2}, DType::kFloat64);
  for (size_t at = 0; at < x.size(); ++at) x.data<double>()[at] = static_cast<double>(random() % 2048) / 1024 - 1;
  const Tensor wide = fourier(x, is_inverse);
  const Tensor narrow = dense(fourier(dense(x, DType::kFloat32), is_inverse), DType::kFloat64);
  const double size = std::sqrt(static_cast<double>(length));
  for (int64_t at = 0; at < rows * length; at += 1 + rows * length / 100) {
    const Number expected = naive_term(x.data<Number>() + at / length * length, length, at % length, is_inverse);
    ASSERT_LT(std::abs(wide.data<Number>()[at] - expected), 1e-13 * size) << "at " << at;
    ASSERT_LT(std::abs(narrow.data<Number>()[at] - expected), 2e-6 * size) << "at " << at;
  }
}

TEST(Fourier, MatchesANaiveSumAtEveryShortLength) {
  for (int64_t length = 1; length <= 140; ++length) expect_transform(1 + length % 7, length, length % 3 == 0);
}

TEST(Fourier, MatchesANaiveSumForEachMethodAndGroupOfRows) {
  for (const int64_t length : {20, 67, 400, 2048, 3599, 8209}) {
    for (const int64_t rows : {1, 19}) expect_transform(rows, length, rows == 1);
  }
}

}  // namespace
}  // namespace ft
