#include "base/shared_bytes.h"

#include <cstring>
#include <utility>

#include "base/memory.h"

namespace ft {

SharedBytes::SharedBytes(std::string_view bytes) {
  if (bytes.empty()) return;
  header_ = static_cast<Header*>(allocate_counted(bytes.size(), sizeof(Header)));
  *header_ = {1, static_cast<uint32_t>(bytes.size())};
  std::memcpy(header_ + 1, bytes.data(), bytes.size());
}

SharedBytes::SharedBytes(const SharedBytes& other) : header_(other.header_) {
  if (header_ != nullptr) ++header_->references;
}

SharedBytes& SharedBytes::operator=(const SharedBytes& other) {
  SharedBytes copy(other);
  std::swap(header_, copy.header_);
  return *this;
}

SharedBytes::~SharedBytes() {
  if (header_ != nullptr && --header_->references == 0) free_counted(header_, header_->size, sizeof(Header));
}

std::string_view SharedBytes::view() const {
  if (header_ == nullptr) return "";
  return {reinterpret_cast<const char*>(header_ + 1), header_->size};
}

}  // namespace ft
