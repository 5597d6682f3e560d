// Registering ops, and loading the libraries that do.

#include "c_api/custom_ops/op_definition.h"

#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "c_api/custom_ops/shape_function.h"
#include "c_api/messages.h"
#include "c_api/status.h"
#include "custom/registrations.h"
#include "formats/plugin.h"
#include "tensorflow/c/ops.h"
#include "tensorflow/c/tf_library.h"
#include "unified_api/custom_op.h"

struct TF_OpDefinitionBuilder {
  unified::CustomOp op;
  unified::c_api::OpTraits traits = {};
  // Of the first setter that has failed.
  absl::Status status = {};
};

struct TF_Library {
  std::string op_list;
};

namespace unified::c_api {
namespace {

struct TraitsTable {
  std::mutex mutex;
  std::map<const OpSignature*, OpTraits> traits;
};

TraitsTable& TheTraits() {
  static auto* const table = new TraitsTable;
  return *table;
}

void AddSpec(TF_OpDefinitionBuilder* builder,
             std::vector<std::string> CustomOp::* specs, const char* spec) {
  if (builder == nullptr) return;
  GuardInto(builder->status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(spec);
    (builder->op.*specs).emplace_back(spec);
    return absl::OkStatus();
  });
}

}  // namespace

std::optional<OpTraits> TraitsOf(const OpSignature& signature) {
  TraitsTable& table = TheTraits();
  const std::lock_guard lock(table.mutex);
  const auto found = table.traits.find(&signature);
  if (found == table.traits.end()) return std::nullopt;
  return found->second;
}

extern "C" {

TF_OpDefinitionBuilder* TF_NewOpDefinitionBuilder(const char* op_name) {
  return Guard(nullptr, [&]() -> absl::StatusOr<TF_OpDefinitionBuilder*> {
    return new TF_OpDefinitionBuilder{{op_name != nullptr ? op_name : ""}};
  });
}

void TF_DeleteOpDefinitionBuilder(TF_OpDefinitionBuilder* builder) {
  delete builder;
}

void TF_RegisterOpDefinition(TF_OpDefinitionBuilder* builder,
                             TF_Status* status) {
  const std::unique_ptr<TF_OpDefinitionBuilder> owner(builder);
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(builder);
    Registrations::NoteFailure(builder->status);
    UNIFIED_RETURN_IF_ERROR(builder->status);
    // Whoever finds the op then finds its traits too.
    TraitsTable& table = TheTraits();
    const std::lock_guard lock(table.mutex);
    UNIFIED_RETURN_IF_ERROR(AddCustomOp(builder->op));
    table.traits[&OpRegistry::Global().Find(builder->op.name)->signature] =
        std::move(builder->traits);
    return absl::OkStatus();
  });
}

void TF_OpDefinitionBuilderAddAttr(TF_OpDefinitionBuilder* builder,
                                   const char* attr_spec) {
  AddSpec(builder, &CustomOp::attrs, attr_spec);
}

void TF_OpDefinitionBuilderAddInput(TF_OpDefinitionBuilder* builder,
                                    const char* input_spec) {
  AddSpec(builder, &CustomOp::inputs, input_spec);
}

void TF_OpDefinitionBuilderAddOutput(TF_OpDefinitionBuilder* builder,
                                     const char* output_spec) {
  AddSpec(builder, &CustomOp::outputs, output_spec);
}

void TF_OpDefinitionBuilderSetIsStateful(TF_OpDefinitionBuilder* builder,
                                         bool is_stateful) {
  if (builder != nullptr) builder->op.is_stateful = is_stateful;
}

void TF_OpDefinitionBuilderSetIsCommutative(TF_OpDefinitionBuilder* builder,
                                            bool is_commutative) {
  if (builder != nullptr) builder->traits.is_commutative = is_commutative;
}

void TF_OpDefinitionBuilderSetIsAggregate(TF_OpDefinitionBuilder* builder,
                                          bool is_aggregate) {
  if (builder != nullptr) builder->traits.is_aggregate = is_aggregate;
}

void TF_OpDefinitionBuilderSetAllowsUninitializedInput(
    TF_OpDefinitionBuilder* builder, bool allows_uninitialized_input) {
  if (builder == nullptr) return;
  builder->traits.allows_uninitialized_input = allows_uninitialized_input;
}

void TF_OpDefinitionBuilderDeprecated(TF_OpDefinitionBuilder* builder,
                                      int version, const char* explanation) {
  if (builder == nullptr) return;
  GuardInto(builder->status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(explanation);
    builder->traits.deprecation = {version, explanation};
    return absl::OkStatus();
  });
}

void TF_OpDefinitionBuilderSetShapeInferenceFunction(
    TF_OpDefinitionBuilder* builder,
    void (*shape_inference_func)(TF_ShapeInferenceContext*, TF_Status*)) {
  if (builder == nullptr) return;
  builder->op.shapes = ShapeRuleOf(shape_inference_func);
}

TF_Library* TF_LoadLibrary(const char* library_filename, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Library*> {
    UNIFIED_REQUIRE_NON_NULL(library_filename);
    const auto plugin = OpenPluginFromC(library_filename);
    UNIFIED_RETURN_IF_ERROR(
        Annotate(plugin.status(), "cannot load " + Quoted(library_filename)));
    UNIFIED_ASSIGN_OR_RETURN(std::string op_list,
                             SerializeOpList((*plugin)->ops));
    return new TF_Library{std::move(op_list)};
  });
}

TF_Buffer TF_GetOpList(TF_Library* lib_handle) {
  if (lib_handle == nullptr) return {};
  return {lib_handle->op_list.data(), lib_handle->op_list.size(), nullptr};
}

void TF_DeleteLibraryHandle(TF_Library* lib_handle) { delete lib_handle; }

}  // extern "C"
}  // namespace unified::c_api
