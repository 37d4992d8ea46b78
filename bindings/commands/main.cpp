// Prints web/generated/commands.ts. Reading the structs in place costs the binary nothing, where code that encoded each
// would cost every program some kilobytes.
#include <cstdio>

#include "backends/gpu/commands.h"
#include "readers.h"

namespace ft::bindings {

using namespace gpu;
using namespace primitives;

// One field of `whole`, under another name.
#define FIELD(name, member) (name ": " + reader(whole.member, moved("at", &whole, &whole.member)) + ", ")
#define READS_SOME(T, name, fields)                    \
  template <>                                          \
  struct Reader<T> {                                   \
    static std::string at(const std::string& at) {     \
      const T& whole = sample<T>();                    \
      return defined(name, "{ " + (fields) + "}", at); \
    }                                                  \
  };

FT_READS_FIELDS(Layout, shape, strides, offset)
READS_SOME(Storage, "Storage", "address: at, " + FIELD("dtype", dtype_) + FIELD("count", count_))
// A reference is read as the address that it holds.
FT_READS_WITH(Ref<Storage>, "uint32")
READS_SOME(Tensor::Body, "TensorBody", FIELD("storage", storage) + FIELD("dtype", dtype) + FIELD("layout", layout))
READS_SOME(Weight::Body, "WeightBody",
           "address: at, " + FIELD("shape", shape) + FIELD("encoding", encoding) + FIELD("blockSize", block_size) +
               FIELD("rowsFilled", rows_filled))

template <>
struct Reader<Tensor> : Reader<const Tensor::Body*> {};
template <>
struct Reader<Weight> : Reader<const Weight::Body*> {};

FT_READS_WITH(void*, "uint32")
READS_SOME(Buffer, "Buffer", FIELD("address", aligned_))
template <>
struct Reader<std::string_view> {
  static std::string at(const std::string& at) { return "heap.text(" + at + ")"; }
};
// It is a union, so each field is a function.
template <>
struct Reader<MessagePart> {
  static std::string at(const std::string& at) {
    const MessagePart& whole = sample<MessagePart>();
    const auto lazily = [&](const auto& field) { return "() => " + reader(field, moved("at", &whole, &field)); };
    return defined("MessagePart",
                   "{ " + FIELD("type", type_) + "integer: " + lazily(whole.integer_) + ", real: " +
                       lazily(whole.real_) + ", text: " + lazily(whole.text_) + ", dims: " + lazily(whole.dims_) + " }",
                   at);
  }
};

// clang-format off
FT_READS_FIELDS(Begin, op)
FT_READS_FIELDS(Allocate, storage)
FT_READS_FIELDS(Release, owner)
FT_READS_FIELDS(Detail, tensor, value)
FT_READS_FIELDS(Requirement, code, pattern, details)
FT_READS_FIELDS(Require, requirement)
FT_READS_FIELDS(MakeWeight, packed)
FT_READS_FIELDS(AppendRows, packed)

FT_READS_FIELDS(Map, op, dtype, parameters)
FT_READS_FIELDS(Derivative, op, operand, parameters)
FT_READS_FIELDS(Step, kind, dtype, op, sources, parameters)
FT_READS_FIELDS(Fused, steps)
FT_READS_FIELDS(Reduce, reduction, axes, correction)
FT_READS_FIELDS(FusedReduce, fused, reduce, lines)
FT_READS_FIELDS(Concat, axis)
FT_READS_FIELDS(Gather, axis)
FT_READS_FIELDS(ScatterAdd, axis)
FT_READS_FIELDS(Scatter, axis)
FT_READS_FIELDS(Scan, op, axis)
FT_READS_FIELDS(Softmax, takes_log, axis)
FT_READS_FIELDS(Order, is_descending)
FT_READS_FIELDS(Search, after_equals)

FT_READS_FIELDS(Activation, op, parameters)
FT_READS_FIELDS(Linear, packed, activation)
FT_READS_FIELDS(Window, input, output, taps, stride, dilation, padding)
FT_READS_FIELDS(Convolution, y, x, groups)
FT_READS_FIELDS(Convolve, geometry, packed, activation)
FT_READS_FIELDS(ConvolveTransposed, geometry)
FT_READS_FIELDS(Correlate, geometry)
FT_READS_FIELDS(Unpack, packed)
FT_READS_FIELDS(PortableRows, packed, first)
FT_READS_FIELDS(Decompose, method, is_strict)

FT_READS_FIELDS(Quantize, is_dynamic)
FT_READS_FIELDS(CombineQuantized, multiplies)
FT_READS_FIELDS(IntegerLinear, packed, activation)
FT_READS_FIELDS(IntegerConvolve, geometry, packed, activation)

FT_READS_FIELDS(Normalize, kind, count, eps)
FT_READS_FIELDS(NormalizeBackward, forward)
FT_READS_FIELDS(Attend, diagonal, scale)
FT_READS_FIELDS(AttendBackward, forward)
FT_READS_FIELDS(Rotate, is_interleaved)
FT_READS_FIELDS(Angles, first_position, base)
FT_READS_FIELDS(Resample, axis, dilation)
FT_READS_FIELDS(ResampleBackward, forward)
FT_READS_FIELDS(PoolAxis, inputs, outputs, kernel, stride, padding, dilation)
FT_READS_FIELDS(MaxPool, rows, columns)
FT_READS_FIELDS(MaxPoolBackward, forward)

FT_READS_FIELDS(GridSampling, filter, outside, units)
FT_READS_FIELDS(Sample, method)
FT_READS_FIELDS(SampleBackward, forward)
FT_READS_FIELDS(RegionPooling, mode, is_aligned, samples, scale)
FT_READS_FIELDS(PoolRegions, method)
FT_READS_FIELDS(PoolRegionsBackward, forward)
FT_READS_FIELDS(Suppress, threshold, limit)
FT_READS_FIELDS(Fourier, length, is_real, is_inverse, scale)

FT_READS_FIELDS(RandomStream, seed, call)
FT_READS_FIELDS(UniformRange, low, high, least, most, has_53_bits)
FT_READS_FIELDS(Uniform, stream, range)
FT_READS_FIELDS(Normal, stream, mean, deviation)
FT_READS_FIELDS(Integers, stream, first, span)
FT_READS_FIELDS(Permutation, stream)
FT_READS_FIELDS(Categorical, stream, samples)
FT_READS_FIELDS(SgdStep, rate, momentum, weight_decay, is_nesterov)
FT_READS_FIELDS(Sgd, step)
FT_READS_FIELDS(AdamStep, rate, beta1, beta2, epsilon, root_correction, weight_decay, shrinkage)
FT_READS_FIELDS(Adam, step)
// clang-format on

namespace {

template <class T>
std::string row(const char* name) {
  const char* parameters = std::is_empty_v<T> ? "()" : "(heap: Heap, at: number)";
  return std::string("  ") + name + ": " + parameters + " => (" + Reader<T>::at("at") + "),\n";
}

// In the order of Command.
std::string commands() {
  std::string rows;
#define WITH_RULE(P) rows += row<P>(#P);
#define WITHOUT_RULE WITH_RULE
#define RULE_ONLY(P)
#include "primitives/primitives.def"
  FT_OTHER_COMMANDS(WITH_RULE)
#undef RULE_ONLY
#undef WITHOUT_RULE
#undef WITH_RULE
  return "{\n" + rows + "}";
}

std::string encodings() {
  std::string rows;
  for (const EncodingInfo& each : kEncodings) {
    rows += std::string("  ") + each.name + ": { bits: " + std::to_string(each.bits) +
            ", groupSize: " + std::to_string(each.group_size) + ", headerBytes: " + std::to_string(each.header_bytes) +
            " },\n";
  }
  return "{\n" + rows + "} as const";
}

void print() {
  definitions["COMMANDS"] = commands();
  definitions["ENCODINGS"] = encodings();
  definitions["TENSOR_BYTES"] = std::to_string(sizeof(Tensor));
  definitions["MESSAGE_BYTES"] = std::to_string(sizeof(Error::message));
  defined("Tensor", Reader<Tensor>::at("at"), "");
  const Storage& whole = sample<Storage>();
  defined("HostStorage", "{ " + FIELD("elements", buffer_) + "}", "");
  std::puts("import type { Heap } from '../webgpu/heap.js';\n");
  for (const auto& [name, value] : definitions)
    std::printf("/** @internal */\nexport const %s = %s;\n", name.c_str(), value.c_str());
}

}  // namespace
}  // namespace ft::bindings

// NOLINTNEXTLINE(bugprone-exception-escape): running out of memory should end the program, and the build.
int main() { ft::bindings::print(); }
