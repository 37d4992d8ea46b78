#include "ops/shaping.h"

#include "op_table.h"
#include "ops/joining.h"

namespace ft::bindings {
namespace {

const Op kOps[] = {
    {"concat", "tensors axis", concat},
    {"stack", "tensors axis", stack},
    {"meshgrid", "vectors indexing", meshgrid},
    {"tile", "x repeats", tile},
    {"repeat", "x counts axis", repeat},
    {"roll", "x shift axis", roll},
    {"pad", "x widths mode value", pad},
    {"tril", "x k", tril},
    {"triu", "x k", triu},
    {"diag", "x k", diag},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
