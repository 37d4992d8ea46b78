#include "devices.h"

#include <emscripten/em_js.h>

#include "backends/gpu/backend.h"
#include "base/error.h"

// web/webgpu/start.ts sets it. Past 2 GiB, the addresses arrive as negative numbers.
// clang-format off
EM_JS(double, submit_to_gpu, (ft::gpu::Command command, const void* attributes, const ft::Tensor* operands, size_t count,
                              const ft::Tensor* result, ft::Error* error), {
  return Module['submitToGpu'](command, attributes, operands, count, result, error);
})
// clang-format on

namespace ft::bindings {
namespace {

Device* preferred = nullptr;

}  // namespace

void prefer_gpu(bool prefers) {
  is_gpu_in_use = true;
  preferred = prefers ? &gpu::device(submit_to_gpu) : host_device;
}

void choose_device(std::span<const Slot> arguments, bool needs_host, const char* op) {
  Device* found = needs_host ? host_device : nullptr;
  for (const Slot* slot = arguments.data(); slot < arguments.data() + arguments.size(); slot = after(slot)) {
    if (slot->tag != Tag::kTensor && slot->tag != Tag::kWeight) continue;
    Device* own = slot->tag == Tag::kTensor ? &slot->tensor->storage().device() : &slot->weight->body().device;
    if (found != nullptr && found != own) {
      fail(ErrorCode::kDevice, needs_host
                                   ? "the tensor is on the GPU; get its values with `await x.cpu()`"
                                   : "the operands are on two devices; move them with `x.gpu()` or `await x.cpu()`");
    }
    found = own;
  }
  enter_device(found != nullptr ? *found : *preferred, op);
}

void enter_device(Device& device, const char* op) {
  current_device = &device;
  if (&device != host_device) gpu::begin(op);
}

}  // namespace ft::bindings
