cmake_minimum_required(VERSION 3.18)
project(strata VERSION 1.0.0 LANGUAGES C DESCRIPTION "A simulator of GPU and TPU memory hierarchies")

option(STRATA_WERROR "Treat warnings as errors" OFF)
option(STRATA_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(STRATA_TESTS "Build the tests, if Check is installed" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

include(GNUInstallDirs)
include(cmake/Embed.cmake)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET yaml-0.1 jansson libzstd liblz4 liblzma)

# Floating-point results must not depend on the compiler's choices.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno -fno-strict-aliasing
                    "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=" $<$<BOOL:${STRATA_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE STRATA_VERSION="${PROJECT_VERSION}" STRATA_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
include_directories("${PROJECT_SOURCE_DIR}")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-mpopcnt)
endif()
if(STRATA_SANITIZE)
  add_compile_options(-g1 -O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     sim/*.c traces/*.c models/*.c run/*.c report/*.c validate/*.c kernels/references/*.c app/api/*.c)
file(GLOB embedded CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     models/machines/*.yaml kernels/*.yaml kernels/*.cu kernels/*.cuh kernels/generated/*.ptx kernels/generated/*.zst
     kernels/stand_ins/generated/* validate/*/*.yaml validate/suite/*.cu validate/hardware/*.cu validate/published/*.cu validate/*/*.csv validate/*/*.ptx validate/*/generated/*.ptx validate/*/generated/*.zst
     report/assets/* examples/lessons/*)
embed_files("${PROJECT_BINARY_DIR}/embedded.c" ${embedded})

# These are compiled once for each instruction set: see sim/simd.h.
set(vector_handlers traces/execute/lanes.c traces/execute/lanes_real.c traces/execute/exchange_lanes.c
                    traces/execute/access_lanes.c traces/execute/matrix.c)
set(simd_sources ${vector_handlers} sim/matrix_product.c models/gpu/banks.c models/gpu/issue.c models/gpu/l1_pipeline.c
                 models/memory/l2_serve.c)
set(simd_variants portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND simd_variants avx2 avx512)
  set(simd_flags_avx2 -march=x86-64-v3)
  set(simd_flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512)
endif()
list(REMOVE_ITEM sources ${simd_sources})
foreach(variant IN LISTS simd_variants)
  add_library(simd_${variant} OBJECT ${simd_sources})
  target_compile_definitions(simd_${variant} PRIVATE SIMD_VARIANT=${variant})
  target_compile_options(simd_${variant} PRIVATE $<$<NOT:$<BOOL:${STRATA_SANITIZE}>>:-O3> ${simd_flags_${variant}})
  list(APPEND sources $<TARGET_OBJECTS:simd_${variant}>)
endforeach()
# GCC would copy a register in 16-byte pieces, which stalls the wider loads that follow.
set_source_files_properties(${vector_handlers} PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;$<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>")
# Packing neighbouring fields into vectors only slows these down.
set_property(SOURCE models/gpu/issue.c models/gpu/l1_pipeline.c models/memory/l2_serve.c traces/execute/access_lanes.c
             traces/execute/execute.c APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
set_source_files_properties(traces/kernel/scalar_real.c PROPERTIES COMPILE_OPTIONS -frounding-math)

add_library(strata_core STATIC ${sources} "${PROJECT_BINARY_DIR}/embedded.c")
target_link_libraries(strata_core PUBLIC PkgConfig::LIBRARIES Threads::Threads m ${CMAKE_DL_LIBS})
# For sim/recovery.c, which sees every calloc and free, and leaves its allocator with Jansson.
target_link_options(strata_core PUBLIC LINKER:--wrap=calloc,--wrap=free LINKER:-z,nodelete)

# Each way in builds itself.
file(GLOB ways_in CONFIGURE_DEPENDS app/*/CMakeLists.txt)
foreach(way IN LISTS ways_in)
  get_filename_component(folder "${way}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()

include(cmake/Install.cmake)

pkg_check_modules(CHECK QUIET IMPORTED_TARGET check)
if(STRATA_TESTS AND CHECK_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()
