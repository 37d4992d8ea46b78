#include <graphpipe_generated.h>

#include <cstring>

#include "base/error.h"
#include "base/shared_bytes.h"
#include "io/flat_reader.h"
#include "io/graphpipe.h"

namespace ft::io {
namespace {

namespace wire = schema::graphpipe;

// Goes over a message twice. The first pass checks all of it and allocates no tensor, so that a
// message that is refused has cost no memory. The second fills the list of parts.
class Unpacker {
 public:
  static std::vector<Tensor> run(const Tensor& bytes, void (Unpacker::*unpack)(const FlatTable&)) {
    FlatMessage message(bytes);
    Unpacker unpacker;
    for (const bool is_filling : {false, true}) {
      unpacker.is_filling_ = is_filling;
      message.renew_allowance();
      (unpacker.*unpack)(FlatTable(message));
    }
    return std::move(unpacker.parts_);
  }

  void tensor(const FlatTable& table) {
    const DType dtype = dtype_of(table.number(wire::Tensor::VT_TYPE, 1));
    const Dims shape = sizes(table, wire::Tensor::VT_SHAPE);
    const int64_t count = claimed_elements(shape);
    const bool is_string = dtype == DType::kString;
    const FlatVector data = is_string ? table.vector(wire::Tensor::VT_STRINGS) : table.vector(wire::Tensor::VT_DATA, 1);
    const int64_t needed = is_string ? count : count * info(dtype).width;
    if (data.size() != needed) {
      fail(ErrorCode::kFormat, "a GraphPipe {} tensor of shape {} needs {} {}, got {}", dtype, shape, needed,
           is_string ? "strings" : "bytes of data", data.size());
    }
    if (is_string) return add_strings(shape, data);
    add(shape, dtype);
    if (is_filling_) std::memcpy(parts_.back().data(), data.bytes().data(), data.bytes().size());
  }

  void request(const FlatTable& root) {
    const auto kind = static_cast<wire::Question>(root.number(wire::Request::VT_QUESTION_TYPE, 1));
    if (kind > wire::Question::MAX) fail(ErrorCode::kFormat, "the request is neither for inference nor for metadata");
    if (kind != wire::Question::InferRequest) return;
    const FlatTable infer = root.table(wire::Request::VT_QUESTION);
    add_texts(infer, {wire::InferRequest::VT_CONFIG});
    for (const int field : {wire::InferRequest::VT_INPUT_NAMES, wire::InferRequest::VT_OUTPUT_NAMES}) {
      const FlatVector names = list(infer, field);
      add_strings({names.size()}, names);
    }
    add_tensors(list(infer, wire::InferRequest::VT_INPUTS));
  }

  void response(const FlatTable& root) {
    const FlatVector failures = list(root, wire::InferResponse::VT_FAILURES);
    add({failures.size()}, DType::kInt64);
    for (int64_t index = 0; index < failures.size(); ++index) {
      set_number(index, failures.table(index).number(wire::Failure::VT_CODE, sizeof(int64_t)));
    }
    add({failures.size()}, DType::kString);
    for (int64_t index = 0; index < failures.size(); ++index) {
      set_string(index, failures.table(index).string(wire::Failure::VT_MESSAGE));
    }
    add_tensors(list(root, wire::InferResponse::VT_OUTPUTS));
  }

  void metadata(const FlatTable& root) {
    using Metadata = wire::MetadataResponse;
    add_texts(root, {Metadata::VT_NAME, Metadata::VT_VERSION, Metadata::VT_SERVER, Metadata::VT_DESCRIPTION});
    for (const int field : {Metadata::VT_INPUTS, Metadata::VT_OUTPUTS}) {
      const FlatVector ports = list(root, field);
      for (int64_t index = 0; index < ports.size(); ++index)
        add_port(ports.table(index), field == Metadata::VT_OUTPUTS);
    }
  }

 private:
  static DType dtype_of(int64_t code) {
    for (size_t index = 0; index < kDTypes.size(); ++index) {
      if (kDTypes[index].graphpipe_code == code) return static_cast<DType>(index);
    }
    fail(ErrorCode::kFormat, "the GraphPipe tensor has type code {}, which names no element type", code);
  }

  static Dims sizes(const FlatTable& table, int field) {
    const FlatVector stored = table.vector(field, sizeof(int64_t));
    Dims shape;
    while (shape.size() < stored.size()) shape.push_back(stored.number(shape.size()));
    return shape;
  }

  static FlatVector list(const FlatTable& table, int field) {
    const FlatVector entries = table.vector(field);
    check_graphpipe_entries(entries.size());
    return entries;
  }

  void add(const Dims& shape, DType dtype) {
    if (is_filling_) parts_.push_back(Tensor::empty(shape, dtype));
  }

  void set_number(int64_t index, int64_t value) const {
    if (is_filling_) parts_.back().data<int64_t>()[index] = value;
  }

  void set_string(int64_t index, std::string_view text) const {
    if (is_filling_) parts_.back().data<SharedBytes>()[index] = SharedBytes(text);
  }

  void add_strings(const Dims& shape, const FlatVector& strings) {
    add(shape, DType::kString);
    for (int64_t index = 0; index < strings.size(); ++index) set_string(index, strings.string(index));
  }

  void add_texts(const FlatTable& table, std::initializer_list<int> fields) {
    add({std::ssize(fields)}, DType::kString);
    int64_t index = 0;
    for (const int field : fields) set_string(index++, table.string(field));
  }

  void add_tensors(const FlatVector& tables) {
    for (int64_t index = 0; index < tables.size(); ++index) tensor(tables.table(index));
  }

  void add_port(const FlatTable& port, bool is_output) {
    add_texts(port, {wire::Port::VT_NAME, wire::Port::VT_DESCRIPTION});
    const Dims shape = sizes(port, wire::Port::VT_SHAPE);
    add({kPortHeadLength + shape.size()}, DType::kInt64);
    set_number(0, is_output ? 1 : 0);
    set_number(1, port.number(wire::Port::VT_TYPE, 1));
    for (int axis = 0; axis < shape.size(); ++axis) set_number(kPortHeadLength + axis, shape[axis]);
  }

  bool is_filling_ = false;
  std::vector<Tensor> parts_;
};

}  // namespace

void check_graphpipe_entries(int64_t count) {
  if (count > kMaxGraphPipeEntries) {
    fail(ErrorCode::kLimit, "a list in a GraphPipe message has at most {} entries, got {}", kMaxGraphPipeEntries,
         count);
  }
}

Tensor read_graphpipe_tensor(const Tensor& bytes) { return Unpacker::run(bytes, &Unpacker::tensor).front(); }

std::vector<Tensor> read_graphpipe_request(const Tensor& bytes) { return Unpacker::run(bytes, &Unpacker::request); }

std::vector<Tensor> read_graphpipe_response(const Tensor& bytes) { return Unpacker::run(bytes, &Unpacker::response); }

std::vector<Tensor> read_graphpipe_metadata(const Tensor& bytes) { return Unpacker::run(bytes, &Unpacker::metadata); }

}  // namespace ft::io
