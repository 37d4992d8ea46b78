#include "io/ften.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/checked.h"
#include "base/error.h"
#include "base/shared_bytes.h"
#include "core/copy.h"
#include "core/elements.h"
#include "ften_generated.h"
#include "kernels/bytes/checksum.h"

namespace ft::io {
namespace {

constexpr uint32_t kFirstVersion = 1;
constexpr uint32_t kVersionOfBlocks = 2;
constexpr uint32_t kLatestVersion = 2;
constexpr size_t kPrefixBytes = 4;
constexpr size_t kWordBytes = 8;
constexpr uint64_t kDataAlignment = 64;
// Sizes and offsets stay exact as JavaScript numbers.
constexpr uint64_t kLargestSize = (uint64_t{1} << 53) - 1;
// No table, with the offset that leads to it and the lengths of its two required parts, is smaller.
constexpr int64_t kSmallestRecordBytes = 24;

// FlatBuffers' verifier does not promise that a vector's 8-byte elements are aligned.
uint64_t word_at(const void* words, size_t position) {
  uint64_t word = 0;
  std::memcpy(&word, static_cast<const std::byte*>(words) + position * kWordBytes, kWordBytes);
  return word;
}

const ften::Index& index_of(std::span<const std::byte> head) { return *ften::GetSizePrefixedIndex(head.data()); }

std::string_view view_of(const flatbuffers::String* text) { return {text->c_str(), text->size()}; }

void require_sound(bool is_sound) {
  if (!is_sound) fail(ErrorCode::kFormat, "the index is not a valid FlatBuffer");
}

size_t text_bytes(const ften::TensorRecord& record) {
  return size_t{record.name()->size()} + (record.blocks() ? record.blocks()->encoding()->size() : 0);
}

size_t text_bytes(const ften::MetadataRecord& record) { return size_t{record.key()->size()} + record.value()->size(); }

// Verifies one of the root's lists. Offsets that lead to one place many times would make a small index unfold into a
// huge one, so each record is taken from `room`, the bytes of the index that no record has accounted for.
template <class Record>
void verify_records(flatbuffers::Verifier& verifier, const flatbuffers::Table& root, flatbuffers::voffset_t field,
                    const char* what, size_t limit, int64_t& room) {
  require_sound(root.VerifyOffset(verifier, field));
  const auto* list = root.GetPointer<const flatbuffers::Vector<flatbuffers::Offset<Record>>*>(field);
  if (list == nullptr) return;
  require_sound(verifier.VerifyVector(list));
  if (list->size() > limit) fail(ErrorCode::kLimit, "the file has {} {}; the limit is {}", list->size(), what, limit);
  for (const Record* record : *list) {
    require_sound(record->Verify(verifier));
    room -= kSmallestRecordBytes + static_cast<int64_t>(text_bytes(*record));
    if (room < 0) fail(ErrorCode::kLimit, "the index shares records or strings that unfold to more than its size");
  }
}

// The version is verified by itself first, since another may have other fields.
void verify_index(std::span<const std::byte> head, const FtenLimits& limits) {
  constexpr size_t kSmallestHead = 12 + kWordBytes;
  require_sound(head.size() >= kSmallestHead && head.size() < FLATBUFFERS_MAX_BUFFER_SIZE);
  const size_t size = head.size() - kWordBytes;
  const auto* start = reinterpret_cast<const uint8_t*>(head.data());
  flatbuffers::Verifier verifier(start, size);
  const size_t distance = verifier.VerifyOffset(kPrefixBytes);
  const auto* root = reinterpret_cast<const flatbuffers::Table*>(start + kPrefixBytes + distance);
  const bool has_root = distance != 0 && verifier.VerifyTableStart(start + kPrefixBytes + distance) &&
                        root->VerifyField<uint32_t>(verifier, ften::Index::VT_VERSION, sizeof(uint32_t));
  const uint32_t version = has_root ? index_of(head).version() : 0;
  const bool is_intact = kernels::Checksum{}.finish(head.data(), size) == word_at(start + size, 0);
  if (version > kLatestVersion) {
    fail(ErrorCode::kFormat, "it is .ften version {}{}, and this release reads up to version {}; upgrade flattensor",
         version, is_intact ? "" : " or damaged", kLatestVersion);
  }
  if (!is_intact) fail(ErrorCode::kFormat, "the index is damaged: its checksum does not match");
  require_sound(version >= kFirstVersion && flatbuffers::BufferHasIdentifier(start, ften::IndexIdentifier(), true) &&
                root->VerifyOffsetRequired(verifier, ften::Index::VT_TENSORS));

  int64_t room = std::ssize(head);
  verify_records<ften::TensorRecord>(verifier, *root, ften::Index::VT_TENSORS, "tensors", limits.tensors, room);
  verify_records<ften::MetadataRecord>(verifier, *root, ften::Index::VT_METADATA, "metadata entries",
                                       limits.metadata_entries, room);
}

void check_entry(const FtenEntry& entry, size_t position, uint64_t previous_end) {
  int64_t bytes = static_cast<int64_t>(entry.dtype == DType::kString ? kWordBytes : width_of(entry.dtype));
  for (const int64_t size : entry.shape) bytes = saturating_multiply(bytes, size);
  const auto needed = static_cast<uint64_t>(bytes);
  if (needed > kLargestSize || entry.length > kLargestSize - round_up(previous_end, kDataAlignment) ||
      previous_end > kLargestSize - kDataAlignment) {
    fail(ErrorCode::kLimit, "tensor {}, of shape {}, ends past the limit of 2^53 bytes", position, entry.shape);
  }
  if (entry.blocks) {
    if (entry.dtype != DType::kFloat32 || entry.requires_grad) {
      fail(ErrorCode::kFormat, "tensor {} is quantised, so it must be float32 with no gradient flag", position);
    }
  } else if (entry.dtype == DType::kString ? entry.length < needed : entry.length != needed) {
    fail(ErrorCode::kFormat, "tensor {} has {} bytes, but {} of shape {} takes {}", position, entry.length, entry.dtype,
         entry.shape, needed);
  }
  if (entry.offset != round_up(previous_end, kDataAlignment)) {
    fail(ErrorCode::kFormat, "tensor {} is not at the first multiple of 64 from byte {}", position, previous_end);
  }
  if (entry.requires_grad && !is_inexact(entry.dtype)) {
    fail(ErrorCode::kFormat, "tensor {} has the gradient flag, but is {}", position, entry.dtype);
  }
}

}  // namespace

FtenHead::FtenHead(std::span<const std::byte> bytes, const FtenLimits& limits) : bytes_(bytes) {
  verify_index(bytes, limits);
  uint64_t end = bytes.size();
  for (size_t position = 0; position < tensor_count(); ++position) {
    const FtenEntry entry = tensor(position);
    if (entry.blocks && index_of(bytes).version() < kVersionOfBlocks) {
      fail(ErrorCode::kFormat, "tensor {} is quantised, which needs version {}", position, kVersionOfBlocks);
    }
    check_entry(entry, position, end);
    end = entry.offset + entry.length;
  }
}

size_t FtenHead::tensor_count() const { return index_of(bytes_).tensors()->size(); }

FtenEntry FtenHead::tensor(size_t position) const {
  const ften::TensorRecord& record = *index_of(bytes_).tensors()->Get(static_cast<uint32_t>(position));
  if (record.dtype() >= kDTypes.size()) {
    fail(ErrorCode::kFormat, "tensor {} has the unknown dtype code {}", position, record.dtype());
  }
  const size_t rank = record.shape()->size();
  if (rank > kMaxRank) fail(ErrorCode::kLimit, "tensor {} has {} axes; the limit is {}", position, rank, kMaxRank);
  Dims shape;
  for (size_t axis = 0; axis < rank; ++axis) {
    const uint64_t size = word_at(record.shape()->Data(), axis);
    if (size > kLargestSize) fail(ErrorCode::kLimit, "tensor {} has an axis past the limit of 2^53", position);
    shape.push_back(static_cast<int64_t>(size));
  }
  const auto dtype = static_cast<DType>(record.dtype());
  std::optional<FtenBlocks> blocks;
  if (record.blocks()) blocks = {view_of(record.blocks()->encoding()), record.blocks()->size()};
  return {view_of(record.name()), dtype, shape, record.requires_grad(), record.offset(), record.length(),
          record.checksum(),      blocks};
}

size_t FtenHead::text_count() const { return 2 * size_t{flatbuffers::VectorLength(index_of(bytes_).metadata())}; }

std::string_view FtenHead::text(size_t position) const {
  const ften::MetadataRecord& record = *index_of(bytes_).metadata()->Get(static_cast<uint32_t>(position / 2));
  return view_of(position % 2 == 0 ? record.key() : record.value());
}

Tensor encode_ften_head(std::span<const FtenEntry> tensors, std::span<const std::string_view> keys_and_values) {
  flatbuffers::FlatBufferBuilder builder;
  builder.ForceDefaults(true);
  const auto add_text = [&](std::string_view text) { return builder.CreateString(text.data(), text.size()); };
  std::vector<flatbuffers::Offset<ften::TensorRecord>> records(tensors.size());
  for (size_t position = 0; position < records.size(); ++position) {
    const FtenEntry& entry = tensors[position];
    const auto name = add_text(entry.name);
    const auto shape = builder.CreateVector(reinterpret_cast<const uint64_t*>(entry.shape.begin()),
                                            static_cast<size_t>(entry.shape.size()));
    const auto blocks = entry.blocks ? ften::CreateBlocks(builder, add_text(entry.blocks->encoding), entry.blocks->size)
                                     : flatbuffers::Offset<ften::Blocks>();
    records[position] =
        ften::CreateTensorRecord(builder, name, static_cast<uint8_t>(entry.dtype), shape, entry.requires_grad,
                                 entry.offset, entry.length, entry.checksum, blocks);
  }
  std::vector<flatbuffers::Offset<ften::MetadataRecord>> metadata(keys_and_values.size() / 2);
  for (size_t position = 0; position < metadata.size(); ++position) {
    const auto key = add_text(keys_and_values[2 * position]);
    metadata[position] = ften::CreateMetadataRecord(builder, key, add_text(keys_and_values[2 * position + 1]));
  }
  const auto record_list = builder.CreateVector(records);
  const bool has_blocks = std::ranges::any_of(tensors, [](const FtenEntry& entry) { return entry.blocks.has_value(); });
  const auto index = ften::CreateIndex(builder, has_blocks ? kVersionOfBlocks : kFirstVersion, record_list,
                                       builder.CreateVector(metadata));
  ften::FinishSizePrefixedIndexBuffer(builder, index);

  const size_t size = builder.GetSize();
  Tensor head = Tensor::empty({static_cast<int64_t>(size + kWordBytes)}, DType::kUint8);
  std::memcpy(head.data(), builder.GetBufferPointer(), size);
  const uint64_t checksum = kernels::Checksum{}.finish(head.data(), size);
  std::memcpy(head.data() + size, &checksum, kWordBytes);
  return head;
}

Tensor encode_ften_strings(const Tensor& strings) {
  const Tensor source = dense(strings, DType::kString);
  const std::span elements(source.data<SharedBytes>(), source.size());
  const int64_t size = static_cast<int64_t>(elements.size() * kWordBytes) + string_bytes(source);
  Tensor bytes = Tensor::empty({size}, DType::kUint8);
  std::byte* text = bytes.data() + elements.size() * kWordBytes;
  size_t end = 0;
  for (size_t position = 0; position < elements.size(); ++position) {
    const std::string_view element = elements[position].view();
    end += element.copy(reinterpret_cast<char*>(text + end), element.size());
    bytes.data<uint64_t>()[position] = end;
  }
  return bytes;
}

Tensor decode_ften_strings(const Tensor& bytes, const Dims& shape) {
  const auto require_order = [](bool is_in_order) {
    if (!is_in_order) fail(ErrorCode::kFormat, "the offsets of a string tensor do not match its bytes");
  };
  const auto count = static_cast<size_t>(element_count(shape));
  require_order(count <= bytes.size() / kWordBytes);
  const std::string_view text(bytes.data<char>() + count * kWordBytes, bytes.size() - count * kWordBytes);
  Tensor strings = Tensor::empty(shape, DType::kString);
  size_t start = 0;
  for (size_t position = 0; position < count; ++position) {
    const uint64_t end = word_at(bytes.data(), position);
    require_order(start <= end && end <= text.size());
    strings.data<SharedBytes>()[position] = SharedBytes({text.data() + start, static_cast<size_t>(end) - start});
    start = static_cast<size_t>(end);
  }
  require_order(start == text.size());
  return strings;
}

}  // namespace ft::io
