// The rule of each primitive. The tape does not compile while one that primitives.def asks for is missing here.
#pragma once

#include "autograd/rule.h"
#include "primitives/elementwise.h"
#include "primitives/layers.h"
#include "primitives/movement.h"
#include "primitives/products.h"
#include "primitives/reductions.h"
#include "primitives/signals.h"
#include "primitives/vision.h"

namespace ft::autograd {

using namespace primitives;

Rule<Map> rule_of(const Map& primitive);
Rule<Select> rule_of(const Select& primitive);
Rule<Copy> rule_of(const Copy& primitive);
Rule<Reshape> rule_of(const Reshape& primitive);
Rule<Reinterpret> rule_of(const Reinterpret& primitive);
Rule<View> rule_of(const View& primitive);
Rule<AsStrided> rule_of(const AsStrided& primitive);
Rule<Concat> rule_of(const Concat& primitive);
Rule<Gather> rule_of(const Gather& primitive);
Rule<ScatterAdd> rule_of(const ScatterAdd& primitive);
Rule<Reduce> rule_of(const Reduce& primitive);
Rule<Scan> rule_of(const Scan& primitive);
Rule<Softmax> rule_of(const Softmax& primitive);
Rule<LogLikelihood> rule_of(const LogLikelihood& primitive);
Rule<Matmul> rule_of(const Matmul& primitive);
Rule<Linear> rule_of(const Linear& primitive);
Rule<Convolve> rule_of(const Convolve& primitive);
Rule<ConvolveTransposed> rule_of(const ConvolveTransposed& primitive);
Rule<Normalize> rule_of(const Normalize& primitive);
Rule<Attend> rule_of(const Attend& primitive);
Rule<Rotate> rule_of(const Rotate& primitive);
Rule<Resample> rule_of(const Resample& primitive);
Rule<MaxPool> rule_of(const MaxPool& primitive);
Rule<Sample> rule_of(const Sample& primitive);
Rule<PoolRegions> rule_of(const PoolRegions& primitive);
Rule<Fourier> rule_of(const Fourier& primitive);

}  // namespace ft::autograd
