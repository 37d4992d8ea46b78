// The tape is a graph with a node for each tensor that requires gradients. A tensor owns its node,
// and a node those of its inputs, so dropping a result frees whatever only it needed.
#pragma once

#include <memory>
#include <vector>

#include "autograd/rule.h"
#include "primitives/movement.h"

namespace ft::autograd {

struct Input {
  Node* source = nullptr;  // A counted reference, or null if no gradient goes this way.
  Tensor saved;            // Watched, like the saved result.
  DType dtype{};
  Dims shape;
};

// A primitive, kept with its rule.
class RecordedRule {
 public:
  virtual ~RecordedRule() = default;
  virtual void backward(Backward& step) const = 0;

  // Whether the result is the first input's elements, or some of them, and nothing else.
  bool only_moves = false;
  // If so, which they are. Null stands for all of them, in row-major order.
  const primitives::View* view = nullptr;
};

struct Node : GradientLink {
  Node();
  ~Node() override;

  // Frees the saved tensors and the way to the inputs. A later pass through here is an error.
  void spend();
  // A GRAD error unless a backward pass can go through.
  void check_usable() const;

  const char* name = nullptr;
  // Null for a leaf, a refusal, a spent node and a rule that JavaScript runs.
  std::unique_ptr<const RecordedRule> rule;
  // For a node that no gradient can pass, why not.
  const char* refusal = nullptr;
  std::vector<Input> inputs;
  Tensor result;
  // Greater than that of every node that this one depends on.
  uint64_t serial;
  // For a rule that JavaScript runs, its number there; or else -1.
  int32_t user_rule = -1;
  // For a leaf, that of its tensor.
  DType dtype{};
  bool has_saved = false;
  bool is_spent = false;

  // Scratch for planning a pass, and for freeing without recursion.
  int32_t position = -1;
  Node* next_to_free = nullptr;
};

inline Node* node_of(const Tensor& tensor) { return static_cast<Node*>(tensor.link()); }

// The node of a tensor that requires gradients. A leaf gets one on first use.
Node& ensure_node(const Tensor& tensor);

// Links `result` to a new node, which saves what its wanted gradients read.
void record_rule(const char* name, std::unique_ptr<const RecordedRule> rule, const ReadsOfInputs& reads,
                 std::span<const Tensor> inputs, const Tensor& result);

// Records `result`, with all the inputs saved, under a rule that JavaScript runs. Returns a number for
// the rule that no other live node has, or -1 if nothing was recorded.
int32_t record_user_rule(const Tensor& result, std::span<const Tensor> inputs);

// Marks `result`, a new tensor, as depending on others in a way that has no rule. A pass that needs a gradient through
// it fails with `why`. That is any pass at all, unless `source` says what it depends on.
void record_refusal(const Tensor& result, const Tensor& source, const char* why);

}  // namespace ft::autograd
