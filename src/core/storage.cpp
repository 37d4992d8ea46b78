#include "core/storage.h"

#include <memory>

#include "base/shared_bytes.h"

namespace ft {

Storage::Storage(DType dtype, int64_t count) : dtype_(dtype), buffer_(static_cast<uint64_t>(count) * width_of(dtype)) {
  if (dtype_ == DType::kString) std::uninitialized_default_construct_n(buffer_.data<SharedBytes>(), count);
}

Storage::~Storage() {
  if (dtype_ == DType::kString) std::destroy_n(buffer_.data<SharedBytes>(), count());
}

}  // namespace ft
