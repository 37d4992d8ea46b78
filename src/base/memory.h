#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace ft {

// A cache line, and the alignment of every tensor's storage.
inline constexpr size_t kAlignment = 64;

// Uninitialised, aligned memory. Failure is an OUT_OF_MEMORY error. Main thread only.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(uint64_t bytes);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(aligned_);
  }
  size_t size() const { return size_; }

  void swap(Buffer& other) noexcept;

  // Frees it early, filled with `poison` and by way of the quarantine.
  void retire(uint8_t poison);

 private:
  void* block_ = nullptr;
  void* aligned_ = nullptr;
  size_t size_ = 0;
};

// Like malloc and free, but they count the bytes and throw OUT_OF_MEMORY.
void* allocate_counted(uint64_t bytes, size_t padding);
void free_counted(void* block, size_t bytes, size_t padding);
size_t bytes_in_use();
// Until the next call, any one larger block is OUT_OF_MEMORY.
void limit_allocations(double bytes);

[[noreturn]] void fail_out_of_memory(uint64_t bytes_asked);

// The base of objects that `Ref` points to. Counts are not atomic: workers never touch them.
struct RefCounted {
  uint32_t references = 1;
};

// The attribute lets one be passed and returned in a register, which makes each call smaller.
template <class T>
class [[clang::trivial_abi]] Ref {
 public:
  Ref() = default;
  // Takes over the reference that `object` was made or released with.
  explicit Ref(T* object) : object_(object) {}
  Ref(const Ref& other) : object_(other.object_) {
    if (object_ != nullptr) ++object_->references;
  }
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { drop(object_); }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }
  T* release() { return std::exchange(object_, nullptr); }

 private:
  // Out of line: every op has several destructor calls, most of them on error paths.
  [[gnu::noinline]] static void drop(T* object) noexcept {
    if (object != nullptr && --object->references == 0) delete object;
  }

  T* object_ = nullptr;
};

}  // namespace ft
