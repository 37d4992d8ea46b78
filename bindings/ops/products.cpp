#include "ops/products/products.h"

#include "op_table.h"
#include "ops/common/promotion.h"
#include "ops/math/elementwise.h"
#include "ops/products/einsum.h"

namespace ft::bindings {
namespace {

// A scalar takes the tensor's dtype, as in any other product.
Tensor dot_operand(const Tensor& x, const Operand& other) {
  return other.is_scalar() ? mul(x, other) : dot(x, tensor_beside(other, &x));
}

const Op kOps[] = {
    {"dot", "x other", dot_operand},
    {"outer", "x other", outer},
    {"vecdot", "x other axis", vecdot},
    {"tensordot", "x other axes axes", tensordot},
    {"tensordotEnds", "x other axes", tensordot_ends},
    {"trace", "x offset axis1 axis2", trace},
    {"einsum", "subscripts operands", einsum},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
