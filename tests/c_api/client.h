// What a C++ client of the C library would write for itself: owning pointers,
// status checks, and shorthands for tensors and eager ops.

#ifndef UNIFIED_API_TESTS_C_API_CLIENT_H_
#define UNIFIED_API_TESTS_C_API_CLIENT_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"

namespace unified::client {

// The calling thread's status, for every call.
TF_Status* Status();

// Whether the status has `code`, and `text` in its message.
testing::AssertionResult StatusIs(TF_Code code, const std::string& text = "");

// These start from a status that the statement has to overwrite.
#define EXPECT_C_FAILS(code, text, ...)                                      \
  do {                                                                       \
    TF_SetStatus(::unified::client::Status(), TF_ABORTED, "left as it was"); \
    __VA_ARGS__;                                                             \
    EXPECT_TRUE(::unified::client::StatusIs(code, text)) << #__VA_ARGS__;    \
  } while (false)
#define EXPECT_C_OK(...) EXPECT_C_FAILS(TF_OK, "", __VA_ARGS__)
#define EXPECT_C_INVALID(text, ...) \
  EXPECT_C_FAILS(TF_INVALID_ARGUMENT, text, __VA_ARGS__)

// Owns an object of the library, and converts to a pointer to it.
template <typename T>
class Owned {
 public:
  Owned(T* object, void (*deleter)(T*)) : object_(object, deleter) {}

  operator T*() const { return get(); }  // NOLINT(google-explicit-constructor)
  T* operator->() const { return get(); }
  T* get() const { return object_.get(); }
  void reset() { object_.reset(); }

 private:
  std::unique_ptr<T, void (*)(T*)> object_;
};

Owned<TF_Buffer> Own(TF_Buffer* object);
Owned<TF_Tensor> Own(TF_Tensor* object);
Owned<TF_Function> Own(TF_Function* object);
Owned<TF_DeviceList> Own(TF_DeviceList* object);
Owned<TFE_ContextOptions> Own(TFE_ContextOptions* object);
Owned<TFE_Context> Own(TFE_Context* object);
Owned<TFE_TensorHandle> Own(TFE_TensorHandle* object);
Owned<TFE_Op> Own(TFE_Op* object);
Owned<TF_ExecutionContext> Own(TF_ExecutionContext* object);
Owned<TF_AbstractTensor> Own(TF_AbstractTensor* object);
Owned<TF_AbstractOp> Own(TF_AbstractOp* object);
Owned<TF_AbstractFunction> Own(TF_AbstractFunction* object);
Owned<TF_OutputList> Own(TF_OutputList* object);

// Of this process.
int CountThreads();

std::string BytesOf(const TF_Buffer* buffer);

Owned<TF_Tensor> Floats(const std::vector<int64_t>& dims,
                        const std::vector<float>& values);
Owned<TF_Tensor> Ints(const std::vector<int64_t>& dims,
                      const std::vector<int32_t>& values);
Owned<TF_Tensor> Strings(const std::vector<std::string>& values);

// "f32[2,1] 0.5 -2", for float, int32, int64 and string; or "null".
std::string Show(const TF_Tensor* tensor);
std::string Show(TFE_TensorHandle* handle);
std::string Show(TF_AbstractTensor* tensor);

// The functions below expect their calls to succeed.

Owned<TFE_Context> NewContext();
Owned<TFE_TensorHandle> HandleOf(const TF_Tensor* tensor);
Owned<TFE_Op> NewOp(TFE_Context* context, const char* type,
                    std::initializer_list<TFE_TensorHandle*> inputs = {});
// Runs an op that has one output.
Owned<TFE_TensorHandle> Execute(TFE_Op* op);
// The same, but it leaves the outcome in the status.
Owned<TFE_TensorHandle> TryExecute(TFE_Op* op);

Owned<TF_AbstractOp> NewOp(TF_ExecutionContext* context, const char* type);
Owned<TF_AbstractTensor> Execute(TF_AbstractOp* op,
                                 const std::vector<TF_AbstractTensor*>& inputs);
// A parameter of float and any shape.
Owned<TF_AbstractTensor> AddParameter(TF_ExecutionContext* trace);
Owned<TF_AbstractFunction> Finalize(TF_ExecutionContext* trace,
                                    TF_AbstractTensor* result);
// A function that applies the op `type` to its one parameter.
Owned<TF_AbstractFunction> TraceUnary(const char* name, const char* type);

}  // namespace unified::client

#endif  // UNIFIED_API_TESTS_C_API_CLIENT_H_
