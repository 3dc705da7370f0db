cmake_minimum_required(VERSION 3.22)

file(STRINGS engine/include/tsdb.h version_line REGEX "^#define TSDB_VERSION ")
string(REGEX MATCH "[0-9.]+" tsdb_version "${version_line}")
project(tsdb VERSION ${tsdb_version} LANGUAGES C CXX)

option(TSDB_CUDA "Build the GPU back end if nvcc is found" ON)
option(TSDB_TOOLS "Build tsdb-cli, tsdb-bench and the collectd plugin" ${PROJECT_IS_TOP_LEVEL})
option(TSDB_DUCKDB "Download DuckDB's headers if they are not installed, to build the extension for it" OFF)
option(TSDB_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TSDB_INSTALL "Add the rules that install and package tsdb" ${PROJECT_IS_TOP_LEVEL})
option(TSDB_WERROR "Treat warnings as errors" OFF)
set(TSDB_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")

# These settings affect the whole build, so they are left to the parent project if there is one.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

if(SKBUILD)
  include(tools/python/prerequisites.cmake)
endif()

# ---- CUDA ------------------------------------------------------------------------------------------------------------

set(TSDB_HAS_CUDA OFF)
if(TSDB_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
    string(REGEX MATCH "release ([0-9.]+)" _ "${nvcc_banner}")
    set(nvcc_version ${CMAKE_MATCH_1})
  endif()
  if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "tsdb: nvcc was not found, so this build is CPU-only")
  elseif(nvcc_version VERSION_LESS 12)
    message(STATUS "tsdb: nvcc ${nvcc_version} is older than 12, so this build is CPU-only")
  else()
    set(TSDB_HAS_CUDA ON)
  endif()
endif()

if(TSDB_HAS_CUDA)
  # Ampere (whose code Ada runs too) and Hopper, Blackwell where nvcc knows it, and PTX for whatever comes next.
  set(architectures 80-real 90)
  if(nvcc_version VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real)
  endif()
  if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures, 80 or later")
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  if(NOT PROJECT_IS_TOP_LEVEL)
    # The parent's list may hold GPUs too old for tsdb, as nvcc's default does. These changes stay in this folder.
    list(FILTER CMAKE_CUDA_ARCHITECTURES EXCLUDE REGEX "^[1-7][0-9](-|$)")
    if(NOT CMAKE_CUDA_ARCHITECTURES)
      set(CMAKE_CUDA_ARCHITECTURES ${architectures})
    endif()
  endif()
  message(STATUS "tsdb: CUDA ${nvcc_version} for architectures ${CMAKE_CUDA_ARCHITECTURES}")
endif()

# ---- Flags and dependencies ------------------------------------------------------------------------------------------

# A parent's or a packager's flags must neither assume NaN away nor hide the code from the partial link below.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fno-fast-math;-fno-lto>")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
# Both back ends must round alike, so neither compiler may contract a multiplication and an addition.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-lineinfo;-Xcompiler=-Wall,-Wextra,-ffp-contract=off>")
add_compile_definitions(_GNU_SOURCE)
# GCC would make CUB's static variables "unique" symbols, which the static library cannot make local.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-gnu-unique>")
endif()
if(TSDB_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
if(TSDB_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${TSDB_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${TSDB_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LMDB REQUIRED IMPORTED_TARGET lmdb)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(SNAPPY REQUIRED IMPORTED_TARGET snappy)

# ---- Layers, from the bottom -----------------------------------------------------------------------------------------

add_subdirectory(storage)
add_subdirectory(codec_gpu)
add_subdirectory(engine)
add_subdirectory(query)

set(layers tsdb_storage tsdb_codec ${TSDB_CODEC_VARIANTS} tsdb_engine tsdb_query)
set(layer_objects "")
foreach(layer ${layers})
  list(APPEND layer_objects $<TARGET_OBJECTS:${layer}>)
endforeach()

# What the libraries link, as plain flags that an installed package can repeat without looking for anything.
set(system_libraries ${LMDB_LDFLAGS} ${XXHASH_LDFLAGS} ${RE2_LDFLAGS} ${SNAPPY_LDFLAGS} -lstdc++ -lpthread -lm)
set(cuda_runtime "")
if(TSDB_HAS_CUDA)
  set(cuda_runtime $<TARGET_FILE:CUDA::cudart_static>)
  list(APPEND system_libraries -ldl -lrt)
endif()
list(TRANSFORM CMAKE_C_IMPLICIT_LINK_DIRECTORIES PREPEND -L OUTPUT_VARIABLE implicit_flags)
list(REMOVE_ITEM system_libraries ${implicit_flags})

# A static library has no hidden symbols, so its objects are joined into one in which only tsdb_ names stay global.
# CUDA's runtime goes in too, so that a program links without the toolkit.
# Its section groups must go, or a program's own copy of an inline function would displace one that is now local. GNU
# ld dissolves them; after a linker that cannot, such as lld, objcopy does.
execute_process(COMMAND ${CMAKE_LINKER} --help OUTPUT_VARIABLE linker_help)
string(REGEX MATCH "--force-group-allocation" dissolve_groups "${linker_help}")
add_custom_command(OUTPUT tsdb.o
  COMMAND ${CMAKE_LINKER} -r ${dissolve_groups} -o tsdb.o ${layer_objects} ${cuda_runtime}
  COMMAND ${CMAKE_OBJCOPY} --remove-section=.group --wildcard --keep-global-symbol=tsdb_* tsdb.o
  DEPENDS ${layers} ${layer_objects} COMMAND_EXPAND_LISTS VERBATIM)

add_library(tsdb SHARED ${layer_objects})
add_library(tsdb_static STATIC ${PROJECT_BINARY_DIR}/tsdb.o)
add_library(tsdb::tsdb ALIAS tsdb)
add_library(tsdb::tsdb_static ALIAS tsdb_static)
set_target_properties(tsdb PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(tsdb_static PROPERTIES OUTPUT_NAME tsdb)
target_link_options(tsdb PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/engine/exports.map LINKER:--no-undefined)

# For tests and benchmarks, which reach below the public header.
add_library(tsdb_internal STATIC EXCLUDE_FROM_ALL ${layer_objects})
target_include_directories(tsdb_internal PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(tsdb_internal SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(tsdb_internal INTERFACE TSDB_HAS_CUDA=$<BOOL:${TSDB_HAS_CUDA}>)

foreach(library tsdb tsdb_static tsdb_internal)
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>)
  if(TSDB_HAS_CUDA AND NOT library STREQUAL "tsdb_static")
    target_link_libraries(${library} PRIVATE CUDA::cudart_static)
  endif()
  # Unlike flags, these give a program in the build tree the run path of a library in an unusual place.
  foreach(dependency LMDB XXHASH RE2 SNAPPY)
    target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:PkgConfig::${dependency}>)
  endforeach()
  target_link_libraries(${library} PRIVATE ${system_libraries})
endforeach()

if(TSDB_INSTALL)
  include(GNUInstallDirs)
endif()
if(TSDB_TOOLS)
  add_subdirectory(tools)
endif()
if(TSDB_INSTALL)
  add_subdirectory(tools/packaging)
endif()
if(TSDB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
