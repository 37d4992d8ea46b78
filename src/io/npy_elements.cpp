#include "io/npy_elements.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "base/error.h"
#include "base/shared_bytes.h"
#include "core/copy.h"

namespace ft::io {
namespace {

constexpr size_t kMaxUtf8Bytes = 4;

bool is_character(uint32_t point) { return point < 0xD800 || (point > 0xDFFF && point <= 0x10FFFF); }

int utf8_length(uint32_t point) {
  if (point < 0x800) return point < 0x80 ? 1 : 2;
  return point < 0x10000 ? 3 : 4;
}

char* put_utf8(char* target, uint32_t point) {
  if (!is_character(point)) fail(ErrorCode::kFormat, "a string holds code point {}, which is no character", point);
  const int length = utf8_length(point);
  for (int index = length - 1; index > 0; --index, point >>= 6)
    target[index] = static_cast<char>(0x80 | (point & 0x3F));
  target[0] = static_cast<char>(length == 1 ? point : (0xF00U >> length) | point);
  return target + length;
}

// Returns the number of code points, or -1 unless `text` is UTF-8. `points` may be null.
int64_t decode_utf8(std::string_view text, uint32_t* points) {
  int64_t count = 0;
  for (size_t next = 0; next < text.size(); ++count) {
    const auto lead = static_cast<uint8_t>(text[next++]);
    const int ones = std::countl_one(lead);
    uint32_t point = lead & (0x7FU >> ones);
    for (int left = ones - 1; left > 0; --left) {
      if (next == text.size() || (text[next] & 0xC0) != 0x80) return -1;
      point = (point << 6) | (text[next++] & 0x3F);
    }
    if (ones == 1 || !is_character(point) || utf8_length(point) != std::max(ones, 1)) return -1;
    if (points != nullptr) points[count] = point;
  }
  return count;
}

}  // namespace

void swap_bytes(const Tensor& x) {
  const size_t width = width_of(real_dtype(x.dtype()));
  std::byte* element = x.data();
  for (size_t left = x.size() * (is_complex(x.dtype()) ? 2 : 1); left > 0; --left, element += width)
    std::reverse(element, element + width);
}

Tensor strings_from_rows(const Tensor& rows) {
  Tensor strings = Tensor::empty({rows.dim(0)}, DType::kString);
  if (rows.size() == 0) return strings;
  const auto length = static_cast<size_t>(rows.dim(1));
  const Buffer encoded(uint64_t{length} * kMaxUtf8Bytes);
  for (size_t row = 0; row < strings.size(); ++row) {
    std::string_view text(rows.data<char>() + row * length, length);
    if (rows.dtype() == DType::kUint32) {
      char* end = encoded.data<char>();
      for (const uint32_t point : std::span(rows.data<uint32_t>() + row * length, length)) end = put_utf8(end, point);
      text = {encoded.data<char>(), end};
    }
    while (text.ends_with('\0')) text.remove_suffix(1);
    strings.data<SharedBytes>()[row] = SharedBytes(text);
  }
  return strings;
}

Tensor rows_from_strings(const Tensor& x) {
  const Tensor source = dense(x);
  const std::span strings(source.data<SharedBytes>(), source.size());
  int64_t most_bytes = 1;
  int64_t most_points = 1;
  bool is_text = true;
  for (const SharedBytes& each : strings) {
    if (each.view().ends_with('\0')) {
      fail(ErrorCode::kFormat, "NumPy drops the NUL that one of the strings ends with; use the format 'ften'");
    }
    const int64_t points = decode_utf8(each.view(), nullptr);
    is_text = is_text && points >= 0;
    most_points = std::max(most_points, points);
    most_bytes = std::max<int64_t>(most_bytes, std::ssize(each.view()));
  }

  const Dims shape{static_cast<int64_t>(strings.size()), is_text ? most_points : most_bytes};
  Tensor rows = Tensor::empty(shape, is_text ? DType::kUint32 : DType::kUint8);
  const size_t row_bytes = static_cast<size_t>(shape[1]) * width_of(rows.dtype());
  std::memset(rows.data(), 0, strings.size() * row_bytes);
  for (size_t row = 0; row < strings.size(); ++row) {
    void* target = rows.data() + row * row_bytes;
    const std::string_view text = strings[row].view();
    if (is_text) {
      decode_utf8(text, static_cast<uint32_t*>(target));
    } else {
      std::memcpy(target, text.data(), text.size());
    }
  }
  return rows;
}

}  // namespace ft::io
