#include "ops/create/random.h"

#include "op_table.h"
#include "ops/shape/indexing.h"

namespace ft::bindings {
namespace {

Tensor shuffled(const RandomKey& key, const Tensor& x) {
  return take(x, {permutation(key, x.dim(normalize_axis(0, x.rank())))}, 0);
}

const Op kOps[] = {
    {"uniform", "key shape low high dtype", uniform},
    {"normal", "key shape mean std dtype", normal},
    {"randint", "key low high shape dtype", randint},
    {"permutation", "key count", permutation},
    {"shuffled", "key x", shuffled},
    {"categorical", "key logits samples", categorical},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
