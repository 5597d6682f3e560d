#include "tests/c_api/graph_fixture.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace unified::client {
namespace {

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

template <typename T>
int Size(const std::vector<T>& items) {
  return static_cast<int>(items.size());
}

}  // namespace

std::string Field(int number, uint64_t value) {
  return Varint(number << 3) + Varint(value);
}

std::string Field(int number, std::string_view bytes) {
  return (Varint(number << 3 | 2) + Varint(bytes.size())).append(bytes);
}

std::string NodeField(std::string_view name, std::string_view op,
                      std::initializer_list<std::string_view> inputs,
                      std::string_view more) {
  std::string node = Field(1, name) + Field(2, op);
  for (const std::string_view input : inputs) node += Field(3, input);
  return Field(1, node.append(more));
}

std::string AttrField(std::string_view name, std::string_view value) {
  return Field(5, Field(1, name) + Field(2, value));
}

std::string FloatT() { return AttrField("T", Field(6, TF_FLOAT)); }

std::vector<float> FloatsIn(const TF_Tensor* tensor) {
  if (tensor == nullptr) return {};
  EXPECT_EQ(TF_TensorType(tensor), TF_FLOAT);
  const auto* data = static_cast<const float*>(TF_TensorData(tensor));
  return {data, data + TF_TensorByteSize(tensor) / sizeof(float)};
}

TF_Buffer* GraphTest::NewBuffer(std::string_view bytes) {
  return Keep(Own(TF_NewBufferFromString(bytes.data(), bytes.size())));
}

TF_SessionOptions* GraphTest::NewSessionOptions() {
  return Keep(TF_NewSessionOptions(), TF_DeleteSessionOptions);
}

TF_Session* GraphTest::NewSession(const TF_SessionOptions* options) {
  TF_Session* session = TF_NewSession(
      graph, options != nullptr ? options : NewSessionOptions(), status);
  return Keep<TF_Session>(
      session, [](TF_Session* done) { TF_DeleteSession(done, Status()); });
}

TF_Tensor* GraphTest::Floats(const std::vector<float>& values) {
  return Floats(values, {Size(values)});
}

TF_Tensor* GraphTest::Floats(const std::vector<float>& values,
                             const std::vector<int64_t>& dims) {
  return Keep(client::Floats(dims, values));
}

TF_Tensor* GraphTest::Int(int32_t value) { return Keep(Ints({}, {value})); }

TF_OperationDescription* GraphTest::Describe(
    const char* op, const char* name, const std::vector<TF_Output>& inputs) {
  TF_OperationDescription* description = TF_NewOperation(graph, op, name);
  for (const TF_Output& input : inputs) TF_AddInput(description, input);
  return description;
}

TF_Output GraphTest::Finish(TF_OperationDescription* description) {
  return {TF_FinishOperation(description, status), 0};
}

TF_Output GraphTest::Op(const char* op, const char* name,
                        const std::vector<TF_Output>& inputs) {
  return Finish(Describe(op, name, inputs));
}

TF_Output GraphTest::Input(const char* name) {
  TF_OperationDescription* description = Describe("Placeholder", name);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  return Finish(description);
}

TF_Output GraphTest::Input(const char* name, const std::vector<int64_t>& dims) {
  TF_OperationDescription* description = Describe("Placeholder", name);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", dims.data(), Size(dims));
  return Finish(description);
}

TF_Output GraphTest::Const(const char* name, TF_Tensor* value) {
  TF_OperationDescription* description = Describe("Const", name);
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  TF_SetAttrTensor(description, "value", value, status);
  return Finish(description);
}

TF_Output GraphTest::Pair(const char* name, TF_Output a, TF_Output b) {
  TF_OperationDescription* description = Describe("IdentityN", name);
  TF_AddInputList(description, std::vector{a, b}.data(), 2);
  return Finish(description);
}

TF_Operation* GraphTest::Find(const char* name) const {
  return TF_GraphOperationByName(graph, name);
}

std::vector<std::string> GraphTest::Names() const {
  std::vector<std::string> names;
  size_t position = 0;
  while (TF_Operation* oper = TF_GraphNextOperation(graph, &position)) {
    names.emplace_back(TF_OperationName(oper));
  }
  return names;
}

std::vector<int64_t> GraphTest::DimsOf(TF_Output output) {
  const int rank = TF_GraphGetTensorNumDims(graph, output, status);
  std::vector<int64_t> dims(std::max(rank, 0));
  TF_GraphGetTensorShape(graph, output, dims.data(), Size(dims), status);
  EXPECT_TRUE(StatusIs(TF_OK));
  return dims;
}

std::string GraphTest::GraphDef() {
  TF_Buffer* buffer = NewBuffer();
  TF_GraphToGraphDef(graph, buffer, status);
  EXPECT_TRUE(StatusIs(TF_OK));
  return BytesOf(buffer);
}

void GraphTest::Import(std::string_view graph_def,
                       const TF_ImportGraphDefOptions* options) {
  if (options == nullptr) {
    options =
        Keep(TF_NewImportGraphDefOptions(), TF_DeleteImportGraphDefOptions);
  }
  TF_GraphImportGraphDef(graph, NewBuffer(graph_def), options, status);
}

TF_Function* GraphTest::ToFunction(const char* name,
                                   const std::vector<TF_Output>& inputs,
                                   const std::vector<TF_Output>& outputs) {
  return Keep(TF_GraphToFunction(graph, name, 0, -1, nullptr, Size(inputs),
                                 inputs.data(), Size(outputs), outputs.data(),
                                 nullptr, nullptr, nullptr, status),
              TF_DeleteFunction);
}

std::vector<TF_Tensor*> GraphTest::Run(
    TF_Session* session, const std::vector<Feed>& feeds,
    const std::vector<TF_Output>& fetches,
    const std::vector<TF_Operation*>& targets, const char* partial_run) {
  std::vector<TF_Output> inputs(feeds.size());
  std::vector<TF_Tensor*> values(feeds.size());
  std::ranges::transform(feeds, inputs.begin(), &Feed::port);
  std::ranges::transform(feeds, values.begin(), &Feed::value);
  std::vector<TF_Tensor*> results(fetches.size());
  if (partial_run != nullptr) {
    TF_SessionPRun(session, partial_run, inputs.data(), values.data(),
                   Size(feeds), fetches.data(), results.data(), Size(fetches),
                   targets.data(), Size(targets), status);
  } else {
    TF_SessionRun(session, nullptr, inputs.data(), values.data(), Size(feeds),
                  fetches.data(), results.data(), Size(fetches), targets.data(),
                  Size(targets), nullptr, status);
  }
  for (TF_Tensor* result : results) Keep(result, TF_DeleteTensor);
  return results;
}

std::vector<float> GraphTest::Fetch(TF_Output output,
                                    const std::vector<Feed>& feeds,
                                    TF_Session* session) {
  if (session == nullptr) session = NewSession();
  return FloatsIn(Run(session, feeds, {output})[0]);
}

}  // namespace unified::client
