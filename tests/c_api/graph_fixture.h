// Building and running graphs through the C API alone.

#ifndef UNIFIED_API_TESTS_C_API_GRAPH_FIXTURE_H_
#define UNIFIED_API_TESTS_C_API_GRAPH_FIXTURE_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensorflow/c/c_api_experimental.h"
#include "tests/c_api/client.h"

inline bool operator==(const TF_Output& a, const TF_Output& b) {
  return a.oper == b.oper && a.index == b.index;
}
inline bool operator==(const TF_Input& a, const TF_Input& b) {
  return a.oper == b.oper && a.index == b.index;
}

namespace unified::client {

// Fields of a serialized message.
std::string Field(int number, uint64_t value);
std::string Field(int number, std::string_view bytes);
// The `node` field of a GraphDef; `more` holds further fields of the NodeDef.
std::string NodeField(std::string_view name, std::string_view op,
                      std::initializer_list<std::string_view> inputs = {},
                      std::string_view more = "");
// The `attr` field of a NodeDef, given the AttrValue.
std::string AttrField(std::string_view name, std::string_view value);
// That of T = float.
std::string FloatT();

// Empty for a null tensor.
std::vector<float> FloatsIn(const TF_Tensor* tensor);

struct Feed {
  TF_Output port;
  TF_Tensor* value;
};

// Whatever its methods return lasts as long as the test.
class GraphTest : public ::testing::Test {
 protected:
  template <typename T>
  T* Keep(T* object, void (*destroy)(T*)) {
    return Keep(Owned<T>(object, destroy));
  }
  template <typename T>
  T* Keep(Owned<T> object) {
    const auto shared = std::make_shared<Owned<T>>(std::move(object));
    kept_.push_back(shared);
    return *shared;
  }

  TF_Graph* NewGraph() { return Keep(TF_NewGraph(), TF_DeleteGraph); }
  TF_Buffer* NewBuffer() { return Keep(TF_NewBuffer(), TF_DeleteBuffer); }
  TF_Buffer* NewBuffer(std::string_view bytes);
  TF_SessionOptions* NewSessionOptions();
  TF_Session* NewSession(const TF_SessionOptions* options = nullptr);
  // A vector, unless `dims` says otherwise.
  TF_Tensor* Floats(const std::vector<float>& values);
  TF_Tensor* Floats(const std::vector<float>& values,
                    const std::vector<int64_t>& dims);
  TF_Tensor* Int(int32_t value);

  // These build in `graph`. On failure the operation is null.
  TF_OperationDescription* Describe(const char* op, const char* name,
                                    const std::vector<TF_Output>& inputs = {});
  TF_Output Finish(TF_OperationDescription* description);
  TF_Output Op(const char* op, const char* name,
               const std::vector<TF_Output>& inputs = {});
  TF_Output Input(const char* name);
  TF_Output Input(const char* name, const std::vector<int64_t>& dims);
  TF_Output Const(const char* name, TF_Tensor* value);
  // Two outputs, equal to `a` and `b`.
  TF_Output Pair(const char* name, TF_Output a, TF_Output b);

  TF_Operation* Find(const char* name) const;
  std::vector<std::string> Names() const;
  std::vector<int64_t> DimsOf(TF_Output output);
  std::string GraphDef();
  void Import(std::string_view graph_def,
              const TF_ImportGraphDefOptions* options = nullptr);
  TF_Function* ToFunction(const char* name,
                          const std::vector<TF_Output>& inputs,
                          const std::vector<TF_Output>& outputs);

  // Null tensors on failure.
  std::vector<TF_Tensor*> Run(TF_Session* session,
                              const std::vector<Feed>& feeds,
                              const std::vector<TF_Output>& fetches,
                              const std::vector<TF_Operation*>& targets = {},
                              const char* partial_run = nullptr);
  // In `session`, or in a new one. Empty on failure.
  std::vector<float> Fetch(TF_Output output,
                           const std::vector<Feed>& feeds = {},
                           TF_Session* session = nullptr);

 private:
  std::vector<std::shared_ptr<void>> kept_;

 protected:
  TF_Status* const status = Status();
  TF_Graph* graph = NewGraph();
};

}  // namespace unified::client

#endif  // UNIFIED_API_TESTS_C_API_GRAPH_FIXTURE_H_
