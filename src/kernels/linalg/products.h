// Products of views, of any size. The result is apart from both factors, and all three have one dtype.
#pragma once

#include "kernels/linalg/numbers.h"
#include "kernels/linalg/view.h"

namespace ft::kernels::linalg {

// c += a * b and c -= a * b. The shape of c and the columns of a count, so b may be larger.
void add_product(const View& c, const View& a, const View& b);
void subtract_product(const View& c, const View& a, const View& b);

// The adjoint of one vector times another.
Number inner_product(const View& x, const View& y);

}  // namespace ft::kernels::linalg
