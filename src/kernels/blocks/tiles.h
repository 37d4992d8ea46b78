// The innermost loops: a list of terms times one slice of a panel.
#pragma once

#include "kernels/blocks/terms.h"

namespace ft::kernels {

inline constexpr size_t kBlockOutputs = 128;

struct PanelSlice {
  const uint8_t* units;
  size_t steps;         // In a group.
  const float* scales;  // [group][output], like the mins.
  const float* mins;    // May be null.
};

// Adds to the panel's eight sums in each row. Rows of sums are kBlockOutputs apart.
using Tile = void (*)(const TermList& list, const PanelSlice& panel, float* sums);

// For one row, and units as they are stored. Null if this binary has none for the method.
Tile row_tile(const Slicing& slices, Method method);
// For kStripRows rows, and units of bytes.
Tile strip_tile(Method method);

}  // namespace ft::kernels
