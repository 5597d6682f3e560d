// Registering ops and kernels through the C API alone.

#ifndef UNIFIED_API_TESTS_C_API_CUSTOM_OPS_FIXTURE_H_
#define UNIFIED_API_TESTS_C_API_CUSTOM_OPS_FIXTURE_H_

#include <initializer_list>
#include <string>

#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"
#include "tests/c_api/graph_fixture.h"

namespace unified::client {

using Specs = std::initializer_list<const char*>;

inline TF_OpDefinitionBuilder* NewDefinition(const char* name, Specs attrs = {},
                                             Specs inputs = {"x: float"},
                                             Specs outputs = {"y: float"}) {
  TF_OpDefinitionBuilder* builder = TF_NewOpDefinitionBuilder(name);
  for (const char* spec : inputs) TF_OpDefinitionBuilderAddInput(builder, spec);
  for (const char* spec : outputs) {
    TF_OpDefinitionBuilderAddOutput(builder, spec);
  }
  for (const char* spec : attrs) TF_OpDefinitionBuilderAddAttr(builder, spec);
  return builder;
}

inline void Define(TF_OpDefinitionBuilder* builder) {
  EXPECT_C_OK(TF_RegisterOpDefinition(builder, Status()));
}

inline std::string Take(TF_Buffer* buffer) { return BytesOf(Own(buffer)); }

}  // namespace unified::client

#endif  // UNIFIED_API_TESTS_C_API_CUSTOM_OPS_FIXTURE_H_
