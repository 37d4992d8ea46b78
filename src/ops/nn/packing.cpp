#include "ops/nn/packing.h"

#include <algorithm>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"

namespace ft {
namespace {

Encoding exact_encoding(DType dtype) {
  const auto holds = [&](const EncodingInfo& each) { return !each.is_quantized && each.values == dtype; };
  return static_cast<Encoding>(std::ranges::find_if(kEncodings, holds) - kEncodings.begin());
}

static_assert(std::ranges::count(kEncodings, false, &EncodingInfo::is_quantized) ==
                  std::ranges::count(kDTypes, Kind::kFloat, &DTypeInfo::kind),
              "each float dtype needs an encoding that keeps it");

}  // namespace

Weight pack(const Tensor& weight, std::optional<Encoding> encoding) {
  require_floats(weight.dtype(), "the weight");
  if (weight.rank() < 2 || weight.rank() > 4) {
    fail(ErrorCode::kShape, "the weight must have shape [out, in], or that with one or two kernel sizes; got {}",
         weight.shape());
  }
  if (wants_gradient({&weight, 1})) {
    fail(ErrorCode::kGrad, "a packed weight is a snapshot and gets no gradient; pack weight.detach() to freeze it");
  }
  return backend_of(weight).pack(weight, encoding.value_or(exact_encoding(weight.dtype())));
}

Tensor unpack(const Weight& packed) {
  return run(primitives::Unpack{packed}, {}, Tensor::empty(packed.shape(), info(packed.encoding()).values));
}

}  // namespace ft
