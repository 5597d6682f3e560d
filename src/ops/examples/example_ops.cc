// The ops that parse Example and SequenceExample messages. They differ in where
// they take their keys from: lists of inputs, vectors, or attributes.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/examples/feature_set.h"
#include "ops/int_inputs.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

using Strings = std::vector<std::string>;

FeatureSet FeaturesOf(const OpContext& c) {
  return FeatureSet::Of(c, Section::kFeatures, "", "Tdense");
}
FeatureSet ContextOf(const OpContext& c) {
  return FeatureSet::Of(c, Section::kFeatures, "context_", "Tcontext_dense");
}
FeatureSet ListsOf(const OpContext& c, bool gives_lengths) {
  FeatureSet set = FeatureSet::Of(c, Section::kFeatureLists, "feature_list_",
                                  "feature_list_dense_types");
  set.gives_lengths = gives_lengths;
  return set;
}

int NumKeys(const FeatureSet& set) {
  return set.num_sparse() + set.num_dense();
}

absl::Status CheckNumber(std::string_view what, int64_t number, int wanted) {
  if (number == wanted) return absl::OkStatus();
  return InvalidArgument(what, " stands for ", number,
                         " features, but there are types for ", wanted);
}

// Checks the attributes that repeat how many features there are. The op may
// lack those named `num_sparse` and `num_dense`, and those with keys.
absl::Status CheckNumbers(const OpContext& c, const FeatureSet& set,
                          std::string_view prefix, std::string_view num_sparse,
                          std::string_view num_dense) {
  const std::string start(prefix);
  const auto check = [&](std::string_view name, int wanted) {
    const AttrValue* value = c.attrs().Find(name);
    if (value == nullptr) return absl::OkStatus();
    const auto* number = value->get_if<int64_t>();
    return CheckNumber(name, number != nullptr ? *number : value->list_size(),
                       wanted);
  };
  UNIFIED_RETURN_IF_ERROR(check(num_sparse, set.num_sparse()));
  UNIFIED_RETURN_IF_ERROR(check(num_dense, set.num_dense()));
  UNIFIED_RETURN_IF_ERROR(check(start + "dense_shapes", set.num_dense()));
  return check(start + "ragged_split_types", set.num_ragged());
}

absl::Status CheckKeyAttrs(const OpContext& c, const FeatureSet& set,
                           std::string_view prefix) {
  const std::string sparse = Cat(prefix, "sparse_keys");
  const std::string dense = Cat(prefix, "dense_keys");
  UNIFIED_RETURN_IF_ERROR(CheckNumber(
      sparse, std::ssize(c.attr<Strings>(sparse)), set.num_sparse()));
  return CheckNumber(dense, std::ssize(c.attr<Strings>(dense)),
                     set.num_dense());
}

absl::Status CheckOneEach(const ShapeContext& c, int input,
                          std::string_view name, int wanted) {
  if (!c.shape(input).is_full()) return absl::OkStatus();
  return CheckNumber(name, c.shape(input).num_elements(), wanted);
}

absl::Status CheckKeyVectors(const ShapeContext& c, const FeatureSet& set,
                             int first) {
  UNIFIED_RETURN_IF_ERROR(
      CheckOneEach(c, first, "the vector of sparse keys", set.num_sparse()));
  UNIFIED_RETURN_IF_ERROR(
      CheckOneEach(c, first + 1, "the vector of dense keys", set.num_dense()));
  return CheckOneEach(c, first + 2, "the vector of ragged keys",
                      set.num_ragged());
}

absl::Status CheckKeyScalars(const ShapeContext& c, int first, int count) {
  for (int i = first; i < first + count; ++i)
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, i, "a key"));
  return absl::OkStatus();
}

// The shape of the first input, whose rank may be one of two.
absl::StatusOr<Shape> BatchShape(const ShapeContext& c, int least_rank,
                                 int most_rank, int names) {
  Shape batch = c.shape(0);
  if (!batch.has_rank()) {
    if (least_rank == most_rank) batch = Shape::OfRank(least_rank);
  } else if (batch.rank() < least_rank || batch.rank() > most_rank) {
    return InvalidArgument("serialized must be a ",
                           least_rank == 1  ? "vector"
                           : most_rank == 0 ? "scalar"
                                            : "scalar or a vector",
                           ", but has shape ", batch);
  }
  if (names > 0 && c.shape(names).num_elements() > 0 && batch.is_full() &&
      c.shape(names).num_elements() != batch.num_elements()) {
    return InvalidArgument("the names must be empty or have the shape ", batch,
                           ", but have shape ", c.shape(names));
  }
  return batch;
}

