# Generates ops.ts, the ops' signatures as TypeScript, with a program that is built from their tables and run in Node.
file(GLOB SIGNATURE_SOURCES CONFIGURE_DEPENDS bindings/signatures/*.cpp bindings/ops/*.cpp)
add_executable(signatures ${SIGNATURE_SOURCES})
target_include_directories(signatures PRIVATE bindings)
target_compile_definitions(signatures PRIVATE FLATTENSOR_DESCRIBE_OPS)
target_precompile_headers(signatures PRIVATE ${STANDARD_HEADERS} bindings/op_table.h)
add_dependencies(signatures schemas)
# It runs no op, so it links none of the library. Without assertions, it shares the binaries' system libraries.
target_link_options(signatures PRIVATE
  ${COMMON_FLAGS} -Wno-version-check -sASSERTIONS=0 -sFILESYSTEM=0 -sAUTO_NATIVE_LIBRARIES=0 -sENVIRONMENT=node,worker -sEXIT_RUNTIME
  -sERROR_ON_UNDEFINED_SYMBOLS=0 -sWARN_ON_UNDEFINED_SYMBOLS=0 -Wl,--unresolved-symbols=ignore-all)
# The package's type is `module`.
set_target_properties(signatures PROPERTIES SUFFIX .cjs)

add_custom_command(OUTPUT ops.ts COMMAND signatures > ops.ts DEPENDS signatures)
add_custom_target(op_signatures ALL DEPENDS ops.ts)
