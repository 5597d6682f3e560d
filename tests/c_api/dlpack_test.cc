#include "tensorflow/c/eager/dlpack.h"

#include <dlfcn.h>
#include <dlpack/dlpack.h>

#include <array>

#include "tests/c_api/client.h"

namespace unified::client {
namespace {

class CDLPack : public testing::Test {
 protected:
  Owned<TFE_TensorHandle> Import() {
    return Own(TFE_HandleFromDLPack(&managed_, Status(), nullptr));
  }

  std::array<float, 5> data_ = {0, 1, 2, 3, 4};
  std::array<int64_t, 2> shape_ = {2, 2};
  int deletions_ = 0;
  DLManagedTensor managed_ = {
      {data_.data(),
       {kDLCPU, 0},
       2,
       {kDLFloat, 32, 1},
       shape_.data(),
       nullptr,
       4},
      &deletions_,
      [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
};

TEST_F(CDLPack, PassesMemoryInAndOutWithoutACopy) {
  auto handle = Import();
  EXPECT_EQ(Show(handle), "f32[2,2] 1 2 3 4");
  auto* exported = static_cast<DLManagedTensor*>(
      tensorflow::TFE_HandleToDLPack(handle, Status()));
  handle.reset();
  EXPECT_EQ(exported->dl_tensor.data, &data_[1]);
  EXPECT_EQ(deletions_, 0);
  TFE_CallDLManagedTensorDeleter(exported);
  EXPECT_EQ(deletions_, 1);
}

TEST_F(CDLPack, LeavesWhatItRefusesWithTheCaller) {
  managed_.dl_tensor.byte_offset = 1;
  EXPECT_C_INVALID("aligned", Import());
  EXPECT_EQ(deletions_, 0);
  EXPECT_C_INVALID("null", TFE_HandleFromDLPack(nullptr, Status(), nullptr));
  EXPECT_C_INVALID("string",
                   TFE_HandleToDLPack(HandleOf(Strings({"a"})), Status()));
  TFE_CallDLManagedTensorDeleter(nullptr);
}

template <typename Function>
Function* Find(Function& /*like*/, const char* symbol) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, symbol));
}

TEST_F(CDLPack, AlsoHasTensorFlowsCxxLinkage) {
  auto handle = Own(Find(
      TFE_HandleFromDLPack,
      "_ZN10tensorflow20TFE_HandleFromDLPackEPvP10TSL_StatusP11TFE_Context")(
      &managed_, Status(), nullptr));
  void* exported = Find(
      TFE_HandleToDLPack,
      "_ZN10tensorflow18TFE_HandleToDLPackEP16TFE_TensorHandleP10TSL_Status")(
      handle, Status());
  handle.reset();
  EXPECT_EQ(deletions_, 0);
  Find(TFE_CallDLManagedTensorDeleter,
       "_ZN10tensorflow30TFE_CallDLManagedTensorDeleterEPv")(exported);
  EXPECT_EQ(deletions_, 1);
}

}  // namespace
}  // namespace unified::client
