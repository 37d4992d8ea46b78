#include "ops/shape/copying.h"

#include "core/copy.h"
#include "core/elements.h"
#include "core/watch.h"
#include "op_table.h"

namespace ft::bindings {
namespace {

double data_address(const Tensor& x) { return static_cast<double>(reinterpret_cast<uintptr_t>(x.data())); }

// One element is written where it lies, which spares a view and a copy.
void set(const Tensor& x, const Dims& index, const Operand& value) {
  if (index.size() == x.rank() && value.is_scalar()) return set_element(x, index, value.scalar());
  assign_at(x, index, value);
}

const Op kOps[] = {
    {"dataAddress", "x", data_address},
    {"expose", "x", +[](const Tensor& x) { Watch::expose(x.storage()); }},
    {"dense", "x dtype", +[](const Tensor& x, DType dtype) { return dense(x, dtype); }},
    {"get", "x index", get_element},
    {"item", "x", item},
    {"set", "x index value", set},
    {"stringBytes", "x", +[](const Tensor& x) { return static_cast<double>(string_bytes(x)); }},
    {"joinStrings", "x", join_strings},
};
const OpFamily kFamily(kOps);

const Op kFusingOps[] = {
    {"astype", "x dtype", astype},    {"clone", "x", clone},
    {"contiguous", "x", contiguous},  {"fill", "x value", assign},
    {"copyFrom", "x source", assign},
};
const OpFamily kFusingFamily(kFusingOps, Fuses::kYes);

}  // namespace
}  // namespace ft::bindings
