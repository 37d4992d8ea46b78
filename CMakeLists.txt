# Under Emscripten this builds the two wasm binaries; natively, the sanitized tests and fuzzers.
# `npm run build` and `npm test` drive it.
cmake_minimum_required(VERSION 3.24)
project(flattensor CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A switch names every enumerator, so that a new one cannot fall into a default.
add_compile_options(-Werror=switch -Werror=switch-enum)
# Integers wrap, and a product and a sum fuse only where a kernel asks for it.
add_compile_options(-Wall -Wextra -fwrapv -fno-strict-aliasing -ffp-contract=off -fno-math-errno)

include(cmake/schemas.cmake)
include_directories(src)

file(GLOB_RECURSE KERNEL_SOURCES CONFIGURE_DEPENDS src/kernels/*.cpp)
file(GLOB_RECURSE LIBRARY_SOURCES CONFIGURE_DEPENDS src/*.cpp)
list(REMOVE_ITEM LIBRARY_SOURCES ${KERNEL_SOURCES})

# Precompiled, since parsing these again for each file would be most of the build.
set(STANDARD_HEADERS <algorithm> <array> <atomic> <bit> <cmath> <limits> <memory> <optional> <span> <string_view> <vector>)

if(EMSCRIPTEN)
  include(cmake/wasm.cmake)
else()
  include(cmake/native.cmake)
endif()
