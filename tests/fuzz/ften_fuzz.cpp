#include <cstring>
#include <vector>

#include "ften_generated.h"
#include "io/ften.h"
#include "kernels/bytes/checksum.h"
#include "round_trip.h"

namespace ft::fuzz {
namespace {

constexpr size_t kPrefixBytes = 4;
constexpr size_t kChecksumBytes = 8;

// No mutation would find the right checksum, so it is put in.
std::span<const std::byte> sealed_head(const Tensor& file) {
  uint32_t index_bytes = 0;
  std::memcpy(&index_bytes, file.data(), kPrefixBytes);
  const size_t size = kPrefixBytes + std::min<size_t>(index_bytes, file.size() - kPrefixBytes - kChecksumBytes);
  const uint64_t checksum = kernels::Checksum{}.finish(file.data(), size);
  std::memcpy(file.data() + size, &checksum, kChecksumBytes);
  return {file.data(), size + kChecksumBytes};
}

void read_file(std::span<const uint8_t> input) {
  const Tensor file = tensor_of(input);
  const std::span sealed = sealed_head(file);
  // A copy of the exact size, so that the sanitizer sees any read past its end.
  const std::vector<std::byte> bytes(sealed.begin(), sealed.end());
  const io::FtenHead head(bytes, {1024, 1024});
  std::vector<io::FtenEntry> entries(head.tensor_count());
  std::vector<std::string_view> texts(head.text_count());
  for (size_t position = 0; position < texts.size(); ++position) texts[position] = head.text(position);
  for (size_t position = 0; position < entries.size(); ++position) {
    const io::FtenEntry& entry = entries[position] = head.tensor(position);
    if (entry.dtype != DType::kString || entry.length == 0 || entry.offset + entry.length > input.size()) continue;
    const auto read = [&](const Tensor& stored) { return io::decode_ften_strings(stored, entry.shape); };
    const auto stored = input.subspan(static_cast<size_t>(entry.offset), static_cast<size_t>(entry.length));
    if (std::ranges::count(entry.shape, 0) == 0) check_round_trip(tensor_of(stored), read, io::encode_ften_strings);
  }
  // Only quantised tensors may raise the version.
  const Tensor written = io::encode_ften_head(entries, texts);
  const bool has_blocks = std::ranges::any_of(entries, [](const io::FtenEntry& entry) { return !!entry.blocks; });
  if (ften::GetSizePrefixedIndex(written.data())->version() != (has_blocks ? 2 : 1)) std::abort();
}

}  // namespace
}  // namespace ft::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < ft::fuzz::kPrefixBytes + ft::fuzz::kChecksumBytes) return 0;
  try {
    ft::fuzz::read_file({data, size});
  } catch (const ft::Error& error) {
    if (error.code != ft::ErrorCode::kFormat && error.code != ft::ErrorCode::kLimit) std::abort();
  }
  return 0;
}
