set(check ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${check})

# Shows that the check fails on a tree in which `file` includes `header`.
function(add_violation name file header complaint)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/${name})
  foreach(folder core exec devices/gpu)
    file(WRITE ${root}/src/${folder}/a.h "")
  endforeach()
  file(WRITE ${root}/${file} "#include <vector>\n#include ${header}\n")
  add_test(NAME layers_refuse_${name} COMMAND ${CMAKE_COMMAND} -DROOT=${root} -P ${check})
  set_tests_properties(layers_refuse_${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "CMake Error.*${file} ${complaint}")
endfunction()

add_violation(lower_layer src/graph/b.cc [["exec/a.h"]] "may not include")
add_violation(relative_path src/graph/b.cc [["../exec/a.h"]] "may not include")
add_violation(same_row src/devices/cpu/b.cc <devices/gpu/a.h> "may not include")
add_violation(unknown_folder src/misc/b.cc <string> "is in no layer")
add_violation(public_internal include/unified_api/b.h [["core/a.h"]] "is public")
add_violation(public_protobuf include/unified_api/b.h <google/protobuf/any.h> "is public")
add_violation(public_eigen include/unified_api/b.h <Eigen/Core> "is public")
add_violation(public_highway include/unified_api/b.h <hwy/highway.h> "is public")
add_violation(public_llvm include/unified_api/b.h <llvm/Support/Casting.h> "is public")
