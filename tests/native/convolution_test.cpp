#include "ops/nn/convolution.h"

#include <gtest/gtest.h>

#include <numeric>

#include "ops/common/run.h"
#include "ops/shape/copying.h"
#include "support.h"
#include "workers.h"

namespace ft::testing {
namespace {

struct Case {
  Dims input;
  Dims weight;
  int64_t stride;
  int64_t padding;
  int64_t dilation;
  int64_t groups;
};

std::vector<double> naive_convolution(const Case& each, const Tensor& x, const Tensor& weight, const Dims& shape) {
  const std::vector<double> inputs = values_of(x);
  const std::vector<double> weights = values_of(weight);
  const int64_t taps = each.weight[2] * each.weight[3];
  const int64_t depth = each.weight[1] * taps;
  std::vector<double> sums(shape.product());
  for (int64_t index = 0; index < std::ssize(sums); ++index) {
    const int64_t plane = index / (shape[2] * shape[3]);
    const int64_t output = plane % shape[1];
    const int64_t first_channel = plane / shape[1] * each.input[1] + output / (shape[1] / each.groups) * each.weight[1];
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t row =
          index / shape[3] % shape[2] * each.stride + k % taps / each.weight[3] * each.dilation - each.padding;
      const int64_t column = index % shape[3] * each.stride + k % each.weight[3] * each.dilation - each.padding;
      if (row < 0 || row >= each.input[2] || column < 0 || column >= each.input[3]) continue;
      sums[index] += inputs[((first_channel + k / taps) * each.input[2] + row) * each.input[3] + column] *
                     weights[output * depth + k];
    }
  }
  return sums;
}

void expect_near(const Tensor& actual, const std::vector<double>& expected) {
  const std::vector<double> values = values_of(actual);
  ASSERT_EQ(values.size(), expected.size());
  // The terms are whole numbers, so a wrong or missing one is off by at least 1.
  for (size_t index = 0; index < values.size(); ++index) ASSERT_NEAR(values[index], expected[index], 0.25) << index;
}

double dot(const Tensor& a, const Tensor& b) {
  const std::vector<double> left = values_of(a);
  return std::inner_product(left.begin(), left.end(), values_of(b).begin(), 0.0);
}

class Convolutions : public ::testing::TestWithParam<Case> {};

TEST_P(Convolutions, MatchANaiveLoopAndTheirOwnTransposes) {
  const Workers workers(2);
  const Case& each = GetParam();
  const Tensor x = small_integers(each.input, 1);
  const Tensor weight = small_integers(each.weight, 2);
  // These fix the quantisers' scales at 1, so that int8 is exact too.
  for (int64_t image = 0; image < x.dim(0); ++image) {
    assign_at(x, {image, 0, 0, 0}, -100.0);
    assign_at(x, {image, 0, 0, 1}, 155.0);
  }
  for (int64_t output = 0; output < weight.dim(0); ++output) assign_at(weight, {output, 0, 0, 0}, 127.0);

  const ConvolutionOptions options{{each.stride}, Dims{each.padding}, {each.dilation}, each.groups};
  const Tensor result = convolution(2, x, weight, options, {});
  const std::vector<double> expected = naive_convolution(each, x, weight, result.shape());
  EXPECT_EQ(values_of(result), expected);
  for (const auto encoding : {std::optional<Encoding>(), std::optional(Encoding::kInt8)})
    expect_near(convolution(2, x, pack(weight, encoding), options, {}), expected);

  // A convolution is linear in each operand, so all three ways of summing its terms agree.
  const auto window = [&](int axis) {
    return Window{static_cast<size_t>(x.dim(axis)),      static_cast<size_t>(result.dim(axis)),
                  static_cast<size_t>(weight.dim(axis)), static_cast<size_t>(each.stride),
                  static_cast<size_t>(each.dilation),    each.padding};
  };
  const primitives::Convolution geometry{window(2), window(3), each.groups};
  const Tensor seed = small_integers(result.shape(), 3);
  EXPECT_EQ(dot(run(primitives::ConvolveTransposed{geometry}, {seed, weight}, Tensor::empty(x.shape(), x.dtype())), x),
            dot(result, seed));
  EXPECT_EQ(dot(run(primitives::Correlate{geometry}, {x, seed}, Tensor::empty(weight.shape(), x.dtype())), weight),
            dot(result, seed));
}

INSTANTIATE_TEST_SUITE_P(
    EveryMethod, Convolutions,
    ::testing::Values(Case{{2, 17, 13, 9}, {19, 17, 3, 3}, 1, 1, 1, 1}, Case{{1, 65, 7, 7}, {33, 65, 3, 3}, 1, 1, 1, 1},
                      Case{{1, 12, 41, 39}, {12, 12, 3, 3}, 1, 0, 1, 1},
                      Case{{1, 16, 6, 6}, {16, 16, 3, 3}, 1, 2, 1, 1}, Case{{2, 3, 19, 17}, {7, 3, 7, 7}, 2, 3, 1, 1},
                      Case{{3, 5, 11, 10}, {130, 5, 1, 1}, 1, 0, 1, 1}, Case{{2, 6, 11, 10}, {10, 3, 2, 3}, 3, 2, 2, 2},
                      Case{{2, 5, 9, 13}, {5, 1, 3, 3}, 1, 1, 1, 5}, Case{{1, 4, 10, 7}, {8, 1, 5, 5}, 2, 2, 1, 4},
                      Case{{1, 2, 3, 3}, {1, 2, 2, 2}, 5, 0, 1, 1}));

}  // namespace
}  // namespace ft::testing
