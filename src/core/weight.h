#pragma once

#include <array>

#include "base/dims.h"
#include "base/dtype.h"
#include "base/memory.h"

namespace ft {

enum class Encoding : uint8_t {
#define ENCODING(id, ...) id,
#include "core/encodings.def"
#undef ENCODING
};

struct EncodingInfo {
  const char* name;
  DType values;
  // A layer quantises its input to meet such a weight, which then has no say in the dtype of the result.
  bool is_quantized;
  uint16_t block_size;
  uint16_t block_bytes;
};

inline constexpr std::array kEncodings{
#define ENCODING(id, name, values, ...) EncodingInfo{name, DType::values, __VA_ARGS__},
#include "core/encodings.def"
#undef ENCODING
};

constexpr const EncodingInfo& info(Encoding encoding) { return kEncodings[static_cast<size_t>(encoding)]; }

// A shared handle to a packed weight of shape [outputs, inputs, taps...], which never changes and has no gradient. A
// default-made Weight stands for "none".
class Weight {
 public:
  // Each back end derives its own, with the values laid out for its kernels.
  struct Body : RefCounted {
    Body(const Dims& weight_shape, Encoding weight_encoding) : shape(weight_shape), encoding(weight_encoding) {}
    Body(const Body&) = delete;
    Body& operator=(const Body&) = delete;
    virtual ~Body() = default;
    virtual size_t byte_length() const = 0;

    const Dims shape;
    const Encoding encoding;
    // For a kernel of three axes, the size of the first, which `shape` counts in with the inputs.
    int64_t depth_taps = 0;
  };

  Weight() = default;
  // Takes over the reference that `body` was made with.
  explicit Weight(Body* body) : body_(body) {}

  explicit operator bool() const { return static_cast<bool>(body_); }
  const Body& body() const { return *body_.get(); }
  const Dims& shape() const { return body_->shape; }
  Encoding encoding() const { return body_->encoding; }
  void set_depth_taps(int64_t count) { body_->depth_taps = count; }

 private:
  Ref<Body> body_;
};

}  // namespace ft
