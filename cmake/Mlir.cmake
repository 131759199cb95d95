# Finds LLVM, MLIR and LLD, and defines how this project builds against them.

find_package(MLIR 22.1 REQUIRED CONFIG)
find_package(LLD REQUIRED CONFIG)

add_library(stagecut_mlir INTERFACE)
target_include_directories(stagecut_mlir SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(stagecut_mlir INTERFACE MLIRFuncDialect MLIRPass MLIRTransformUtils)
target_compile_options(stagecut_mlir INTERFACE -Wno-missing-designated-field-initializers)
# The compiler's time goes to LLVM, so its own code is built for a quick build.
target_compile_options(stagecut_mlir INTERFACE -O1)

# Parsing MLIR's headers takes half a minute a file, so it is done once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(stagecut_precompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(stagecut_precompiled PRIVATE stagecut_mlir)
target_precompile_headers(stagecut_precompiled PRIVATE ${CMAKE_CURRENT_LIST_DIR}/Precompiled.h)
target_compile_options(stagecut_precompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")

# stagecut_tablegen(<input.td> <output> <mlir-tblgen argument>...)
function(stagecut_tablegen input output)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
  add_custom_command(
    OUTPUT ${output}
    COMMAND mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR} --write-if-changed
            ${CMAKE_CURRENT_SOURCE_DIR}/${input} -o ${output} -d ${output}.d
    DEPENDS ${input}
    DEPFILE ${output}.d)
  set_property(DIRECTORY APPEND PROPERTY STAGECUT_GENERATED ${output})
endfunction()

# stagecut_library(<name> <source>... LINK <target>...)
# A static library on MLIR, with the files that its folder generates.
function(stagecut_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  get_property(generated DIRECTORY PROPERTY STAGECUT_GENERATED)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS} ${generated})
  target_link_libraries(${name} PUBLIC stagecut_mlir ${arg_LINK})
  target_precompile_headers(${name} REUSE_FROM stagecut_precompiled)
endfunction()

# stagecut_passes(<name> <Group> <source>... LINK <target>...)
# The same for a folder with a Passes.td; register<Group>Passes is generated.
function(stagecut_passes name group)
  stagecut_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name ${group})
  stagecut_library(${name} ${ARGN})
endfunction()
