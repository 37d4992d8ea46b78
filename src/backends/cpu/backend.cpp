#include "backends/cpu/backend.h"

#include <cstring>

#include "base/error.h"
#include "core/copy.h"
#include "core/elements.h"

namespace ft::cpu {
namespace {

Cpu cpu;
[[maybe_unused]] const Device* const kInstalled = current_device = host_device = &cpu;

MessagePart part_of(const Detail& detail) {
  if (detail.tensor == nullptr) return detail.value;
  const Scalar value = item(*detail.tensor);
  return value.exact_dtype() == DType::kInt64 ? MessagePart(value.integer()) : MessagePart(value.number());
}

}  // namespace

void Cpu::require(const Tensor& truths, const Requirement& requirement) {
  if (std::memchr(dense(truths).data(), 0, truths.size()) == nullptr) return;
  const auto& [first, second, third, fourth] = requirement.details;
  throw_error(requirement.code, requirement.pattern,
              {part_of(first), part_of(second), part_of(third), part_of(fourth)});
}

}  // namespace ft::cpu
