#include "ops/shape/reuse.h"

#include "op_table.h"
#include "ops/fusion/deferral.h"

namespace ft::bindings {
namespace {

const Op kOps[] = {
    {"isExclusive", "x", +[](const Tensor& x) { return x.is_exclusive(); }},
    {"canOverwrite", "x other?", can_overwrite},
    {"append", "x tail axis capacity", appended},
    {"limitAllocations", "bytes", limit_allocations},
    {"moveToCopy", "x", +[](const Tensor& x) { x.move_to_copy(); }},
    {"beginFusion", "isUsers", fusion::begin},
    {"endFusion", "", fusion::end},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
