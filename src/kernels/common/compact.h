#pragma once

// For code that only directs the loops.
#define FT_COMPACT [[clang::minsize, gnu::noinline]]
