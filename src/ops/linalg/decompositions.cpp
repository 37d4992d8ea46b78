#include "ops/linalg/decompositions.h"

#include <algorithm>

#include "base/error.h"
#include "primitives/backend.h"

namespace ft::linalg {
namespace {

using primitives::Decomposition;

// For an axis that a result does not have.
constexpr int64_t kNone = -1;

class Call {
 public:
  Call(Decomposition method, const Tensor& a) : method_(method), operands_{a} {
    const DType real = real_dtype(a.dtype());
    if (real != DType::kFloat32 && real != DType::kFloat64) fail(ErrorCode::kDtype, "cannot take {}", a.dtype());
    const bool takes_any_shape = method == Decomposition::kQr || method == Decomposition::kSvd;
    if (a.rank() < 2 || !(takes_any_shape || a.dim(-1) == a.dim(-2))) refuse(a);
  }

  void set_sides(const Tensor& b) {
    const Tensor& a = operands_[0];
    if (b.dtype() != a.dtype() || b.rank() != a.rank() || b.shape().with(b.rank() - 1, a.dim(-1)) != a.shape())
      refuse(b);
    operands_[1] = b;
  }

  void add_result(bool is_wanted, DType dtype, int64_t rows, int64_t columns) {
    const Tensor& a = operands_[0];
    Dims shape = a.shape().sub(0, a.rank() - 2);
    if (rows != kNone) shape.push_back(rows);
    if (columns != kNone) shape.push_back(columns);
    if (is_wanted) last_ = operands_[end_] = Tensor::empty(shape, dtype);
    ++end_;
  }

  [[noreturn]] static void refuse(const Tensor& x) {
    fail(ErrorCode::kShape, "cannot take {} of shape {}", x.dtype(), x.shape());
  }

  const Tensor& run(bool is_strict = false) const {
    backend_of(last_).run(primitives::Decompose{method_, is_strict}, operands_, last_);
    return last_;
  }

  std::vector<Tensor> run_for_all() const {
    run();
    std::vector<Tensor> results(end_ - 2);
    std::copy_n(&operands_[2], results.size(), results.begin());
    return results;
  }

 private:
  Decomposition method_;
  primitives::Decompose::Operands operands_;
  Tensor last_;
  size_t end_ = 2;
};

// For a method whose result is like `b`, or without that like `a`.
Tensor one_matrix(Decomposition method, const Tensor& a, const Tensor& b, bool is_strict = false) {
  Call call(method, a);
  if (b) call.set_sides(b);
  call.add_result(true, a.dtype(), a.dim(-1), (b ? b : a).dim(-1));
  return call.run(is_strict);
}

std::vector<Tensor> spectrum(Decomposition method, const Tensor& a, bool wants_vectors) {
  Call call(method, a);
  const bool is_real = method == Decomposition::kEigh;
  const DType dtype = is_real ? a.dtype() : complex_dtype(a.dtype());
  call.add_result(true, is_real ? real_dtype(dtype) : dtype, kNone, a.dim(-1));
  call.add_result(wants_vectors, dtype, a.dim(-1), a.dim(-1));
  return call.run_for_all();
}

}  // namespace

Tensor solve(const Tensor& a, const Tensor& b, bool is_strict) {
  return one_matrix(Decomposition::kSolve, a, b, is_strict);
}

Tensor solve_triangular(const Tensor& a, const Tensor& b, bool is_upper) {
  return one_matrix(is_upper ? Decomposition::kSolveUpper : Decomposition::kSolveLower, a, b);
}

Tensor inv(const Tensor& a, bool is_strict) { return solve(a, {}, is_strict); }
Tensor cholesky(const Tensor& a) { return one_matrix(Decomposition::kCholesky, a, {}); }

Tensor det(const Tensor& a) {
  Call call(Decomposition::kDeterminant, a);
  call.add_result(true, a.dtype(), kNone, kNone);
  return call.run();
}

std::vector<Tensor> slogdet(const Tensor& a) {
  Call call(Decomposition::kDeterminant, a);
  call.add_result(true, a.dtype(), kNone, kNone);
  call.add_result(true, real_dtype(a.dtype()), kNone, kNone);
  return call.run_for_all();
}

std::vector<Tensor> qr(const Tensor& a, int64_t columns) {
  Call call(Decomposition::kQr, a);
  const int64_t least = std::min(a.dim(-2), a.dim(-1));
  if (columns != 0 && columns != least && columns != a.dim(-2)) Call::refuse(a);
  call.add_result(columns != 0 || least == 0, a.dtype(), a.dim(-2), columns);
  call.add_result(true, a.dtype(), std::max(least, columns), a.dim(-1));
  return call.run_for_all();
}

std::vector<Tensor> eigh(const Tensor& a, bool wants_vectors) {
  return spectrum(Decomposition::kEigh, a, wants_vectors);
}
std::vector<Tensor> eig(const Tensor& a, bool wants_vectors) { return spectrum(Decomposition::kEig, a, wants_vectors); }

std::vector<Tensor> svd(const Tensor& a, bool wants_vectors, bool is_full) {
  Call call(Decomposition::kSvd, a);
  const int64_t rows = a.dim(-2);
  const int64_t columns = a.dim(-1);
  const int64_t least = std::min(rows, columns);
  call.add_result(wants_vectors, a.dtype(), rows, is_full ? rows : least);
  call.add_result(true, real_dtype(a.dtype()), kNone, least);
  call.add_result(wants_vectors, a.dtype(), is_full ? columns : least, columns);
  return call.run_for_all();
}

}  // namespace ft::linalg
