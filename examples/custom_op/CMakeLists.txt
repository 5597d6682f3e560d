# A project of its own, which needs only the installed package:
#
#   cmake --install build --prefix /tmp/unified
#   cmake -S examples/custom_op -B /tmp/custom_op -DCMAKE_PREFIX_PATH=/tmp/unified
#   cmake --build /tmp/custom_op
#   cd /tmp/custom_op && ./use_lambert_w liblambert_w.so

cmake_minimum_required(VERSION 3.22)
project(custom_op LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(unified_api 0.1 REQUIRED)
endif()

# A plugin and the program that loads it need the shared library.
add_library(lambert_w MODULE lambert_w.cc)
target_link_libraries(lambert_w PRIVATE unified_api::shared)

add_executable(use_lambert_w use_lambert_w.cc)
target_link_libraries(use_lambert_w PRIVATE unified_api::shared)

add_library(popcount MODULE popcount.c)
target_link_libraries(popcount PRIVATE unified_api::tensorflow)
