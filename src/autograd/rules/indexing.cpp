#include "ops/indexing.h"

#include "autograd/rule.h"
#include "ops/views.h"

namespace ft::autograd {
namespace {

// In place where it can be, so that a look-up in a large table costs only the rows that it read.
void gather(Backward& step) {
  add_along_axis(step.total(0), step.input(1), step.gradient(), static_cast<int>(step.integer(0)));
}

void scatter(Backward& step) {
  if (step.wants(2)) step.give(2, take_along_axis(step.gradient(), {step.input(1)}, step.integer(0)));
  step.give(0, step.gradient());
}

void join(Backward& step) {
  const auto axis = static_cast<int>(step.integer(0));
  int64_t start = 0;
  for (int index = 0; index < step.input_count(); ++index) {
    const int64_t length = step.shape(index)[axis];
    if (step.wants(index)) step.give(index, narrow(step.gradient(), axis, start, length));
    start += length;
  }
}

constexpr Rule kRules[] = {
    {"takeAlongAxis", gather, {kInput1}},
    {"scatterAdd", scatter, {kNothing, kNothing, kInput1}},
    {"concat", join},
};
const RuleFamily kFamily(kRules);

}  // namespace
}  // namespace ft::autograd
