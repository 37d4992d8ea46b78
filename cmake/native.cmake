# The GoogleTest programs and the fuzzers, all under sanitizers.
option(FUZZERS_ONLY "Leave out what needs GoogleTest" OFF)
find_package(Threads REQUIRED)
include(CheckCXXSourceCompiles)

# Vectors wider than a register cross only calls that are inlined, so their ABI does not matter.
add_compile_options(-g1 -fno-omit-frame-pointer -Wno-psabi)
link_libraries(Threads::Threads)

add_library(sanitized INTERFACE)
target_compile_options(sanitized INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
target_link_options(sanitized INTERFACE -fsanitize=address,undefined)

function(add_layer name level)
  add_library(${name} OBJECT ${ARGN})
  target_compile_options(${name} PRIVATE ${level})
  target_precompile_headers(${name} PRIVATE ${STANDARD_HEADERS})
  target_link_libraries(${name} PRIVATE sanitized)
  add_dependencies(${name} schemas)
endfunction()

# Optimising instrumented code is slow, so it is kept for what the tests and fuzzers spend their time in.
file(GLOB PARSER_SOURCES CONFIGURE_DEPENDS src/io/*.cpp src/ops/products/einsum.cpp)
list(REMOVE_ITEM LIBRARY_SOURCES ${PARSER_SOURCES})
add_layer(kernels -O1 ${KERNEL_SOURCES})
add_layer(parsers -O1 ${PARSER_SOURCES})
add_layer(library -O0 ${LIBRARY_SOURCES})

set(CMAKE_REQUIRED_FLAGS -fsanitize=fuzzer)
check_cxx_source_compiles("extern \"C\" int LLVMFuzzerTestOneInput(const char*, __SIZE_TYPE__) { return 0; }" HAS_LIBFUZZER)
if(HAS_LIBFUZZER)
  target_compile_options(parsers PRIVATE -fsanitize=fuzzer-no-link)
  file(GLOB FUZZ_SOURCES CONFIGURE_DEPENDS tests/fuzz/*_fuzz.cpp)
  foreach(source ${FUZZ_SOURCES})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_compile_options(${name} PRIVATE -O1 -fsanitize=fuzzer)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${name} PRIVATE sanitized kernels parsers library)
  endforeach()
endif()

if(FUZZERS_ONLY)
  return()
endif()

find_package(GTest REQUIRED)
file(GLOB TEST_SOURCES CONFIGURE_DEPENDS tests/native/*_test.cpp)
add_executable(native_tests ${TEST_SOURCES})
target_precompile_headers(native_tests PRIVATE ${STANDARD_HEADERS} <gtest/gtest.h> <random>)
target_link_libraries(native_tests PRIVATE sanitized kernels parsers library GTest::gtest_main)

# ThreadSanitizer cannot share a program with the others.
file(GLOB BASE_SOURCES CONFIGURE_DEPENDS src/base/*.cpp)
file(GLOB POOL_TEST CONFIGURE_DEPENDS tests/native/parallel_test.cpp)
add_executable(race_tests ${BASE_SOURCES} ${POOL_TEST})
target_compile_options(race_tests PRIVATE -O1 -fsanitize=thread)
target_link_options(race_tests PRIVATE -fsanitize=thread)
target_link_libraries(race_tests PRIVATE GTest::gtest_main)
