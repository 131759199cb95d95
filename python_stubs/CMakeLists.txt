# Lays the package out in build/python: links to its Python source, beside the
# native modules and their generated stubs.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/stagecut)
file(MAKE_DIRECTORY ${package})
file(GLOB stale ${package}/*.py)
file(REMOVE ${stale} ${package}/py.typed)
file(GLOB sources CONFIGURE_DEPENDS stagecut/*.py stagecut/py.typed)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

add_custom_target(stagecut-python ALL)

function(add_native_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  nanobind_add_module(${name} NB_DOMAIN stagecut NB_SUPPRESS_WARNINGS NOMINSIZE
    ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  nanobind_add_stub(${name}_stub MODULE ${name} OUTPUT ${package}/${name}.pyi
    PYTHON_PATH ${package} DEPENDS ${name})
  add_dependencies(stagecut-python ${name}_stub)
endfunction()

# Two modules, so that running an artifact does not load LLVM.
add_native_module(_runtime
  SOURCES native/Request.cpp native/RuntimeModule.cpp
  LIBRARIES stagecut_runtime Python::NumPy)
add_native_module(_compiler
  SOURCES native/CompilerModule.cpp
  LIBRARIES stagecut_compiler)
