#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/tensor.h"

namespace ft {

// Takes either sizes or factors, for the axes after the first two.
Tensor interpolate(const Tensor& x, const std::optional<Dims>& size, std::span<const double> factors,
                   std::string_view mode, bool aligns_corners, bool antialiases);

}  // namespace ft
