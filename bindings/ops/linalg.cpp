#include "op_table.h"
#include "ops/linalg/decompositions.h"

namespace ft::bindings {
namespace {

const Op kOps[] = {
    {"_solve", "a b strict", linalg::solve}, {"_solveTriangular", "a b upper", linalg::solve_triangular},
    {"_inv", "a strict", linalg::inv},       {"_det", "a", linalg::det},
    {"_slogdet", "a", linalg::slogdet},      {"_cholesky", "a", linalg::cholesky},
    {"_qr", "a columns", linalg::qr},        {"_eigh", "a vectors", linalg::eigh},
    {"_svd", "a vectors full", linalg::svd}, {"_eig", "a vectors", linalg::eig},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
