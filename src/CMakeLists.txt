# One object library per layer; docs/architecture.md gives their order.

instrument_this_folder()

add_library(unified_api_headers INTERFACE)
target_include_directories(unified_api_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(unified_api_headers INTERFACE cxx_std_20)
target_link_libraries(unified_api_headers INTERFACE
  absl::function_ref absl::inlined_vector absl::span absl::status absl::statusor)

# For code that includes the headers under src/.
add_library(unified_api_internals INTERFACE)
target_include_directories(unified_api_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unified_api_internals INTERFACE
  unified_api_headers unified_api::casting Threads::Threads
  absl::flat_hash_map absl::flat_hash_set absl::hash absl::node_hash_map absl::str_format absl::strings)

# Links the objects of every layer into a library or a program.
add_library(unified_api_objects INTERFACE)
target_link_libraries(unified_api_objects INTERFACE
  unified_api_proto $<TARGET_OBJECTS:unified_api_proto>)

# Compiles the sources under `folder` that no earlier call has taken, against
# the libraries that follow it.
function(unified_api_add_layer folder)
  string(MAKE_C_IDENTIFIER unified_api_${folder} layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(REMOVE_ITEM sources "" ${taken_sources})
  set(taken_sources ${taken_sources} ${sources} PARENT_SCOPE)
  if(NOT sources)
    return()
  endif()
  add_library(${layer} OBJECT)
  add_sources_in_units(${layer} ${sources})
  target_link_libraries(${layer} PRIVATE unified_api_internals ${ARGN})
  target_link_libraries(unified_api_objects INTERFACE ${layer} $<TARGET_OBJECTS:${layer}>)
endfunction()

# Highway's headers, set to compile the targets that devices/cpu/simd.h names.
add_library(unified_api_highway INTERFACE)
target_include_directories(unified_api_highway SYSTEM INTERFACE ${HIGHWAY_INCLUDE_DIR})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND UNIFIED_API_BASELINE_SIMD_ONLY)
  target_compile_definitions(unified_api_highway INTERFACE UNIFIED_API_BASELINE_SIMD_ONLY
    "HWY_BASELINE_TARGETS=HWY_SSSE3" "HWY_DISABLED_TARGETS=~HWY_SSSE3")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  target_compile_definitions(unified_api_highway INTERFACE
    "HWY_BASELINE_TARGETS=HWY_SSSE3" "HWY_DISABLED_TARGETS=~(HWY_SSSE3|HWY_AVX2|HWY_AVX3)")
else()
  # The kernels keep vectors in arrays, which rules out those of unknown size,
  # and need 128 bits of them, emulated if need be.
  target_compile_definitions(unified_api_highway INTERFACE
    HWY_COMPILE_ONLY_STATIC HWY_BROKEN_EMU128=0
    "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
endif()

# A source that Highway includes once per target is a unit of its own.
file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS devices/cpu/*.cc)
foreach(source IN LISTS cpu_sources)
  file(STRINGS ${source} includes_itself REGEX HWY_TARGET_INCLUDE LIMIT_COUNT 1)
  if(includes_itself)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()

unified_api_add_layer(core)
unified_api_add_layer(expr)
unified_api_add_layer(ops/linalg Eigen3::Eigen)
unified_api_add_layer(ops/signal Eigen3::Eigen)
unified_api_add_layer(ops/text unified_api_farmhash unified_api_siphash unified_api_re2 unified_api_icu)
unified_api_add_layer(ops)
unified_api_add_layer(graph unified_api_proto)
unified_api_add_layer(tracing)
unified_api_add_layer(autodiff)
unified_api_add_layer(exec/passes)
unified_api_add_layer(exec/plan)
unified_api_add_layer(exec)
unified_api_add_layer(devices/cpu unified_api_highway Eigen3::Eigen)
if(UNIFIED_API_BUILD_FUZZERS AND UNIFIED_API_SANITIZERS)
  # A hook at each comparison would slow the kernels' loops, and guide nobody.
  target_compile_options(unified_api_devices_cpu PRIVATE -fno-sanitize-coverage=trace-cmp)
endif()
unified_api_add_layer(devices/gpu unified_api_opencl)
unified_api_add_layer(custom unified_api_proto)
file(GLOB mpi_sources parallel/mpi/*.cc)
list(APPEND taken_sources ${mpi_sources})
unified_api_add_layer(parallel)
unified_api_add_layer(formats/checkpoint unified_api_proto unified_api_snappy)
unified_api_add_layer(formats/saved_model unified_api_proto)
unified_api_add_layer(formats unified_api_dlpack unified_api_json unified_api_libzip)
unified_api_add_layer(runtime)

add_library(unified_api_version OBJECT version.cc)
target_link_libraries(unified_api_version PRIVATE unified_api_headers)
target_compile_definitions(unified_api_version PRIVATE UNIFIED_API_VERSION="${PROJECT_VERSION}")

add_library(unified_api SHARED)
add_library(unified_api::shared ALIAS unified_api)
target_link_libraries(unified_api
  PUBLIC unified_api_headers PRIVATE unified_api_version unified_api_objects)
set(version_script ${PROJECT_SOURCE_DIR}/cmake/unified_api.map)
# It stays loaded, since its threads and their exit hooks may outlast a dlclose.
target_link_options(unified_api PRIVATE
  LINKER:--version-script=${version_script} LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(unified_api PROPERTIES
  LINK_DEPENDS ${version_script}
  VERSION ${PROJECT_VERSION}
  # Sources stay compatible between minor versions; binaries need not.
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_subdirectory(parallel/mpi)
add_subdirectory(c_api)
