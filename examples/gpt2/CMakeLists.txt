# A project of its own, which needs the installed package, RE2 and
# nlohmann's JSON:
#
#   cmake --install build --prefix /tmp/unified
#   cmake -S examples/gpt2 -B /tmp/gpt2 -DCMAKE_PREFIX_PATH=/tmp/unified
#   cmake --build /tmp/gpt2
#   /tmp/gpt2/gpt2 distilgpt2 "The meaning of life is"

cmake_minimum_required(VERSION 3.22)
project(gpt2 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(unified_api 0.1 REQUIRED)
endif()
find_package(nlohmann_json CONFIG REQUIRED)
# Debian's RE2 has no CMake package.
find_path(RE2_INCLUDE_DIR re2/re2.h REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)

add_library(gpt2_parts STATIC model.cc tokenizer.cc)
target_include_directories(gpt2_parts SYSTEM PRIVATE ${RE2_INCLUDE_DIR})
target_link_libraries(gpt2_parts
  PUBLIC unified_api::unified_api
  PRIVATE nlohmann_json::nlohmann_json ${RE2_LIBRARY})

add_executable(gpt2 gpt2.cc)
target_link_libraries(gpt2 PRIVATE gpt2_parts absl::flags absl::flags_parse)
