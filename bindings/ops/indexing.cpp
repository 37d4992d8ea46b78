#include "ops/shape/indexing.h"

#include "op_table.h"

namespace ft::bindings {
namespace {

const Op kOps[] = {
    {"take", "x indices axis", take},
    {"takeAlongAxis", "x indices axis", take_along_axis},
    {"put", "x indices values axis", put},
    {"putAlongAxis", "x indices values axis", put_along_axis},
    {"indexAdd", "x indices values axis", index_add},
    {"scatterAdd", "x indices values axis", scatter_add},
    {"maskedSelect", "x mask", masked_select},
    {"maskedAssign", "x mask values", masked_assign},
    {"maskedFill", "x mask value", masked_fill},
    {"oneHot", "indices classes dtype", one_hot},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
