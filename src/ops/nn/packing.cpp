#include "ops/nn/packing.h"

#include <algorithm>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/nn/volumes.h"
#include "ops/shape/views.h"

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
  if (weight.rank() < 2 || weight.rank() > 5 || (weight.rank() == 5 && weight.dim(2) == 0)) {
    fail(ErrorCode::kShape, "the weight must have shape [out, in], or that with one to three kernel sizes; got {}",
         weight.shape());
  }
  if (wants_gradient({&weight, 1})) {
    fail(ErrorCode::kGrad, "a packed weight is a snapshot and gets no gradient; pack weight.detach() to freeze it");
  }
  if (weight.rank() == 5) {
    Weight packed = pack(merge_depth_taps(weight), encoding);
    packed.set_depth_taps(weight.dim(2));
    return packed;
  }
  return backend_of(weight).pack(weight, encoding.value_or(exact_encoding(weight.dtype())));
}

Tensor unpack(const Weight& packed) {
  return run(primitives::Unpack{packed}, {}, Tensor::empty(packed.shape(), info(packed.encoding()).values));
}

Dims LayerWeight::shape() const {
  Dims sizes = packed ? packed.shape() : plain.shape();
  if (const int64_t taps = packed ? packed.body().depth_taps : 0; taps != 0) {
    sizes[1] /= taps;
    sizes.insert(2, taps);
  }
  return sizes;
}

Tensor LayerWeight::values() const { return packed ? reshape(unpack(packed), shape()) : plain; }

}  // namespace ft
