// What JavaScript sees of the module, besides the exports of workers.cpp. Emscripten declares it for TypeScript.
#include <emscripten/bind.h>
#include <emscripten/em_macros.h>

#include <cstdlib>
#include <new>
#include <string_view>

#include "base/blocks.h"
#include "base/parallel.h"
#include "devices.h"
#include "kernels/common/variant.h"
#include "op_table.h"
#include "ops/fusion/deferral.h"

namespace ft::bindings {
namespace {

// Addresses cross as unsigned numbers, so that those past 2 GiB stay positive.
using Address = uintptr_t;

const Tensor& tensor_at(Address address) { return *reinterpret_cast<const Tensor*>(address); }

Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

Slot* frame = nullptr;

// Keeps what the frame holds. Returns 0, and changes nothing, if memory is full.
Address resize_frame(size_t slots) {
  void* resized = std::realloc(frame, slots * sizeof(Slot));
  if (resized == nullptr) {
    free_spare_blocks();
    resized = std::realloc(frame, slots * sizeof(Slot));
  }
  if (resized != nullptr) frame = static_cast<Slot*>(resized);
  return address_of(resized);
}

// The name is the frame's first argument.
Address find_op() {
  const std::string_view name(reinterpret_cast<const char*>(frame + 1), frame->count);
  for (const OpFamily* family = OpFamily::first; family != nullptr; family = family->next) {
    for (const Op& op : family->ops) {
      if (name == op.name) return address_of(&op);
    }
  }
  return 0;
}

Takes taken_by(const Op* op) {
  const OpFamily* family = OpFamily::first;
  while (op < family->ops.data() || op >= family->ops.data() + family->ops.size()) family = family->next;
  return family->takes;
}

}  // namespace

// Every op passes through these two, and Embind's wrappers would be a third of a small op's time.
extern "C" EMSCRIPTEN_KEEPALIVE void call(const Op* op, size_t slots) {
  fusion::is_on = fusion::has_begun && taken_by(op) == Takes::kDeferred;
  try {
    if (is_gpu_in_use) choose_device({frame, slots}, taken_by(op) == Takes::kOnHost, op->name);
    (*op)(frame, slots);
  } catch (const Error& error) {
    write_result(*frame, error);
  }
}

extern "C" EMSCRIPTEN_KEEPALIVE void release(Tag tag, void* handle) {
  if (tag == Tag::kWeight) return delete static_cast<Weight*>(handle);
  delete static_cast<Tensor*>(handle);
}

// Called on a worker's own instance, which has no Embind glue.
extern "C" EMSCRIPTEN_KEEPALIVE void work() { run_worker(); }

// The linker makes this function.
extern "C" void __wasm_init_tls(void* base);

EMSCRIPTEN_BINDINGS(flattensor) {
  // Only Emscripten's thread runtimes call this, and without it no `catch` can match.
  __wasm_init_tls(__builtin_wasm_tls_base());

  using namespace emscripten;
  // These take an address, since making one of Embind's own handles costs more than a small op.
  class_<Tensor>("Tensor")
      .class_function(
          "dtype", +[](Address x) { return static_cast<size_t>(tensor_at(x).dtype()); })
      .class_function(
          "rank", +[](Address x) { return static_cast<size_t>(tensor_at(x).rank()); })
      .class_function(
          "dim", +[](Address x, int axis) { return static_cast<double>(tensor_at(x).dim(axis)); })
      .class_function(
          "stride", +[](Address x, int axis) { return static_cast<double>(tensor_at(x).strides()[axis]); })
      .class_function(
          "isContiguous", +[](Address x) { return tensor_at(x).is_contiguous(); })
      .class_function(
          "isReadOnly", +[](Address x) { return tensor_at(x).is_read_only(); })
      .class_function(
          "isOnHost", +[](Address x) { return tensor_at(x).storage().is_on_host(); })
      .class_function("requiresGrad", +[](Address x) { return tensor_at(x).requires_grad(); });
  function("findOp", &find_op);
  function("resizeFrame", &resize_frame);
  function("bytesInUse", &bytes_in_use);
  function("isRelaxed", &kernels::is_relaxed);
}

}  // namespace ft::bindings

// A failed `new` becomes the one error type, and says how much it asked for.
void* operator new(size_t bytes) {
  void* block = ft::allocate_block(bytes);
  if (block == nullptr) ft::fail_out_of_memory(bytes);
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, size_t bytes) noexcept {
  if (block != nullptr) ft::free_block(block, bytes);
}
