# unified_api_add_traceable_library(<name> <source>...)
#
# Builds lib<name>.so from sources that use UNIFIED_TRACEABLE, for the tool to
# load: `unified export lib<name>.so -o model.pb`.
function(unified_api_add_traceable_library name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE unified_api::shared)
endfunction()
