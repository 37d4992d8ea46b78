#include "ops/shape/indexing.h"

#include "autograd/rules.h"
#include "ops/shape/views.h"

namespace ft::autograd {
namespace {

// In place where it can be, so that a look-up in a large table costs only the rows that it read.
void gather(const Gather& primitive, Backward& step) {
  add_along_axis(step.total(0), step.input(1), step.gradient(), primitive.axis);
}

void scatter(const ScatterAdd& primitive, Backward& step) {
  if (step.wants(2)) step.give(2, take_along_axis(step.gradient(), {step.input(1)}, primitive.axis));
  step.give(0, step.gradient());
}

void join(const Concat& primitive, Backward& step) {
  const int axis = primitive.axis;
  int64_t start = 0;
  for (int index = 0; index < step.input_count(); ++index) {
    const int64_t length = step.shape(index)[axis];
    if (step.wants(index)) step.give(index, narrow(step.gradient(), axis, start, length));
    start += length;
  }
}

}  // namespace

Rule<Gather> rule_of(const Gather&) { return {"takeAlongAxis", gather, {kInput1}}; }
Rule<ScatterAdd> rule_of(const ScatterAdd&) { return {"scatterAdd", scatter, {kNothing, kNothing, kInput1}}; }
Rule<Concat> rule_of(const Concat&) { return {"concat", join}; }

}  // namespace ft::autograd
