#include "ops/nn/quantized.h"

#include "op_table.h"

namespace ft::bindings {
namespace {

const Op kOps[] = {
    {"quantize", "x scale? zero", quantize},
    {"quantizeDynamically", "x", quantize_dynamically},
    {"dequantize", "x scale? zero?", dequantize},
    {"combineQuantized", "operands? multiplies", combine_quantized},
    {"packIntegers", "weight zeros?", pack_integers},
    {"integerLinear", "operands? weight activation", integer_linear},
    {"integerConvolution", "operands? weight activation stride padding padding dilation", integer_convolution},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