std::vector<std::string_view> KeysIn(absl::Span<const Array> inputs) {
  std::vector<std::string_view> keys;
  for (const Array& input : inputs) {
    for (const std::string& key : input.values<std::string>())
      keys.push_back(key);
  }
  return keys;
}

std::vector<std::string_view> KeysInAttrs(const OpContext& c,
                                          const std::string& prefix) {
  std::vector<std::string_view> keys;
  for (const char* name : {"sparse_keys", "dense_keys"}) {
    for (const std::string& key : c.attr<Strings>(prefix + name))
      keys.push_back(key);
  }
  return keys;
}

absl::Span<const std::string> NamesIn(const KernelContext& c, int input) {
  return c.input(input).values<std::string>();
}

absl::Status ExampleShapes(ShapeContext& c) {
  const FeatureSet set = FeaturesOf(c);
  UNIFIED_RETURN_IF_ERROR(CheckNumbers(c, set, "", "Nsparse", "Ndense"));
  const int num_keys = NumKeys(set);
  UNIFIED_RETURN_IF_ERROR(CheckKeyScalars(c, 2, num_keys));
  UNIFIED_ASSIGN_OR_RETURN(const Shape batch, BatchShape(c, 1, 1, 1));
  return InferFeatures(c, set, batch, 2 + num_keys, 0);
}

absl::Status ExampleV2Shapes(ShapeContext& c) {
  const FeatureSet set = FeaturesOf(c);
  UNIFIED_RETURN_IF_ERROR(CheckNumbers(c, set, "", "num_sparse", ""));
  UNIFIED_RETURN_IF_ERROR(CheckKeyVectors(c, set, 2));
  UNIFIED_ASSIGN_OR_RETURN(const Shape batch, BatchShape(c, 0, 1, 1));
  return InferFeatures(c, set, batch, 5, 0);
}

// For both versions: the keys lie between the names and the defaults.
absl::Status ParseExamples(KernelContext& c) {
  const FeatureSet set = FeaturesOf(c);
  const absl::Span<const Array> rest = c.inputs().subspan(2);
  return ParseFeatures(c, set,
                       {KeysIn(rest.first(rest.size() - set.num_dense())),
                        rest.last(set.num_dense())},
                       NamesIn(c, 1), 0);
}

absl::Status SingleShapes(ShapeContext& c) {
  const FeatureSet set = FeaturesOf(c);
  UNIFIED_RETURN_IF_ERROR(CheckNumbers(c, set, "", "num_sparse", ""));
  UNIFIED_RETURN_IF_ERROR(CheckKeyAttrs(c, set, ""));
  UNIFIED_ASSIGN_OR_RETURN(const Shape batch, BatchShape(c, 0, 0, 0));
  return InferFeatures(c, set, batch, 1, 0);
}

absl::Status ParseSingle(KernelContext& c) {
  return ParseFeatures(c, FeaturesOf(c),
                       {KeysInAttrs(c, ""), c.inputs().subspan(1)}, {}, 0);
}

absl::Status CheckSequenceNumbers(const OpContext& c, const FeatureSet& context,
                                  const FeatureSet& lists) {
  UNIFIED_RETURN_IF_ERROR(CheckNumbers(c, context, "context_",
                                       "Ncontext_sparse", "Ncontext_dense"));
  return CheckNumbers(c, lists, "feature_list_", "Nfeature_list_sparse",
                      "Nfeature_list_dense");
}

absl::Status InferSequences(ShapeContext& c, const FeatureSet& context,
                            const FeatureSet& lists, const Shape& batch,
                            int first_default) {
  UNIFIED_RETURN_IF_ERROR(InferFeatures(c, context, batch, first_default, 0));
  return InferFeatures(c, lists, batch, first_default, context.num_outputs());
}

