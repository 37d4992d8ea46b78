#pragma once

#include <cstdint>

namespace ft {

enum class ScanOp : uint8_t { kSum, kProduct };

}  // namespace ft
