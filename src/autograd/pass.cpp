#include "autograd/pass.h"

#include <algorithm>

#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"

namespace ft::autograd {
namespace {

// A longer chain of views is followed in stages of this many, so that the time stays linear in its length.
constexpr int kMostViewsFollowed = 16;

void check_gradient(const Tensor& gradient, const Dims& shape) {
  require_numbers(gradient.dtype());
  if (gradient.shape() != shape) {
    fail(ErrorCode::kGrad, "a tensor of shape {} needs a gradient of that shape, got {}", shape, gradient.shape());
  }
}

Tensor first_gradient(const Tensor& root, const Tensor& seed) {
  if (!is_inexact(root.dtype()))
    fail(ErrorCode::kGrad, "only a float or complex tensor has gradients, got {}", root.dtype());
  if (seed) {
    check_gradient(seed, root.shape());
    return conj(dense(seed.detached(), lane_dtype(root.dtype())));
  }
  if (is_complex(root.dtype()))
    fail(ErrorCode::kGrad, "needs a real result, got {}; take real() or abs()", root.dtype());
  if (root.size() != 1) {
    fail(ErrorCode::kGrad, "needs a result with one element, or else a gradient to start from; got shape {}",
         root.shape());
  }
  return full(root.shape(), 1.0, working_float(root.dtype()));
}

}  // namespace

BackwardPass::BackwardPass(const Tensor& root, const Tensor& seed, std::optional<std::span<const Tensor>> targets,
                           bool retains_tape)
    : has_targets_(targets.has_value()), retains_tape_(retains_tape) {
  Tensor gradient = first_gradient(root, seed);
  if (!targets && !root.requires_grad()) {
    fail(ErrorCode::kGrad,
         "the tensor does not require gradients: none of its inputs has requiresGrad, or it was made inside noGrad()");
  }
  uint64_t oldest_serial = targets ? UINT64_MAX : 0;
  const std::span<const Tensor> leaves = targets.value_or(std::span<const Tensor>());
  for (const Tensor& leaf : leaves) oldest_serial = std::min(oldest_serial, ensure_node(leaf).serial);
  if (root.requires_grad()) plan(ensure_node(root), oldest_serial);

  for (const Tensor& leaf : leaves) {
    const Node& node = *node_of(leaf);
    target_positions_.push_back(is_planned(node) ? node.position : -1);
    if (is_planned(node)) steps_[static_cast<size_t>(node.position)].is_wanted = true;
  }
  for (Step& step : steps_) {
    const bool is_other_leaf = step.node->is_leaf && !step.is_wanted;
    if (is_other_leaf || step.node->serial < oldest_serial) note_other(*step.node.get());
    for (size_t index = 0; index < step.node->inputs.size(); ++index) {
      int32_t& source = sources_[step.first_source + index];
      if (const Node* node = step.node->inputs[index].source; node != nullptr && source < 0) note_other(*node);
      if (source >= 0 && !steps_[static_cast<size_t>(source)].is_wanted) source = -1;
      step.is_wanted = step.is_wanted || source >= 0;
    }
    if (step.is_wanted) step.node->check_usable();
  }
  remaining_ = steps_.size();
  if (remaining_ != 0) steps_.back().gradient = std::move(gradient);
}

void BackwardPass::note_other(const Node& node) {
  reaches_others_ = reaches_others_ || !node.is_leaf || node.is_collecting;
}

// A position left by another pass fails this test.
bool BackwardPass::is_planned(const Node& node) const {
  const auto position = static_cast<size_t>(node.position);
  return position < steps_.size() && steps_[position].node.get() == &node;
}

// Depth first, with its own stack. A node older than every target cannot lead to one.
void BackwardPass::plan(Node& root, uint64_t oldest_serial) {
  std::vector<std::pair<Node*, size_t>> path{{&root, 0}};
  while (!path.empty()) {
    auto& [node, next_input] = path.back();
    if (next_input == node->inputs.size()) {
      add_step(*node, oldest_serial);
      path.pop_back();
    } else if (Node* source = node->inputs[next_input++].source;
               source != nullptr && source->serial >= oldest_serial && !is_planned(*source)) {
      path.emplace_back(source, 0);
    }
  }
}

void BackwardPass::add_step(Node& node, uint64_t oldest_serial) {
  const size_t first_source = sources_.size();
  for (const Input& input : node.inputs) {
    sources_.push_back(input.source != nullptr && is_planned(*input.source) ? input.source->position : -1);
  }
  // A spent node has lost its inputs, so it counts as wanted, and is then refused.
  const bool is_wanted =
      node.is_leaf ? !has_targets_ && node.is_collecting : node.is_spent && node.serial >= oldest_serial;
  node.position = static_cast<int32_t>(steps_.size());
  ++node.references;
  steps_.push_back({Ref<Node>(&node), {}, first_source, is_wanted});
}

// Through views, to the gradient of what they view. A part of `x.T` then costs its own size, and not that of x.
Tensor BackwardPass::total_of(const Step& step, size_t index, int reach) {
  const Input& input = step.node->inputs[index];
  const DType dtype = lane_dtype(input.dtype);
  Step& source = steps_[static_cast<size_t>(sources_[step.first_source + index])];
  const RecordedRule* rule = source.node->rule.get();
  if (reach != 0 && rule != nullptr && rule->only_moves && input.shape.product() != 0 &&
      sources_[source.first_source] >= 0 && lane_dtype(source.node->inputs[0].dtype) == dtype) {
    const Tensor whole = total_of(source, 0, reach - 1);
    if (rule->view != nullptr) return view_alike(whole, *rule->view, input.shape);
    if (const std::optional<Layout> layout = whole.layout().reshaped(input.shape)) return whole.view(*layout);
  }
  Tensor& sum = source.gradient;
  if (!sum) sum = zeros(input.shape, dtype);
  if (!sum.is_exclusive()) sum = copy_of(sum, dtype);
  return sum;
}

void BackwardPass::run_step(FunctionRef<void(Backward&)> rule) {
  const NoGrad unrecorded;
  Step& step = steps_[remaining_ - 1];
  Node& node = *step.node.get();
  // A rule in JavaScript may have changed things since the pass was planned.
  if (has_paused_) node.check_usable();
  const auto own = [&](int index) {
    const int32_t source = sources_[step.first_source + static_cast<size_t>(index)];
    return source < 0 ? nullptr : &steps_[static_cast<size_t>(source)].gradient;
  };
  const auto in_place = [&](int index) { return total_of(step, static_cast<size_t>(index), kMostViewsFollowed); };
  Backward backward(node, std::move(step.gradient), {own, in_place});
  // A view has no gradient of its own if all of it went straight to what it views.
  if (backward.gradient()) rule(backward);
  for (int index = 0; index < backward.input_count(); ++index) {
    if (backward.wants(index) && !*own(index)) backward.total(index);
  }
  // A node that saved nothing stays valid, so that a view of a parameter can serve many steps. The
  // root never does, since a second pass from it would silently double the gradients.
  if (!retains_tape_ && (node.has_saved || remaining_ == steps_.size())) node.spend();
  step.node = {};
  --remaining_;
}

int32_t BackwardPass::advance() {
  while (remaining_ != 0) {
    const Step& step = steps_[remaining_ - 1];
    if (!step.is_wanted || step.node->is_leaf) {
      --remaining_;
    } else if (step.node->user_rule >= 0) {
      if (std::exchange(has_paused_, true)) step.node->check_usable();
      return step.node->user_rule;
    } else {
      run_step([&](Backward& backward) { step.node->rule->backward(backward); });
    }
  }
  return -1;
}

std::vector<Tensor> BackwardPass::paused_tensors() const {
  const Step& step = steps_[remaining_ - 1];
  // A copy, since other steps may share the gradient's storage, and nothing can refuse a write to `data`.
  Tensor gradient = conj(copy_of(step.gradient, step.node->result.dtype()));
  gradient.make_read_only();
  std::vector<Tensor> tensors{gradient, step.node->result};
  for (const Input& input : step.node->inputs) tensors.push_back(input.saved);
  return tensors;
}

void BackwardPass::resume(std::span<const Tensor> gradients) {
  run_step([&](Backward& step) {
    if (std::ssize(gradients) != step.input_count()) {
      fail(ErrorCode::kGrad, "a custom rule must give a gradient or null for each of its {} inputs, got {}",
           step.input_count(), gradients.size());
    }
    for (int index = 0; index < step.input_count(); ++index) {
      const Tensor& gradient = gradients[static_cast<size_t>(index)];
      if (!gradient || !step.wants(index)) continue;
      check_gradient(gradient, step.shape(index));
      // A copy, since the rule may reuse its tensor before the pass ends.
      step.give(index, conj(copy_of(gradient, step.dtype(index))));
    }
  });
}

std::vector<Tensor> BackwardPass::finish() {
  const NoGrad unrecorded;
  const auto is_leaf = [](const Step& step) { return step.is_wanted && step.node; };
  // Whatever can run out of memory comes before any leaf changes.
  for (Step& step : steps_) {
    if (!is_leaf(step)) continue;
    const DType dtype = step.node->dtype;
    if (!step.gradient.is_exclusive() || step.gradient.dtype() != dtype) step.gradient = copy_of(step.gradient, dtype);
    step.gradient = conj(step.gradient);
  }
  std::vector<Tensor> gradients;
  gradients.reserve(target_positions_.size());
  for (const int32_t position : target_positions_) {
    gradients.push_back(position < 0 ? Tensor() : steps_[static_cast<size_t>(position)].gradient);
  }
  for (Step& step : steps_) {
    if (has_targets_ || !is_leaf(step) || !step.node->is_collecting) continue;
    Tensor& sum = step.node->gradient;
    sum = sum ? binary(ElementOp::kAdd, sum, step.gradient, Out(sum)) : std::move(step.gradient);
  }
  return gradients;
}

Tensor gradient_of(const Tensor& x) { return x.link() != nullptr ? x.link()->gradient : Tensor(); }

void set_gradient(const Tensor& x, const Tensor& gradient) {
  if (!gradient) {
    if (x.link() != nullptr) x.link()->gradient = {};
    return;
  }
  if (!x.requires_grad() || !ensure_node(x).is_leaf) {
    fail(ErrorCode::kGrad, "only a leaf that requires gradients can be given one");
  }
  check_gradient(gradient, x.shape());
  x.link()->gradient = copy_of(gradient, x.dtype());
}

}  // namespace ft::autograd
