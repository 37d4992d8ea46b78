// The head of a .ften file (its index and the index's checksum), and its string tensors. See docs/ften.md.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/tensor.h"

namespace ft::io {

// How a quantised tensor is stored. Whether they suit its shape and length is for the reader of its data to check.
struct FtenBlocks {
  std::string_view encoding;
  uint32_t size;
};

struct FtenEntry {
  std::string_view name;
  DType dtype;
  Dims shape;
  bool requires_grad;
  uint64_t offset;
  uint64_t length;
  uint64_t checksum;
  std::optional<FtenBlocks> blocks;
};

struct FtenLimits {
  size_t tensors;
  size_t metadata_entries;
};

// A verified view of a head, which must outlive it and be 8-byte aligned. Making one allocates nothing.
class FtenHead {
 public:
  // Anything but a sound head of a known version is a FORMAT or LIMIT error.
  FtenHead(std::span<const std::byte> bytes, const FtenLimits& limits);

  size_t tensor_count() const;
  FtenEntry tensor(size_t position) const;
  // Keys and values alternate.
  size_t text_count() const;
  std::string_view text(size_t position) const;

 private:
  std::span<const std::byte> bytes_;
};

// A head of the earliest version that can describe the tensors, as uint8. Its size does not depend on the offsets,
// lengths and checksums, so it can be patched.
Tensor encode_ften_head(std::span<const FtenEntry> tensors, std::span<const std::string_view> keys_and_values);

// A string tensor's bytes in a file, and the reverse. `bytes` is contiguous uint8.
Tensor encode_ften_strings(const Tensor& strings);
Tensor decode_ften_strings(const Tensor& bytes, const Dims& shape);

}  // namespace ft::io
