#include "kernels/linalg/reflectors.h"

#include <algorithm>

#include "kernels/linalg/elements.h"
#include "kernels/linalg/methods.h"
#include "kernels/linalg/products.h"
#include "kernels/linalg/triangular.h"

namespace ft::kernels::linalg {
namespace {

// Larger blocks make better products, but their triangles add to the arithmetic.
FT_COMPACT size_t block_size(size_t reflectors) {
  return reflectors <= 8 ? 1 : reflectors <= 96 ? 8 : reflectors <= 384 ? 24 : 48;
}

}  // namespace

FT_COMPACT double make_reflector(const View& x, const View& divisors, size_t index) {
  const View tail = x.from(1, 0);
  Number head = get(x, 0, 0);
  double squares = inner_product(tail, tail)[0];
  int exponent = 0;
  // Inside these limits, no square that matters has left the range of float32.
  if (!(squares > 0x1p-80 && squares + size_of(head) < 0x1p100)) {
    if (head[1] == 0 && largest(tail).size == 0) {
      set(x, 0, 0, real(0));
      set(divisors, index, 0, real(1));
      return head[0];
    }
    exponent = normalize(x, 0);
    head = get(x, 0, 0);
    squares = inner_product(tail, tail)[0];
  }
  const Number image = real(-std::copysign(std::sqrt(simd::sum_lanes(head * head) + squares), head[0]));
  divide(tail, head - image);
  set(x, 0, 0, real(1));
  set(divisors, index, 0, over(image, image - head));
  return shifted(image, exponent)[0];
}

FT_COMPACT Reflectors Reflectors::range(size_t first, size_t count) const {
  return {vectors.part(first, first, vectors.rows - first, count), divisors.row_range(first, count)};
}

FT_COMPACT Mirror::Mirror(const View& like, size_t reflectors, size_t columns, Workspace& workspace)
    : overlaps_(workspace.matrix(like, block_size(reflectors), block_size(reflectors))),
      weights_(workspace.matrix(like, columns, overlaps_.rows).transposed()) {}

// A block is I - V T^-1 V*, where T is the upper triangle of V* V with the divisors on its diagonal.
FT_COMPACT void Mirror::apply_block(const Reflectors& q, const View& c, bool takes_adjoint) const {
  if (c.columns == 0) return;
  const size_t count = q.vectors.columns;
  const View adjoint = q.vectors.adjoint();
  View triangle = q.divisors;
  if (count > 1) {
    triangle = overlaps_.part(0, 0, count, count);
    clear(triangle);
    add_product(triangle, adjoint, q.vectors);
    copy(triangle.diagonal(), q.divisors);
  }
  const View weights = weights_.part(0, 0, count, c.columns);
  clear(weights);
  add_product(weights, adjoint, c);
  substitute(takes_adjoint ? triangle.adjoint() : triangle, takes_adjoint ? Triangle::kLower : Triangle::kUpper,
             weights);
  subtract_product(c, q.vectors, weights);
}

FT_COMPACT void Mirror::apply(const Reflectors& q, const View& c, bool is_identity) const {
  for (size_t end = q.vectors.columns, first = 0; end != 0; end = first) {
    first = (end - 1) / overlaps_.rows * overlaps_.rows;
    apply_block(q.range(first, end - first), c.from(first, is_identity ? first : 0), false);
  }
}

FT_COMPACT void Mirror::form(const Reflectors& q, const View& c) const {
  fill(c.diagonal(), real(1));
  apply(q, c, true);
}

FT_COMPACT Reflectors Mirror::factor(const View& a, const View& divisors, const View& r) const {
  const size_t count = std::min(a.rows, a.columns);
  const Reflectors q{a.column_range(0, count), divisors};
  const size_t step = std::min(block_size(count), overlaps_.rows);
  for (size_t done = 0; done < count; done += step) {
    const Reflectors block = q.range(done, std::min(step, count - done));
    const size_t next = done + block.vectors.columns;
    if (step == 1) {
      set(r, done, done, real(make_reflector(block.vectors, divisors, done)));
    } else {
      factor(block.vectors, block.divisors, r.from(done, done));
    }
    const View rest = a.from(done, next);
    apply_block(block, rest, true);
    const View finished = rest.row_range(0, next - done);
    copy(r.part(done, next, finished.rows, finished.columns), finished);
    clear(finished);
  }
  return q;
}

FT_COMPACT Fault qr(const Problem& p, Workspace& workspace) {
  const View& wanted_q = p.results[0];
  const size_t count = std::min(p.a.rows, p.a.columns);
  const View a = workspace.matrix(p.a, p.a.rows, p.a.columns);
  const View r = workspace.matrix(p.a, p.results[1].rows, a.columns);
  const View q = workspace.matrix(p.a, a.rows, wanted_q.columns);
  const View divisors = workspace.matrix(p.a, count, 1);
  const Mirror mirror(p.a, count, std::max(a.columns, q.columns), workspace);
  if (workspace.is_measuring()) return nullptr;
  copy(a, p.a);
  const Reflectors reflectors = mirror.factor(a, divisors, r);
  copy(p.results[1], r);
  if (q.columns != 0) mirror.form(reflectors, q);
  copy(wanted_q, q);
  return nullptr;
}

}  // namespace ft::kernels::linalg
