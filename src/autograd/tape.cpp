#include "autograd/tape.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "core/watch.h"
#include "ops/common/run.h"
#include "ops/shape/views.h"

namespace ft::autograd {
namespace {

uint64_t node_count = 0;

// Numbers are reused, so that JavaScript's table of rules is no longer than the most ever in use.
// Each entry holds the next free number.
std::vector<int32_t> user_rule_numbers;
int32_t free_user_rule = -1;

void link_result(const char* name, std::span<const Tensor> inputs, const Tensor& result, Reads reads) {
  // The leaves' nodes come first, to keep serial numbers in order.
  for (const Tensor& input : inputs) {
    if (input && input.requires_grad()) ensure_node(input);
  }
  auto node = std::make_unique<Node>();
  const auto save = [](const Tensor& tensor) { return Watch::view_of(tensor, Watch::Aim::kNotice); };
  node->is_leaf = false;
  node->name = name;
  // An input that is read may be a packed weight, which the rule holds.
  node->has_saved = reads != kNothing;
  node->inputs = std::vector<Input>(inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Tensor& tensor = inputs[index];
    if (!tensor) continue;
    Input& input = node->inputs[index];
    input.dtype = tensor.dtype();
    input.shape = tensor.shape();
    if ((reads & kEveryInput) != 0 || (index < 8 && (reads & (kInput0 << index)) != 0)) input.saved = save(tensor);
    if (!tensor.requires_grad()) continue;
    input.source = node_of(tensor);
    ++input.source->references;
  }
  if ((reads & kResult) != 0) node->result = save(result);
  result.set_link(node.release());
}

// If every gradient from an op would meet a refusal at once, one of those. Its result can share that node, so that
// a loop of such ops builds no tape.
Node* common_refusal(std::span<const Tensor> inputs) {
  Node* found = nullptr;
  for (const Tensor& input : inputs) {
    if (!input || !input.requires_grad()) continue;
    found = node_of(input);
    if (found == nullptr || found->refusal == nullptr || !found->is_spent) return nullptr;
  }
  return found;
}

}  // namespace

Node::Node() : serial(++node_count) {}

Node::~Node() {
  spend();
  if (user_rule >= 0) user_rule_numbers[static_cast<size_t>(user_rule)] = std::exchange(free_user_rule, user_rule);
}

void Node::spend() {
  // A long chain would overflow the stack if each node freed the next, so the outermost call frees all.
  static Node* to_free = nullptr;
  static bool is_freeing = false;
  for (const Input& input : inputs) {
    if (input.source != nullptr && --input.source->references == 0) {
      input.source->next_to_free = std::exchange(to_free, input.source);
    }
  }
  std::vector<Input>().swap(inputs);
  result = {};
  rule.reset();
  is_spent = true;
  if (std::exchange(is_freeing, true)) return;
  while (to_free != nullptr) delete std::exchange(to_free, to_free->next_to_free);
  is_freeing = false;
}

void Node::check_usable() const {
  if (is_leaf) return;
  if (refusal != nullptr) fail(ErrorCode::kGrad, "{}", refusal);
  // Ops that only serve others have a leading underscore.
  const char* shown = name[0] == '_' ? name + 1 : name;
  if (is_spent) {
    fail(ErrorCode::kGrad,
         "an earlier backward pass freed the tape at {}; compute the result again, or give that pass retainGraph",
         shown);
  }
  if (result) result.settle();
  for (const Input& input : inputs) {
    if (input.saved) input.saved.settle();
  }
  if (Watch::has_changed(result) || std::ranges::any_of(inputs, Watch::has_changed, &Input::saved)) {
    fail(ErrorCode::kGrad,
         "a tensor that {} saved for its gradient was then changed in place, by an op, an optimiser step or a "
         "write to its data; change it after the backward pass, or change a clone()",
         shown);
  }
}

Node& ensure_node(const Tensor& tensor) {
  if (tensor.link() == nullptr) {
    tensor.set_link(new Node);
    node_of(tensor)->dtype = tensor.dtype();
  }
  return *node_of(tensor);
}

void record_rule(const char* name, std::unique_ptr<const RecordedRule> rule, const ReadsOfInputs& reads,
                 std::span<const Tensor> inputs, const Tensor& result) {
  if (Node* refusal = common_refusal(inputs)) {
    ++refusal->references;
    return result.set_link(refusal);
  }
  Reads wanted = kNothing;
  for (size_t index = 0; index < std::min(inputs.size(), reads.size()); ++index) {
    if (inputs[index] && inputs[index].requires_grad()) wanted |= reads[index];
  }
  link_result(name, inputs, result, wanted);
  node_of(result)->rule = std::move(rule);
}

int32_t record_user_rule(const Tensor& result, std::span<const Tensor> inputs) {
  if (!wants_gradient(inputs) || !is_inexact(result.dtype())) return -1;
  if (free_user_rule < 0) {
    user_rule_numbers.push_back(-1);
    free_user_rule = static_cast<int32_t>(user_rule_numbers.size()) - 1;
  }
  link_result("a custom rule", inputs, result, kEveryInput | kResult);
  return node_of(result)->user_rule =
             std::exchange(free_user_rule, user_rule_numbers[static_cast<size_t>(free_user_rule)]);
}

void record_refusal(const Tensor& result, const Tensor& source, const char* why) {
  if (!is_grad_enabled || !is_inexact(result.dtype())) return;
  link_result("", {&source, 1}, result, kNothing);
  node_of(result)->refusal = why;
  if (!source) node_of(result)->spend();
}

}  // namespace ft::autograd
