#include "ops/products/matmul.h"

#include "op_table.h"

namespace ft::bindings {
namespace {

const Op kOps[] = {
    {"matmul", "x other out", matmul},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
