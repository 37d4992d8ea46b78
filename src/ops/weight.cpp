// A snapshot is a header, then the panels, and for int8 then the scales and the sums.
#include "ops/weight.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>

#include "base/checked.h"
#include "base/error.h"
#include "core/map.h"
#include "kernels/conv/winograd_range.h"
#include "ops/elementwise.h"
#include "ops/record.h"
#include "ops/views.h"

namespace ft {
namespace {

struct alignas(kAlignment) Header {
  Dims shape;
  DType dtype;
  bool suits_winograd = false;

  int64_t taps() const { return shape.sub(2, shape.size()).product(); }
  int64_t width() const { return static_cast<int64_t>(kernels::panel_width(dtype)); }
  int64_t padded_outputs() const { return round_up(shape[0], width()); }
  bool is_quantized() const { return dtype == DType::kInt8; }
  // In elements of a panel, which for int8 are words.
  int64_t depth() const { return (is_quantized() ? ceil_div<int64_t>(shape[1], 4) : shape[1]) * taps(); }
  int64_t panel_bytes() const {
    return padded_outputs() * depth() * static_cast<int64_t>(is_quantized() ? 4 : width_of(dtype));
  }
  bool may_suit_winograd() const { return dtype == DType::kFloat32 && taps() == 9; }
  int64_t total_bytes() const {
    return int64_t{sizeof(Header)} + panel_bytes() +
           (is_quantized()        ? 8 * padded_outputs()
            : may_suit_winograd() ? 4 * shape[1]
                                  : 0);
  }

