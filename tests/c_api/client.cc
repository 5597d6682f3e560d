#include "tests/c_api/client.h"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string_view>

namespace unified::client {
namespace {

template <typename T>
Owned<TF_Tensor> Numbers(TF_DataType dtype, const std::vector<int64_t>& dims,
                         const std::vector<T>& values) {
  auto tensor =
      Own(TF_AllocateTensor(dtype, dims.data(), static_cast<int>(dims.size()),
                            values.size() * sizeof(T)));
  std::ranges::copy(values, static_cast<T*>(TF_TensorData(tensor)));
  return tensor;
}

std::ostream& operator<<(std::ostream& out, const TF_TString& text) {
  return out << std::string_view(TF_StringGetDataPointer(&text),
                                 TF_StringGetSize(&text));
}

template <typename T>
std::string ShowAs(const char* dtype, const TF_Tensor* tensor) {
  std::ostringstream out;
  out << dtype << '[';
  for (int axis = 0; axis < TF_NumDims(tensor); ++axis) {
    out << (axis > 0 ? "," : "") << TF_Dim(tensor, axis);
  }
  out << ']';
  for (int64_t i = 0; i < TF_TensorElementCount(tensor); ++i) {
    out << ' ' << static_cast<const T*>(TF_TensorData(tensor))[i];
  }
  return out.str();
}

// Expects that the call which gave `object` has succeeded.
template <typename T>
Owned<T> Checked(T* object) {
  EXPECT_TRUE(StatusIs(TF_OK));
  return Own(object);
}

}  // namespace

TF_Status* Status() {
  thread_local const Owned<TF_Status> status(TF_NewStatus(), TF_DeleteStatus);
  return status;
}

testing::AssertionResult StatusIs(TF_Code code, const std::string& text) {
  const std::string message = TF_Message(Status());
  if (TF_GetCode(Status()) == code && message.find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "wanted code " << code << " with '" << text << "', got code "
         << TF_GetCode(Status()) << ": " << message;
}

#define DEFINE_OWN(Type, deleter) \
  Owned<Type> Own(Type* object) { return {object, deleter}; }  // NOLINT
DEFINE_OWN(TF_Buffer, TF_DeleteBuffer)
DEFINE_OWN(TF_Tensor, TF_DeleteTensor)
DEFINE_OWN(TF_Function, TF_DeleteFunction)
DEFINE_OWN(TF_DeviceList, TF_DeleteDeviceList)
DEFINE_OWN(TFE_ContextOptions, TFE_DeleteContextOptions)
DEFINE_OWN(TFE_Context, TFE_DeleteContext)
DEFINE_OWN(TFE_TensorHandle, TFE_DeleteTensorHandle)
DEFINE_OWN(TFE_Op, TFE_DeleteOp)
DEFINE_OWN(TF_ExecutionContext, TF_DeleteExecutionContext)
DEFINE_OWN(TF_AbstractTensor, TF_DeleteAbstractTensor)
DEFINE_OWN(TF_AbstractOp, TF_DeleteAbstractOp)
DEFINE_OWN(TF_AbstractFunction, TF_DeleteAbstractFunction)
DEFINE_OWN(TF_OutputList, TF_DeleteOutputList)

int CountThreads() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "Threads:") {
  }
  int count = 0;
  status >> count;
  return count;
}

std::string BytesOf(const TF_Buffer* buffer) {
  return {static_cast<const char*>(buffer->data), buffer->length};
}

Owned<TF_Tensor> Floats(const std::vector<int64_t>& dims,
                        const std::vector<float>& values) {
  return Numbers(TF_FLOAT, dims, values);
}

Owned<TF_Tensor> Ints(const std::vector<int64_t>& dims,
                      const std::vector<int32_t>& values) {
  return Numbers(TF_INT32, dims, values);
}

