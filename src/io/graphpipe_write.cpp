#include <graphpipe_generated.h>

#include "base/error.h"
#include "base/shared_bytes.h"
#include "core/copy.h"
#include "core/elements.h"
#include "io/flat_writer.h"
#include "io/graphpipe.h"

namespace ft::io {
namespace {

namespace wire = schema::graphpipe;
using flatbuffers::uoffset_t;

// A table with its vtable and the longest shape; a string's length, NUL, padding and offset.
constexpr int64_t kTableBytes = 256;
constexpr int64_t kStringBytes = 12;

std::string_view string_at(const Tensor& strings, size_t index) { return strings.data<SharedBytes>()[index].view(); }

int64_t size_bound(std::span<const Tensor> parts) {
  int64_t bound = 0;
  for (const Tensor& part : parts) {
    if (is_complex(part.dtype())) fail(ErrorCode::kDtype, "GraphPipe has no {}; send real() and imag()", part.dtype());
    if (info(part.dtype()).graphpipe_code < 0) {
      fail(ErrorCode::kDtype, "GraphPipe has no {}; cast with astype('{}')", part.dtype(),
           is_float(part.dtype()) ? DType::kFloat32 : DType::kUint8);
    }
    const bool is_string = part.dtype() == DType::kString;
    bound += kTableBytes + static_cast<int64_t>(part.size()) * (is_string ? kStringBytes : info(part.dtype()).width);
    if (is_string) bound += string_bytes(part);
  }
  return bound;
}

class Packer : public FlatWriter {
 public:
  explicit Packer(std::span<const Tensor> parts) : FlatWriter(size_bound(parts)) {}

  uoffset_t text(const Tensor& strings, size_t index) {
    const std::string_view bytes = string_at(strings, index);
    return builder().CreateString(bytes.data(), bytes.size()).o;
  }

  uoffset_t list(const std::vector<uoffset_t>& entries) {
    builder().StartVector(entries.size(), sizeof(uoffset_t), sizeof(uoffset_t));
    for (size_t index = entries.size(); index-- > 0;) builder().PushElement(flatbuffers::Offset<void>(entries[index]));
    return builder().EndVector(entries.size());
  }

  uoffset_t strings(const Tensor& x) {
    std::vector<uoffset_t> entries(x.size());
    for (size_t index = 0; index < entries.size(); ++index) entries[index] = text(x, index);
    return list(entries);
  }

  uoffset_t sizes(const int64_t* first, size_t count) {
    return add_vector(first, count, sizeof(int64_t), sizeof(int64_t));
  }

  uoffset_t tensor(const Tensor& strided) {
    const Tensor x = dense(strided);
    const bool is_string = x.dtype() == DType::kString;
    const size_t width = width_of(x.dtype());
    const uoffset_t elements = is_string ? strings(x) : add_vector(x.data(), x.size() * width, 1, width);
    const uoffset_t shape = sizes(x.shape().begin(), static_cast<size_t>(x.rank()));
    const auto code = static_cast<uint8_t>(info(x.dtype()).graphpipe_code);
    return wire::CreateTensor(builder(), code, shape, is_string ? 0 : elements, is_string ? elements : 0).o;
  }

  uoffset_t tensors(std::span<const Tensor> all) {
    check_graphpipe_entries(std::ssize(all));
    std::vector<uoffset_t> entries(all.size());
    for (size_t index = 0; index < entries.size(); ++index) entries[index] = tensor(all[index]);
    return list(entries);
  }

  uoffset_t ports(std::span<const Tensor> pairs, int64_t direction) {
    std::vector<uoffset_t> entries;
    for (size_t index = 0; index < pairs.size(); index += 2) {
      const Tensor& numbers = pairs[index + 1];
      const int64_t* head = numbers.data<int64_t>();
      if (head[0] != direction) continue;
      const uoffset_t name = text(pairs[index], 0);
      const uoffset_t description = text(pairs[index], 1);
      const uoffset_t shape = sizes(head + kPortHeadLength, numbers.size() - kPortHeadLength);
      entries.push_back(wire::CreatePort(builder(), name, description, shape, static_cast<uint8_t>(head[1])).o);
    }
    return list(entries);
  }
};

}  // namespace

Tensor write_graphpipe_tensor(const Tensor& x) {
  Packer packer({&x, 1});
  return packer.finish(packer.tensor(x));
}

Tensor write_graphpipe_request(std::span<const Tensor> parts) {
  Packer packer(parts);
  auto& builder = packer.builder();
  if (parts.empty()) {
    const auto question = wire::CreateMetadataRequest(builder).Union();
    return packer.finish(wire::CreateRequest(builder, wire::Question::MetadataRequest, question).o);
  }
  const uoffset_t inputs = packer.tensors(parts.subspan(3));
  const uoffset_t config = packer.text(parts[0], 0);
  const uoffset_t input_names = packer.strings(parts[1]);
  const uoffset_t output_names = packer.strings(parts[2]);
  const auto question = wire::CreateInferRequest(builder, config, input_names, inputs, output_names).Union();
  return packer.finish(wire::CreateRequest(builder, wire::Question::InferRequest, question).o);
}

Tensor write_graphpipe_response(std::span<const Tensor> outputs) {
  Packer packer(outputs);
  return packer.finish(wire::CreateInferResponse(packer.builder(), packer.tensors(outputs)).o);
}

Tensor write_graphpipe_metadata(std::span<const Tensor> parts) {
  Packer packer(parts);
  std::array<uoffset_t, 4> texts{};
  for (size_t index = 0; index < texts.size(); ++index) texts[index] = packer.text(parts[0], index);
  const uoffset_t inputs = packer.ports(parts.subspan(1), 0);
  const uoffset_t outputs = packer.ports(parts.subspan(1), 1);
  return packer.finish(
      wire::CreateMetadataResponse(packer.builder(), texts[0], texts[1], texts[2], texts[3], inputs, outputs).o);
}

}  // namespace ft::io
