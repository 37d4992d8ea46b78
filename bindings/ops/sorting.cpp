#include "ops/sorting.h"

#include "op_table.h"
#include "ops/statistics.h"

namespace ft::bindings {
namespace {

const Op kOps[] = {
    {"sort", "x axis descending", sort},
    {"argsort", "x axis descending", argsort},
    {"topk", "x k axis largest", topk},
    {"searchsorted", "x values side", searchsorted},
    {"isin", "x candidates", isin},
    {"nonzero", "x", nonzero},
    {"unique", "x indices inverse counts", unique},
    {"median", "x axis keepdims out", median},
    {"quantile", "x q q axis keepdims method out", quantile},
    {"bincount", "x weights? minlength", bincount},
    {"histogram", "x bins range weights? density", histogram},
    {"histogramBetween", "x bins weights? density", histogram_between},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
