#include "base/error.h"

#include <cmath>

namespace ft {

// Formats by hand because printf and iostreams would be a large share of the binary.
class MessageWriter {
 public:
  explicit MessageWriter(Error& error) : next_(error.message), last_(next_ + sizeof error.message - 1) {}

  void letter(char value) {
    if (next_ < last_) *next_++ = value;
  }

  void part(const MessagePart& value) {
    switch (value.type_) {
      case MessagePart::Type::kInteger: return integer(value.integer_);
      case MessagePart::Type::kReal: return real(value.real_);
      case MessagePart::Type::kText: return text(value.text_);
      case MessagePart::Type::kDims: return dims(*value.dims_);
    }
  }

 private:
  void text(std::string_view value) {
    for (const char each : value) letter(each);
  }

  void digits(uint64_t value) {
    if (value >= 10) digits(value / 10);
    letter(static_cast<char>('0' + value % 10));
  }

  void integer(int64_t value) {
    if (value < 0) letter('-');
    digits(value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value));
  }

  // Whole numbers below 2^64 are exact; others show six decimals.
  void real(double value) {
    if (std::isnan(value)) return text("NaN");
    if (value < 0) letter('-');
    value = std::fabs(value);
    if (std::isinf(value)) return text("Infinity");
    int exponent = 0;
    if (value >= 0x1p64) {
      for (; value >= 10; ++exponent) value /= 10;
    } else if (value != 0 && value < 1e-3) {
      for (; value < 1; --exponent) value *= 10;
    }
    if (value != std::floor(value)) value += 5e-7;
    digits(static_cast<uint64_t>(value));
    auto millionths = static_cast<int>((value - std::floor(value)) * 1e6);
    if (millionths != 0) letter('.');
    for (; millionths != 0; millionths = millionths % 100000 * 10) integer(millionths / 100000);
    if (exponent == 0) return;
    letter('e');
    integer(exponent);
  }

  void dims(const Dims& values) {
    letter('[');
    for (int axis = 0; axis < values.size(); ++axis) {
      if (axis > 0) text(", ");
      integer(values[axis]);
    }
    letter(']');
  }

  char* next_;
  char* last_;
};

void throw_error(ErrorCode code, const char* pattern, std::initializer_list<MessagePart> parts) {
  Error error{code, {}};
  MessageWriter writer(error);
  const MessagePart* part = parts.begin();
  for (; *pattern != '\0'; ++pattern) {
    if (pattern[0] == '{' && pattern[1] == '}' && part != parts.end()) {
      writer.part(*part++);
      ++pattern;
    } else {
      writer.letter(*pattern);
    }
  }
  throw Error(error);
}

}  // namespace ft
