# Generates <name>_generated.h from each schemas/<name>.fbs.
set(FLATBUFFERS_PREFIX "" CACHE PATH "The folder that holds bin/flatc and include/flatbuffers")
set(GENERATED ${CMAKE_BINARY_DIR}/generated)

# Only this one folder is exposed: the prefix's other headers would shadow Emscripten's.
file(MAKE_DIRECTORY ${GENERATED})
file(CREATE_LINK ${FLATBUFFERS_PREFIX}/include/flatbuffers ${GENERATED}/flatbuffers SYMBOLIC)
include_directories(SYSTEM ${GENERATED})

file(GLOB SCHEMAS CONFIGURE_DEPENDS schemas/*.fbs)
foreach(schema ${SCHEMAS})
  cmake_path(GET schema STEM name)
  list(APPEND SCHEMA_HEADERS ${GENERATED}/${name}_generated.h)
  add_custom_command(
    OUTPUT ${GENERATED}/${name}_generated.h
    COMMAND ${FLATBUFFERS_PREFIX}/bin/flatc --cpp --cpp-std c++17 --scoped-enums -o ${GENERATED} ${schema}
    DEPENDS ${schema})
endforeach()
add_custom_target(schemas DEPENDS ${SCHEMA_HEADERS})
