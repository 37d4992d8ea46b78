// The innermost loops: a list of terms times one slice of a panel.
#pragma once

#include "kernels/blocks/terms.h"

namespace ft::kernels {

// A page and a line, so that they do not compete for one set of the cache.
inline constexpr size_t kSumsStride = 1024 + 16;

// One row, and a strip, take this many panels at a time, which fills the registers with sums.
inline constexpr size_t kRowPanels = 4;
inline constexpr size_t kStripPanels = 2;

// One slice of a panel.
struct PanelSlice {
  const uint8_t* units;
  size_t steps;         // In a group.
  const float* scales;  // As Slicing decodes them, like the mins.
  const float* mins;    // May be null.
};

inline constexpr size_t kPanelScales = kPanelOutputs * kMaxSliceGroups + 16;

// Adds to the sums of each row, or of each panel, which are kSumsStride apart. The panels' scales, and their mins,
// are kPanelScales apart.
using Tile = void (*)(const TermList& list, const PanelSlice* panels, float* sums);

// For one row, and units as they are stored. Null if this binary has none for the method.
Tile row_tile(const Slicing& slices, Method method);
// For kStripRows rows, and units of bytes.
Tile strip_tile(Method method);

}  // namespace ft::kernels