absl::Status ParseSequences(KernelContext& c, const FeatureRequest& of_context,
                            const FeatureSet& lists,
                            const FeatureRequest& of_lists,
                            absl::Span<const std::string> names) {
  const FeatureSet context = ContextOf(c);
  UNIFIED_RETURN_IF_ERROR(ParseFeatures(c, context, of_context, names, 0));
  return ParseFeatures(c, lists, of_lists, names, context.num_outputs());
}

// For the ops that list the keys of the dense feature lists that may be
// missing.
FeatureRequest ListRequest(const FeatureSet& lists,
                           std::vector<std::string_view> keys,
                           absl::Span<const std::string> optional_keys) {
  FeatureRequest request = {std::move(keys)};
  WorkingVector<std::string_view> sorted(optional_keys.begin(),
                                         optional_keys.end());
  std::ranges::sort(sorted);
  for (int i = 0; i < lists.num_dense(); ++i) {
    request.may_be_missing.push_back(std::ranges::binary_search(
        sorted, request.keys[lists.num_sparse() + i]));
  }
  return request;
}

absl::Status SequenceShapes(ShapeContext& c) {
  const FeatureSet context = ContextOf(c);
  const FeatureSet lists = ListsOf(c, /*gives_lengths=*/true);
  UNIFIED_RETURN_IF_ERROR(CheckSequenceNumbers(c, context, lists));
  UNIFIED_RETURN_IF_ERROR(CheckKeyAttrs(c, context, "context_"));
  UNIFIED_RETURN_IF_ERROR(CheckKeyAttrs(c, lists, "feature_list_"));
  UNIFIED_ASSIGN_OR_RETURN(const Shape batch, BatchShape(c, 1, 1, 1));
  return InferSequences(c, context, lists, batch, 2);
}

absl::Status ParseSequence(KernelContext& c) {
  const FeatureSet lists = ListsOf(c, /*gives_lengths=*/true);
  return ParseSequences(
      c, {KeysInAttrs(c, "context_"), c.inputs().subspan(2)}, lists,
      ListRequest(lists, KeysInAttrs(c, "feature_list_"),
                  c.attr<Strings>("feature_list_dense_missing_assumed_empty")),
      NamesIn(c, 1));
}

absl::Status SequenceV2Shapes(ShapeContext& c) {
  const FeatureSet context = ContextOf(c);
  const FeatureSet lists = ListsOf(c, /*gives_lengths=*/true);
  UNIFIED_RETURN_IF_ERROR(CheckSequenceNumbers(c, context, lists));
  UNIFIED_RETURN_IF_ERROR(CheckKeyVectors(c, context, 2));
  UNIFIED_RETURN_IF_ERROR(CheckKeyVectors(c, lists, 5));
  UNIFIED_RETURN_IF_ERROR(CheckOneEach(
      c, 8, "feature_list_dense_missing_assumed_empty", lists.num_dense()));
  UNIFIED_ASSIGN_OR_RETURN(const Shape batch, BatchShape(c, 0, 1, 1));
  return InferSequences(c, context, lists, batch, 9);
}

absl::Status ParseSequenceV2(KernelContext& c) {
  const absl::Span<const bool> may_be_missing = c.input(8).values<bool>();
  return ParseSequences(
      c, {KeysIn(c.inputs().subspan(2, 3)), c.inputs().subspan(9)},
      ListsOf(c, /*gives_lengths=*/true),
      {.keys = KeysIn(c.inputs().subspan(5, 3)),
       .may_be_missing =
           std::vector<bool>(may_be_missing.begin(), may_be_missing.end())},
      NamesIn(c, 1));
}

absl::Status SingleSequenceShapes(ShapeContext& c) {
  const FeatureSet context = ContextOf(c);
  const FeatureSet lists = ListsOf(c, /*gives_lengths=*/false);
  UNIFIED_RETURN_IF_ERROR(CheckSequenceNumbers(c, context, lists));
  UNIFIED_RETURN_IF_ERROR(
      CheckVector(c, 1, "feature_list_dense_missing_assumed_empty"));
  const int num_keys = NumKeys(context) + NumKeys(lists);
  UNIFIED_RETURN_IF_ERROR(CheckKeyScalars(c, 2, num_keys));
  UNIFIED_ASSIGN_OR_RETURN(const Shape batch,
                           BatchShape(c, 0, 0, c.num_inputs() - 1));
  return InferSequences(c, context, lists, batch, 2 + num_keys);
}

