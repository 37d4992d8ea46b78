#include "op_table.h"
#include "ops/math/fourier.h"
#include "ops/nn/recurrent.h"

namespace ft::bindings {
namespace {

constexpr const char* kRecurrentParameters = "x weight_ih weight_hh bias_ih? bias_hh? h0? c0? lengths reverse";

const Op kOps[] = {
    {"lstm", kRecurrentParameters, recurrent, Cell::kLstm},
    {"gru", kRecurrentParameters, recurrent, Cell::kGru},
    {"earlyResetGru", kRecurrentParameters, recurrent, Cell::kEarlyResetGru},
    {"rnnTanh", kRecurrentParameters, recurrent, Cell::kTanh},
    {"rnnRelu", kRecurrentParameters, recurrent, Cell::kRelu},
    {"lstmStep", "fromInput fromHidden c", lstm_step},
    {"fourier", "x length real inverse scale", complex_fourier},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
