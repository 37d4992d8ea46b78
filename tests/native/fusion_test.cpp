// Fused chains under the sanitizers, at the edges of their blocks.
#include <gtest/gtest.h>

#include "ops/fusion/deferral.h"
#include "ops/math/elementwise.h"
#include "ops/math/reductions.h"
#include "ops/shape/copying.h"
#include "ops/shape/views.h"
#include "support.h"
#include "workers.h"

namespace ft::testing {
namespace {

void expect_same(FunctionRef<Tensor()> body) {
  fusion::begin(true);
  fusion::is_on = true;
  const Tensor fused = body();
  fusion::is_on = false;
  fusion::end();
  ASSERT_EQ(values_of(fused), values_of(body()));
}

TEST(Fusion, GivesThePlainValuesAtEveryEdge) {
  const Workers workers(2);
  for (const DType dtype : {DType::kFloat32, DType::kFloat64, DType::kFloat16, DType::kUint8}) {
    for (const int64_t columns : {1, 3, 47, 49, 505, 2017, 9001}) {
      const int64_t rows = 9000 / columns + 1;
      SCOPED_TRACE(::testing::Message() << rows << " x " << columns << " " << info(dtype).name);
      const Tensor a = small_integers({rows, columns}, 1, dtype);
      const Tensor b = transpose(small_integers({columns, rows}, 2, dtype));
      const Tensor column = small_integers({rows, 1}, 3, dtype);
      const auto chain = [&] { return sub(mul(add(a, column), 2.0), unary(ElementOp::kSign, mul(b, a))); };
      expect_same(chain);
      expect_same([&] { return clone(flip(transpose(chain()), {})); });
      for (const int64_t axis : {0, 1}) {
        expect_same([&] { return sum(chain(), Dims{axis}); });
        expect_same([&] { return reduce(Reduction::kArgmax, chain(), Dims{axis}); });
      }
    }
  }
}

TEST(Fusion, WritesOverAnInputThatNothingElseHolds) {
  const size_t before = bytes_in_use();
  expect_same([] { return add(mul(small_integers({10007}, 1), 3.0), 1.0); });
  EXPECT_EQ(bytes_in_use(), before);
}

std::vector<int64_t> places_of(const Layout& layout) {
  std::vector<int64_t> places;
  for (int64_t position = 0; position < layout.shape.product(); ++position) {
    int64_t place = layout.offset;
    int64_t rest = position;
    for (int axis = layout.rank() - 1; axis >= 0; rest /= layout.shape[axis--])
      place += rest % layout.shape[axis] * layout.strides[axis];
    places.push_back(place);
  }
  return places;
}

TEST(Fusion, SeesALayoutThroughAnyViewOrRefuses) {
  std::mt19937 engine(1);
  const auto between = [&](int low, int high) { return low + static_cast<int64_t>(engine() % (high - low + 1)); };
  int seen_count = 0;
  for (int round = 0; round < 20000; ++round) {
    const Layout source{{3, between(1, 4), 4}, {between(-1, 4) * 4, between(0, 2) * 2, between(-1, 1)}, 50};
    const Layout view{{between(1, 3), between(1, 4)}, {between(-17, 17), between(-5, 5)}, between(0, 47)};
    if (view.extent().lowest < 0 || view.extent().highest >= source.shape.product()) continue;
    const std::optional<Layout> seen = source.seen_through(view);
    if (!seen) continue;
    ++seen_count;
    const std::vector<int64_t> places = places_of(source);
    std::vector<int64_t> expected = places_of(view);
    for (int64_t& place : expected) place = places[static_cast<size_t>(place)];
    ASSERT_EQ(places_of(*seen), expected);
  }
  EXPECT_GT(seen_count, 1000);
}

}  // namespace
}  // namespace ft::testing
