#include "ops/create/image.h"

#include "op_table.h"

namespace ft::bindings {
namespace {

const Op kOps[] = {
    {"fromImageData", "pixels channels dtype", from_pixels},
    {"toImageData", "x", to_pixels},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
