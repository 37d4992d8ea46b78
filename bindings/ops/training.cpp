#include "op_table.h"
#include "ops/nn/losses.h"
#include "optim/optimizers.h"

namespace ft::bindings {
namespace {

using namespace optim;

const Op kOps[] = {
    {"crossEntropy", "logits targets weight? ignoreIndex labelSmoothing reduction", cross_entropy},
    {"mseLoss", "input target reduction", mse_loss},
    {"binaryCrossEntropyWithLogits", "logits target weight? posWeight? reduction", binary_cross_entropy_with_logits},
    {"dropout", "key x p", dropout},
    {"sgdStep", "parameter velocity? lr momentum weightDecay nesterov", sgd_step},
    {"adamStep", "parameter mean square count lr beta1 beta2 eps weightDecay isDecoupled", adam_step},
    {"clipGradNorm", "parameters maxNorm normType", clip_gradient_norm},
    {"clipGradValue", "parameters limit", clip_gradient_values},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