Owned<TF_Tensor> Strings(const std::vector<std::string>& values) {
  const auto count = static_cast<int64_t>(values.size());
  auto tensor =
      Own(TF_AllocateTensor(TF_STRING, &count, 1, count * sizeof(TF_TString)));
  auto* cell = static_cast<TF_TString*>(TF_TensorData(tensor));
  for (const std::string& text : values) {
    TF_StringInit(cell);
    TF_StringCopy(cell++, text.data(), text.size());
  }
  return tensor;
}

std::string Show(const TF_Tensor* tensor) {
  if (tensor == nullptr) return "null";
  switch (TF_TensorType(tensor)) {
    case TF_FLOAT:
      return ShowAs<float>("f32", tensor);
    case TF_INT32:
      return ShowAs<int32_t>("i32", tensor);
    case TF_INT64:
      return ShowAs<int64_t>("i64", tensor);
    case TF_STRING:
      return ShowAs<TF_TString>("str", tensor);
    default:
      return "dtype " + std::to_string(TF_TensorType(tensor));
  }
}

std::string Show(TFE_TensorHandle* handle) {
  return Show(Own(TFE_TensorHandleResolve(handle, nullptr)));
}

std::string Show(TF_AbstractTensor* tensor) {
  return Show(TF_AbstractTensorGetEagerTensor(tensor, nullptr));
}

Owned<TFE_Context> NewContext() {
  return Checked(TFE_NewContext(Own(TFE_NewContextOptions()), Status()));
}

Owned<TFE_TensorHandle> HandleOf(const TF_Tensor* tensor) {
  return Checked(TFE_NewTensorHandle(tensor, Status()));
}

Owned<TFE_Op> NewOp(TFE_Context* context, const char* type,
                    std::initializer_list<TFE_TensorHandle*> inputs) {
  auto op = Checked(TFE_NewOp(context, type, Status()));
  for (TFE_TensorHandle* input : inputs) {
    EXPECT_C_OK(TFE_OpAddInput(op, input, Status()));
  }
  return op;
}

Owned<TFE_TensorHandle> TryExecute(TFE_Op* op) {
  TFE_TensorHandle* output = nullptr;
  int count = 1;
  TFE_Execute(op, &output, &count, Status());
  return Own(output);
}

Owned<TFE_TensorHandle> Execute(TFE_Op* op) {
  auto output = TryExecute(op);
  EXPECT_TRUE(StatusIs(TF_OK));
  return output;
}

Owned<TF_AbstractOp> NewOp(TF_ExecutionContext* context, const char* type) {
  auto op = Own(TF_NewAbstractOp(context));
  EXPECT_C_OK(TF_AbstractOpSetOpType(op, type, Status()));
  return op;
}

Owned<TF_AbstractTensor> Execute(
    TF_AbstractOp* op, const std::vector<TF_AbstractTensor*>& inputs) {
  const auto outputs = Own(TF_NewOutputList());
  TF_OutputListSetNumOutputs(outputs, 1, Status());
  TF_ExecuteOperation(op, static_cast<int>(inputs.size()), inputs.data(),
                      outputs, Status());
  return Checked(TF_OutputListGet(outputs, 0));
}

Owned<TF_AbstractTensor> AddParameter(TF_ExecutionContext* trace) {
  return Checked(
      TF_AddFunctionParameter(trace, TF_FLOAT, {-1, nullptr}, Status()));
}

Owned<TF_AbstractFunction> Finalize(TF_ExecutionContext* trace,
                                    TF_AbstractTensor* result) {
  const auto results = Own(TF_NewOutputList());
  EXPECT_C_OK(TF_OutputListPushBack(results, result, Status()));
  return Checked(TF_FinalizeFunction(trace, results, Status()));
}

Owned<TF_AbstractFunction> TraceUnary(const char* name, const char* type) {
  TF_ExecutionContext* trace = TF_CreateFunction(name, Status());
  return Finalize(trace, Execute(NewOp(trace, type), {AddParameter(trace)}));
}

}  // namespace unified::client
