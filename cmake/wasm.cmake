# Kernels are compiled for speed, once for each SIMD variant. The rest is compiled once, for size.
set(LINK_LEVEL -Oz CACHE STRING "-O1 links much faster, for work in progress")

# Shared memory, even with one thread: growing any other kind empties the typed arrays over it.
set(COMMON_FLAGS -fno-rtti -msimd128 -fwasm-exceptions -sSHARED_MEMORY)
add_compile_options(${COMMON_FLAGS} -mnontrapping-fptoint -DNDEBUG -DEMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0
                    -fno-threadsafe-statics -fno-c++-static-destructors)

# LLVM takes a call for five instructions, and inlines to save them. In wasm it is one.
set(CHEAP_CALLS -inline-call-penalty=0)

file(GLOB BINDING_SOURCES CONFIGURE_DEPENDS bindings/*.cpp bindings/ops/*.cpp)
add_library(library OBJECT ${LIBRARY_SOURCES} ${BINDING_SOURCES})
target_include_directories(library PRIVATE bindings)
# Optimising it again as a whole, at the link, finds the calls that cannot throw and drops their clean-up code.
target_compile_options(library PRIVATE -Oz -flto "SHELL:-mllvm ${CHEAP_CALLS}")
target_precompile_headers(library PRIVATE ${STANDARD_HEADERS})
add_dependencies(library schemas)

# Every op passes through these.
file(GLOB HOT_SOURCES src/base/*.cpp src/core/*.cpp src/backends/cpu/drivers/*.cpp src/backends/cpu/elementwise.cpp
     src/ops/common/run.cpp src/ops/math/elementwise.cpp)
list(FILTER HOT_SOURCES EXCLUDE REGEX "/(passes|watch)\\.cpp$")
set_source_files_properties(${HOT_SOURCES} bindings/arguments.cpp bindings/module.cpp PROPERTIES COMPILE_OPTIONS -Os)

# Emscripten's malloc, with one setting changed. After a failure, it would stop counting the free top of the heap
# towards a block that the heap must grow for.
enable_language(C)
add_library(allocator OBJECT ${EMSCRIPTEN_ROOT_PATH}/system/lib/dlmalloc.c)
target_compile_options(allocator PRIVATE -Os -fno-builtin -w)
target_compile_definitions(allocator PRIVATE "MALLOC_FAILURE_ACTION=gm->mflags &= ~USE_NONCONTIGUOUS_BIT")

# musl's reduction of large angles. Without its private header, it leaves out 2.5 kB of digits that only long double needs.
set(MUSL ${EMSCRIPTEN_ROOT_PATH}/system/lib/libc/musl/src)
add_library(angles OBJECT ${MUSL}/math/__rem_pio2_large.c)
target_include_directories(angles PRIVATE ${MUSL}/internal)
target_compile_options(angles PRIVATE -Os -w -D_LIBM_H "SHELL:-include math.h" "SHELL:-include stdint.h")

# bindings/stubs.cpp stands in for these.
set(STUBBED siprintf _embind_register_bigint _embind_register_emval _embind_register_memory_view
    _embind_register_std_string _embind_register_std_wstring)
list(TRANSFORM STUBBED PREPEND -Wl,--wrap=)

function(add_binary name)
  add_executable(${name} ${KERNEL_SOURCES})
  # Kernels spell out their own vectors and unrolling; the compiler's would only add bytes.
  target_compile_options(${name} PRIVATE -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops ${ARGN})
  target_precompile_headers(${name} PRIVATE ${STANDARD_HEADERS})
  target_link_libraries(${name} PRIVATE library allocator angles)
  target_link_options(${name} PRIVATE
    ${LINK_LEVEL} ${COMMON_FLAGS} ${ARGN} --no-entry -Wno-version-check -Wl,-mllvm,${CHEAP_CALLS}
    # Engines optimise a function at a time, and do far worse on kernels that were inlined into one another.
    -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=40
    -lembind -sEMBIND_AOT -sDYNAMIC_EXECUTION=0 -sFILESYSTEM=0 -sASSERTIONS=0 -sAUTO_NATIVE_LIBRARIES=0
    ${STUBBED}
    # web/runtime/init.ts makes the memory and instantiates, so the glue needs no loader for Node.
    -sMODULARIZE -sENVIRONMENT=web,worker -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory
    -sIMPORTED_MEMORY -sINITIAL_MEMORY=2MB -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB
    -sALLOW_MEMORY_GROWTH -sMEMORY_GROWTH_GEOMETRIC_STEP=0.05
    # Workers look up two exports by name.
    -lexports.js -sEXPORTED_FUNCTIONS=__emscripten_stack_restore)
endfunction()

add_binary(flattensor)
add_binary(flattensor-relaxed -mrelaxed-simd)

# The types that web/ is checked against. Both binaries have the same exports, so one declares them.
target_link_options(flattensor PRIVATE --emit-tsd=module.d.ts)
include(cmake/signatures.cmake)
