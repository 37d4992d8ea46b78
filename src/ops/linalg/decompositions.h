// What flattensor/linalg is composed of. Each takes matrices of shape [..., rows, columns], of one float32, float64 or
// complex dtype and one batch shape, and records no gradient. primitives/linalg.h lists the results.
#pragma once

#include <vector>

#include "core/tensor.h"

namespace ft::linalg {

// With `is_strict`, they refuse a matrix that only rounding keeps from being singular.
Tensor solve(const Tensor& a, const Tensor& b, bool is_strict);
Tensor inv(const Tensor& a, bool is_strict);

Tensor solve_triangular(const Tensor& a, const Tensor& b, bool is_upper);
Tensor det(const Tensor& a);
std::vector<Tensor> slogdet(const Tensor& a);
Tensor cholesky(const Tensor& a);
// Q has `columns` columns: as many as R needs, or as `a` has rows. With none, only R is computed.
std::vector<Tensor> qr(const Tensor& a, int64_t columns);
std::vector<Tensor> eigh(const Tensor& a, bool wants_vectors);
std::vector<Tensor> svd(const Tensor& a, bool wants_vectors, bool is_full);
std::vector<Tensor> eig(const Tensor& a, bool wants_vectors);

}  // namespace ft::linalg
