// Arguments and orders of calls that no sound program has.

#include <climits>
#include <cstdint>
#include <vector>

#include "tensorflow/c/c_api_experimental.h"
#include "tests/c_api/client.h"
#include "unified_api/c_tracing.h"

namespace unified::client {
namespace {

TEST(Misuse, ACountAloneClaimsLittleMemory) {
  const auto list = Own(TF_NewOutputList());
  EXPECT_C_INVALID("it takes 0 to 4194304",
                   TF_OutputListSetNumOutputs(list, INT_MAX, Status()));
  EXPECT_EQ(TF_NewShapeAndTypeList(INT_MAX), nullptr);
}

TEST(Misuse, TracesAndTapesDoNotNestWithoutEnd) {
  std::vector<Owned<TF_ExecutionContext>> chain;
  chain.push_back(Own(TF_CreateFunction("f", Status())));
  while (chain.size() <= 100) {
    chain.push_back(
        Own(chain.size() % 2 == 0
                ? TFU_NewTape(chain.back(), false, Status())
                : TFU_CreateNestedFunction("f", chain.back(), Status())));
    ASSERT_TRUE(StatusIs(TF_OK));
  }
  EXPECT_C_FAILS(TF_RESOURCE_EXHAUSTED, "nesting",
                 TFU_NewTape(chain.back(), false, Status()));
  EXPECT_C_FAILS(TF_RESOURCE_EXHAUSTED, "nesting",
                 TFU_CreateNestedFunction("f", chain.back(), Status()));
}

int ByteOf(TFE_TensorHandle* handle) {
  return *static_cast<const uint8_t*>(
      TF_TensorData(Own(TFE_TensorHandleResolve(handle, Status()))));
}

TEST(Misuse, ABoolOfAnyByteButZeroIsTrue) {
  const auto tensor = Own(TF_AllocateTensor(TF_BOOL, nullptr, 0, 1));
  auto* const byte = static_cast<uint8_t*>(TF_TensorData(tensor));
  {
    const auto shared = HandleOf(tensor);
    EXPECT_EQ(ByteOf(shared), 0);
    *byte = 1;
    EXPECT_EQ(ByteOf(shared), 1);
  }
  *byte = 0xfe;
  EXPECT_EQ(ByteOf(HandleOf(tensor)), 1);
  EXPECT_EQ(
      ByteOf(Own(TFE_NewTensorHandleFromScalar(TF_BOOL, byte, 1, Status()))),
      1);
  EXPECT_EQ(*byte, 0xfe);
}

}  // namespace
}  // namespace unified::client