absl::Status ParseSingleSequence(KernelContext& c) {
  const FeatureSet context = ContextOf(c);
  const FeatureSet lists = ListsOf(c, /*gives_lengths=*/false);
  const absl::Span<const Array> context_keys =
      c.inputs().subspan(2, NumKeys(context));
  const absl::Span<const Array> rest = c.inputs().subspan(2 + NumKeys(context));
  return ParseSequences(
      c,
      {KeysIn(context_keys), rest.subspan(NumKeys(lists), context.num_dense())},
      lists,
      ListRequest(lists, KeysIn(rest.first(NumKeys(lists))), NamesIn(c, 1)),
      rest.back().values<std::string>());
}

std::string Types(std::string_view name, std::string_view fallback = "") {
  return Cat(name, ": list({float, int64, string}) >= 0", fallback);
}
std::string TypesOrNone(std::string_view name) { return Types(name, " = []"); }

// The outputs for sparse and dense features, whose names start with `prefix`.
void AddOutputs(OpBuilder op, std::string_view prefix,
                std::string_view num_sparse, std::string_view dense_types) {
  op.Outputs({Cat(prefix, "sparse_indices: ", num_sparse, " * int64"),
              Cat(prefix, "sparse_values: ", prefix, "sparse_types"),
              Cat(prefix, "sparse_shapes: ", num_sparse, " * int64"),
              Cat(prefix, "dense_values: ", dense_types)});
}

const OpFamily kExamples([](OpRegistry& ops) {
  constexpr std::string_view kShapes = "dense_shapes: list(shape) >= 0";
  OpBuilder v1 = ops.Add(
      "ParseExample", "The sparse and dense features of a batch of Examples.");
  v1.Attrs({"Nsparse: int >= 0", "Ndense: int >= 0", Types("sparse_types"),
            Types("Tdense"), kShapes})
      .Inputs({"serialized: string", "names: string",
               "sparse_keys: Nsparse * string", "dense_keys: Ndense * string",
               "dense_defaults: Tdense"})
      .Shapes(ExampleShapes)
      .Kernel(ParseExamples)
      .StopsGradient();
  AddOutputs(v1, "", "Nsparse", "Tdense");

  OpBuilder v2 = ops.Add(
      "ParseExampleV2",
      "The sparse, dense and ragged features of an Example or a batch.");
  v2.Attrs({Types("Tdense"), "num_sparse: int >= 0", Types("sparse_types"),
            Types("ragged_value_types"),
            "ragged_split_types: list({int32, int64}) >= 0", kShapes})
      .Inputs({"serialized: string", "names: string", "sparse_keys: string",
               "dense_keys: string", "ragged_keys: string",
               "dense_defaults: Tdense"})
      .Shapes(ExampleV2Shapes)
      .Kernel(ParseExamples)
      .StopsGradient();
  AddOutputs(v2, "", "num_sparse", "Tdense");
  v2.Outputs({"ragged_values: ragged_value_types",
              "ragged_row_splits: ragged_split_types"});

  OpBuilder single = ops.Add("ParseSingleExample",
                             "The sparse and dense features of one Example.");
  single
      .Attrs({"num_sparse: int >= 0", "sparse_keys: list(string) >= 0",
              "dense_keys: list(string) >= 0", Types("sparse_types"),
              Types("Tdense"), kShapes})
      .Inputs({"serialized: string", "dense_defaults: Tdense"})
      .Shapes(SingleShapes)
      .Kernel(ParseSingle)
      .StopsGradient();
  AddOutputs(single, "", "num_sparse", "Tdense");
});

constexpr std::string_view kContextShapes =
    "context_dense_shapes: list(shape) >= 0 = []";
constexpr std::string_view kListShapes =
    "feature_list_dense_shapes: list(shape) >= 0 = []";
constexpr std::string_view kLengths =
    "feature_list_dense_lengths: Nfeature_list_dense * int64";