  // The snapshot's memory is writable while it is being made, and these are not used to write after that.
  std::byte* panels() const { return reinterpret_cast<std::byte*>(const_cast<Header*>(this) + 1); }
  // For int8, one for each output. For Winograd's method, one for each channel.
  float* scales() const { return reinterpret_cast<float*>(panels() + panel_bytes()); }
  int32_t* sums() const { return reinterpret_cast<int32_t*>(scales() + padded_outputs()); }
};

const Header& header_of(const Tensor& snapshot) { return *snapshot.data<Header>(); }

// A panel at a time, so that a weight which must be converted first is never held twice.
void quantize_into(const Header& header, const Tensor& weight) {
  const auto depth = static_cast<size_t>(header.depth());
  const auto width = static_cast<size_t>(header.width());
  const Buffer words(uint64_t{4} * width * depth);
  std::memset(header.scales(), 0, static_cast<size_t>(8 * header.padded_outputs()));
  for (int64_t first = 0; first < weight.dim(0); first += header.width()) {
    const Tensor rows =
        dense(narrow(weight, 0, first, std::min(header.width(), weight.dim(0) - first)), DType::kFloat32);
    const auto count = static_cast<size_t>(rows.dim(0));
    for (size_t row = 0; row < count; ++row) {
      const auto [scale, sum] = kernels::quantize_weights(
          words.data<uint32_t>() + row * depth, rows.data<float>() + row * (rows.size() / count),
          static_cast<size_t>(weight.dim(1)), static_cast<size_t>(header.taps()), kernels::needs_small_pairs());
      const size_t output = static_cast<size_t>(first) + row;
      if (std::isnan(scale))
        fail(ErrorCode::kArgument, "int8 needs finite weights, but output {} has NaN or an infinity", output);
      header.scales()[output] = scale;
      header.sums()[output] = sum;
    }
    kernels::pack_panels(header.panels() + 4 * static_cast<size_t>(first) * depth,
                         {words.data(), DType::kInt32, {static_cast<ptrdiff_t>(depth)}, {1}}, {0, count, 0, depth});
  }
}

}  // namespace

const Dims& Weight::shape() const { return is_packed_ ? header_of(tensor_).shape : tensor_.shape(); }

DType Weight::dtype() const { return is_packed_ ? header_of(tensor_).dtype : tensor_.dtype(); }

const float* Weight::winograd_scales() const {
  return is_packed_ && header_of(tensor_).suits_winograd ? header_of(tensor_).scales() : nullptr;
}

kernels::Factor Weight::panels() const {
  const Header& header = header_of(tensor_);
  return {header.panels(),
          header.dtype,
          {},
          {static_cast<ptrdiff_t>(header.width())},
          static_cast<size_t>(header.width() * header.depth())};
}

kernels::Int8Weights Weight::quantized() const {
  const Header& header = header_of(tensor_);
  return {reinterpret_cast<const uint32_t*>(header.panels()), header.scales(), header.sums(),
          static_cast<size_t>(header.shape[0]), static_cast<size_t>(header.depth())};
}

Tensor Weight::unpacked() const {
  if (!is_packed_) return tensor_;
  const Header& header = header_of(tensor_);
  const int64_t outputs = header.padded_outputs();
  const int64_t group = header.is_quantized() ? 4 : 1;
  const int64_t channels = round_up(header.shape[1], group);
  const Tensor stored =
      Tensor::empty({outputs / header.width(), channels / group, header.taps(), header.width(), group}, header.dtype);
  std::memcpy(stored.data(), header.panels(), static_cast<size_t>(header.panel_bytes()));
  Tensor values = reshape(transpose(stored, Dims{0, 3, 1, 4, 2}), {outputs, channels, header.taps()});
  if (header.is_quantized()) {
    const Tensor scales = Tensor::empty({outputs, 1, 1}, DType::kFloat32);
    std::copy_n(header.scales(), outputs, scales.data<float>());
    values = mul(values, scales);
  }
  return reshape(narrow(narrow(values, 0, 0, header.shape[0]), 1, 0, header.shape[1]), header.shape);
}

kernels::Factor factor_of(const Tensor& matrix) {
  return {matrix.data(),
          matrix.dtype(),
          {static_cast<ptrdiff_t>(matrix.strides()[0])},
          {static_cast<ptrdiff_t>(matrix.strides()[1])}};
}

Tensor pack(const Tensor& weight, bool quantizes) {
  require_floats(weight.dtype(), "the weight");
  if (weight.rank() < 2 || weight.rank() > 4) {
    fail(ErrorCode::kShape, "the weight must have shape [out, in], or that with one or two kernel sizes; got {}",
         weight.shape());
  }
  if (wants_gradient({&weight, 1})) {
    fail(ErrorCode::kGrad, "a packed weight is a snapshot and gets no gradient; pack weight.detach() to freeze it");
  }
  const Header header{weight.shape(), quantizes ? DType::kInt8 : weight.dtype()};
  if (quantizes && header.depth() > int64_t{kernels::kMaxInt8Depth}) {
    fail(ErrorCode::kLimit, "int8 allows {} weights for each output, got shape {}", 4 * kernels::kMaxInt8Depth,
         weight.shape());
  }
  if (header.total_bytes() > kMaxElements) fail_out_of_memory(static_cast<uint64_t>(header.total_bytes()));
  Tensor snapshot = Tensor::empty({header.total_bytes()}, DType::kUint8);
  Header& placed = *new (snapshot.data()) Header(header);
  if (quantizes) {
    quantize_into(placed, weight);
  } else if (weight.size() != 0) {
    const Tensor rows = reshape(weight, {weight.dim(0), header.depth()});
    kernels::pack_panels(placed.panels(), factor_of(rows),
                         {0, static_cast<size_t>(rows.dim(0)), 0, static_cast<size_t>(rows.dim(1))});
    if (header.may_suit_winograd()) {
      placed.suits_winograd = kernels::weight_suits_winograd(
          placed.scales(), reinterpret_cast<const float*>(placed.panels()),
          static_cast<size_t>(header.padded_outputs() / header.width()), static_cast<size_t>(weight.dim(1)));
    }
  }
  return snapshot;
}

}  // namespace ft
