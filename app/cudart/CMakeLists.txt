# The replacement for the CUDA runtime. One library holds the code; programs reach it through empty ones that carry
# the names and symbol versions of NVIDIA's.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/cudart")
pkg_check_modules(XXHASH REQUIRED libxxhash) # only its header is used
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(strata_cudart SHARED ${sources})
target_link_libraries(strata_cudart PRIVATE strata_core strata_clocks)
target_link_options(strata_cudart PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic LINKER:--gc-sections
                    LINKER:--wrap=clock_gettime)

# It is preloaded into every process of a script, which no sanitizer can be.
add_library(strata_clocks SHARED clocks/clocks.c)
target_link_libraries(strata_clocks PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(strata_clocks PRIVATE -fno-sanitize=all)
target_link_options(strata_clocks PRIVATE -fno-sanitize=all)
set(runtime_targets strata_cudart strata_clocks)

file(CONFIGURE OUTPUT front.c CONTENT "const char strata_front = 0;\n")
foreach(name libcudart.so.12 libcudart.so.13 libcuda.so.1 libcublas.so.12 libcublas.so.13 libcublasLt.so.12
        libcublasLt.so.13)
  string(MAKE_C_IDENTIFIER "front_${name}" target)
  file(CONFIGURE OUTPUT ${name}.map CONTENT "${name} { global: *; };\n")
  add_library(${target} SHARED "${CMAKE_CURRENT_BINARY_DIR}/front.c")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "" SUFFIX "" SKIP_BUILD_RPATH ON)
  target_link_libraries(${target} PRIVATE strata_cudart)
  target_link_options(${target} PRIVATE LINKER:--no-as-needed "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${name}.map")
  list(APPEND runtime_targets ${target})
endforeach()
add_dependencies(strata ${runtime_targets})
set(runtime_targets ${runtime_targets} PARENT_SCOPE)