// What the two ops without ragged features share.
OpBuilder AddOldSequenceOp(OpBuilder op) {
  op.Attrs({"Ncontext_sparse: int >= 0 = 0", "Ncontext_dense: int >= 0 = 0",
            "Nfeature_list_sparse: int >= 0 = 0",
            "Nfeature_list_dense: int >= 0 = 0",
            TypesOrNone("context_sparse_types"), TypesOrNone("Tcontext_dense"),
            TypesOrNone("feature_list_dense_types"), kContextShapes,
            TypesOrNone("feature_list_sparse_types"), kListShapes});
  AddOutputs(op, "context_", "Ncontext_sparse", "Tcontext_dense");
  AddOutputs(op, "feature_list_", "Nfeature_list_sparse",
             "feature_list_dense_types");
  return op.StopsGradient();
}

const OpFamily kSequences([](OpRegistry& ops) {
  AddOldSequenceOp(
      ops.Add("ParseSequenceExample",
              "The features and feature lists of a batch of SequenceExamples.")
          .Attrs({"feature_list_dense_missing_assumed_empty: list(string) >= 0",
                  "context_sparse_keys: list(string) >= 0",
                  "context_dense_keys: list(string) >= 0",
                  "feature_list_sparse_keys: list(string) >= 0",
                  "feature_list_dense_keys: list(string) >= 0"}))
      .Inputs({"serialized: string", "debug_name: string",
               "context_dense_defaults: Tcontext_dense"})
      .Outputs({kLengths})
      .Shapes(SequenceShapes)
      .Kernel(ParseSequence);
  AddOldSequenceOp(
      ops.Add("ParseSingleSequenceExample",
              "The features and feature lists of one SequenceExample."))
      .Inputs({"serialized: string",
               "feature_list_dense_missing_assumed_empty: string",
               "context_sparse_keys: Ncontext_sparse * string",
               "context_dense_keys: Ncontext_dense * string",
               "feature_list_sparse_keys: Nfeature_list_sparse * string",
               "feature_list_dense_keys: Nfeature_list_dense * string",
               "context_dense_defaults: Tcontext_dense", "debug_name: string"})
      .Shapes(SingleSequenceShapes)
      .Kernel(ParseSingleSequence);

  OpBuilder v2 = ops.Add(
      "ParseSequenceExampleV2",
      "ParseSequenceExample with ragged features, for one message or a batch.");
  v2.Attrs({"Ncontext_sparse: int >= 0 = 0", TypesOrNone("Tcontext_dense"),
            TypesOrNone("context_sparse_types"),
            TypesOrNone("context_ragged_value_types"),
            "context_ragged_split_types: list({int32, int64}) >= 0 = []",
            kContextShapes, "Nfeature_list_sparse: int >= 0 = 0",
            "Nfeature_list_dense: int >= 0 = 0",
            TypesOrNone("feature_list_dense_types"),
            TypesOrNone("feature_list_sparse_types"),
            TypesOrNone("feature_list_ragged_value_types"),
            "feature_list_ragged_split_types: list({int32, int64}) >= 0 = []",
            kListShapes})
      .Inputs({"serialized: string", "debug_name: string",
               "context_sparse_keys: string", "context_dense_keys: string",
               "context_ragged_keys: string",
               "feature_list_sparse_keys: string",
               "feature_list_dense_keys: string",
               "feature_list_ragged_keys: string",
               "feature_list_dense_missing_assumed_empty: bool",
               "context_dense_defaults: Tcontext_dense"})
      .Shapes(SequenceV2Shapes)
      .Kernel(ParseSequenceV2)
      .StopsGradient();
  AddOutputs(v2, "context_", "Ncontext_sparse", "Tcontext_dense");
  v2.Outputs({"context_ragged_values: context_ragged_value_types",
              "context_ragged_row_splits: context_ragged_split_types"});
  AddOutputs(v2, "feature_list_", "Nfeature_list_sparse",
             "feature_list_dense_types");
  v2.Outputs(
      {kLengths, "feature_list_ragged_values: feature_list_ragged_value_types",
       "feature_list_ragged_outer_splits: feature_list_ragged_split_types",
       "feature_list_ragged_inner_splits: feature_list_ragged_split_types"});
});

}  // namespace
}  // namespace unified
