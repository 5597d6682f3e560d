#include "tests/fuzz/c_api/choices.h"

#include <algorithm>
#include <climits>
#include <iterator>
#include <string>
#include <vector>

#include "tests/fuzz/c_api/world.h"
#include "tests/fuzz/fuzzer.h"

namespace unified::fuzz {
namespace {

// Ops of each kind that the API treats apart. None touches a file.
// clang-format off
constexpr const char* kTypes[] = {
    "f", "g", "h", "", "NoSuchOp",
    "AddV2", "Mul", "Neg", "Tanh", "Less", "LogicalNot", "MatMul", "Sum", "Cast",
    "SelectV2", "Where", "Softmax", "Bitcast", "Const", "Placeholder",
    "PlaceholderWithDefault", "Identity", "IdentityN", "NoOp", "StopGradient",
    "Shape", "ShapeN", "Reshape", "Fill", "Range", "ZerosLike", "EnsureShape",
    "Transpose", "Squeeze", "GatherV2", "AddN", "Pack", "Unpack", "Split",
    "ConcatV2", "DynamicStitch", "TopKV2", "Unique", "Assert", "RandomUniform",
    "StringJoin", "AsString", "SerializeTensor", "ParseTensor",
    "VarHandleOp", "AssignVariableOp", "AssignAddVariableOp", "ReadVariableOp",
    "ResourceGather", "DestroyResourceOp", "VariableV2", "Assign", "AssignAdd",
    "EmptyTensorList", "TensorListFromTensor", "TensorListPushBack",
    "TensorListPopBack", "TensorListStack", "OptionalFromValue",
    "OptionalGetValue", "MutableHashTableV2", "LookupTableInsertV2",
    "LookupTableFindV2", "TensorArrayV3", "TensorArrayWriteV3",
    "PartitionedCall", "StatefulPartitionedCall", "If", "StatelessIf", "Case",
    "While", "StatelessWhile", "SymbolicGradient",
    "Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond",
    "_Arg", "_Retval"};
// clang-format on

template <typename Items>
const auto& Pick(const Items& items, uint8_t choice) {
  return items[choice % std::size(items)];
}

}  // namespace

const char* TypeOf(uint8_t choice) {
  return choice == kNull ? nullptr : Pick(kTypes, choice);
}

uint8_t ChoiceOfType(std::string_view type) {
  const auto* found = std::find(std::begin(kTypes), std::end(kTypes), type);
  if (found == std::end(kTypes))
    Fail("a seed has the unknown type " + std::string(type));
  return static_cast<uint8_t>(found - kTypes);
}

const char* NameOf(uint8_t choice) {
  static const std::string* const long_name = new std::string(300, 'n');
  static const char* const kNames[] = {"f",
                                       "g",
                                       "h",
                                       "x",
                                       "y",
                                       "input",
                                       "output",
                                       "f_1",
                                       "n1",
                                       "n2",
                                       "a/b",
                                       "a",
                                       "",
                                       "/",
                                       "^x",
                                       "x:0",
                                       "X",
                                       "_x",
                                       "1",
                                       "a b",
                                       "\xff\xfe",
                                       "%s%n",
                                       "AddV2",
                                       "Const",
                                       "gradients",
                                       "T",
                                       "N",
                                       "dtype",
                                       "value",
                                       "values",
                                       "inputs",
                                       "_class",
                                       "_output_shapes",
                                       "_noinline",
                                       "_input_shapes",
                                       "_handle_dtypes",
                                       "_handle_shapes",
                                       "_gradient_op_type",
                                       "loc:@n1",
                                       "graphdef",
                                       long_name->c_str()};
  return choice == kNull ? nullptr : Pick(kNames, choice);
}

const char* DeviceOf(uint8_t choice) {
  constexpr const char* kDevices[] = {
      "",
      "CPU:0",
      "CPU:1",
      "/job:localhost/replica:0/task:0/device:CPU:1",
      "/cpu:*",
      "GPU:0",
      "CPU:2147483647",
      "CPU:-1",
      "CPU:99999999999",
      "/job:other",
      "COMPOSITE:0",
      "/device:",
      "/",
      "\xff"};
  return choice == kNull ? nullptr : Pick(kDevices, choice);
}

int64_t NumberOf(uint8_t choice) {
  constexpr int64_t kOdd[] = {-1,
                              -2,
                              17,
                              255,
                              256,
                              INT_MAX,
                              INT_MIN,
                              int64_t{1} << 32,
                              int64_t{1} << 62,
                              INT64_MAX,
                              INT64_MIN};
  return choice < 192 ? choice % 4 : Pick(kOdd, choice);
}

int IntOf(uint8_t choice) {
  return static_cast<int>(
      std::clamp<int64_t>(NumberOf(choice), INT_MIN, INT_MAX));
}

int CountOf(uint8_t choice, int most) {
  if (choice >= 252) return choice % 2 == 0 ? -1 : INT_MIN;
  return choice % (most + 1);
}

TF_DataType DTypeOf(uint8_t choice) {
  constexpr TF_DataType kEveryday[] = {TF_FLOAT,   TF_INT32, TF_BOOL,
                                       TF_STRING,  TF_INT64, TF_RESOURCE,
                                       TF_VARIANT, TF_DOUBLE};
  // 101 is a reference to floats.
  constexpr int kOdd[] = {-1, 100, 101, 103, 120, 201, INT_MAX, INT_MIN};
  if (choice < 192) return Pick(kEveryday, choice);
  return static_cast<TF_DataType>(choice < 232 ? choice - 192
                                               : Pick(kOdd, choice));
}

TF_Shape ShapeOf(uint8_t choice) {
  using Sizes = std::vector<int64_t>;
  static auto* const everyday = new std::vector<Sizes>{
      {}, {2}, {2, 2}, {1}, {0}, {3, 1, 2}, {-1}, {-1, 2}};
  static auto* const odd =
      new std::vector<Sizes>{{-2},
                             {INT64_MAX},
                             {INT64_MIN},
                             {0, int64_t{1} << 56},
                             {int64_t{1} << 56, 0},
                             {1 << 30, 1 << 26},
                             {int64_t{1} << 32, int64_t{1} << 32},
                             {0, INT64_MAX, 2},
                             Sizes(9, 1),
                             Sizes(254, 1),
                             Sizes(255, 1),
                             Sizes(254, -1)};
  constexpr int kRanksWithoutSizes[] = {-2, 1, INT_MAX, -1};
  if (choice >= 252) return {Pick(kRanksWithoutSizes, choice), nullptr};
  Sizes& sizes = choice < 208 ? (*everyday)[choice % everyday->size()]
                              : (*odd)[choice % odd->size()];
  return {static_cast<int>(sizes.size()), sizes.data()};
}

}  // namespace unified::fuzz
