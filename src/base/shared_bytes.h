#pragma once

#include <cstdint>
#include <string_view>

#include "base/dtype.h"

namespace ft {

// One element of a string tensor: an immutable, ref-counted run of bytes. All-zero bits are the
// empty string. Copying changes a count, so only the main thread may do it.
class alignas(kStringWidth) SharedBytes {
 public:
  SharedBytes() = default;
  explicit SharedBytes(std::string_view bytes);
  SharedBytes(const SharedBytes& other);
  SharedBytes& operator=(const SharedBytes& other);
  ~SharedBytes();

  std::string_view view() const;

 private:
  struct Header {
    uint32_t references;
    uint32_t size;
  };

  Header* header_ = nullptr;
};

static_assert(sizeof(SharedBytes) == kStringWidth);

}  // namespace ft
