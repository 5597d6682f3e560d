// Statuses, buffers, tensors and strings.

#include <dlfcn.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <map>
#include <string>
#include <string_view>

#include "tests/c_api/client.h"

namespace unified::client {
namespace {

using Payloads = std::map<std::string, std::string>;

Payloads PayloadsOf(const TF_Status* status) {
  Payloads payloads;
  const auto visit = [](const char* key, const char* value, void* capture) {
    static_cast<Payloads*>(capture)->emplace(key, value);
  };
  TF_ForEachPayload(status, visit, &payloads);
  return payloads;
}

void CountCall(void* /*data*/, size_t /*length*/, void* calls) {
  ++*static_cast<int*>(calls);
}

std::string_view View(const TF_TString& text) {
  return {TF_TString_GetDataPointer(&text), TF_TString_GetSize(&text)};
}

constexpr std::string_view kLong = "longer than the 22 bytes that fit inside";

TEST(Library, IsAlsoTheFrameworkLibrary) {
  void* framework =
      dlopen(LIBRARY_FOLDER "/libtensorflow_framework.so.2", RTLD_NOW);
  ASSERT_NE(framework, nullptr) << dlerror();
  EXPECT_EQ(dlsym(framework, "TF_NewTensor"),
            reinterpret_cast<void*>(TF_NewTensor));
  dlclose(framework);
  EXPECT_STREQ(TF_Version(), "2.19.1");
}

TEST(CStatus, HasAMessageAndPayloadsOnlyOnFailure) {
  TF_SetStatus(Status(), TF_OK, "ignored");
  TF_SetPayload(Status(), "key", "ignored");
  EXPECT_STREQ(TF_Message(Status()), "");
  EXPECT_EQ(PayloadsOf(Status()), Payloads{});

  TF_SetStatus(Status(), TF_NOT_FOUND, "no row");
  TF_SetPayload(Status(), "key", "first");
  TF_SetPayload(Status(), "key", "second");
  EXPECT_EQ(PayloadsOf(Status()), (Payloads{{"key", "second"}}));

  TF_SetStatus(Status(), TF_DATA_LOSS, TF_Message(Status()));
  EXPECT_TRUE(StatusIs(TF_DATA_LOSS, "no row"));
  EXPECT_EQ(PayloadsOf(Status()), Payloads{});
}

TEST(CStatus, TranslatesErrno) {
  TF_SetStatusFromIOError(Status(), ENOENT, "a.pb");
  EXPECT_TRUE(StatusIs(TF_NOT_FOUND, "a.pb; No such file or directory"));
  TF_SetStatusFromIOError(Status(), EACCES, nullptr);
  EXPECT_TRUE(StatusIs(TF_PERMISSION_DENIED));
  EXPECT_C_OK(TF_SetStatusFromIOError(Status(), 0, "fine"));
}

TEST(CBuffer, OwnsACopy) {
  std::string bytes("a\0b", 3);
  const auto buffer = Own(TF_NewBufferFromString(bytes.data(), 3));
  bytes[0] = 'z';
  EXPECT_EQ(BytesOf(buffer), std::string("a\0b", 3));
  EXPECT_EQ(TF_GetBuffer(buffer).data, buffer->data);
  EXPECT_EQ(Own(TF_NewBufferFromString(nullptr, 0))->length, 0);
  EXPECT_EQ(TF_NewBufferFromString(nullptr, 3), nullptr);
}

TEST(CTensor, KnowsTheSizeOfEveryDType) {
  std::string sizes;
  for (unsigned dtype = 0; dtype <= TF_UINT4 + 1; ++dtype) {
    sizes +=
        std::to_string(TF_DataTypeSize(static_cast<TF_DataType>(dtype))) + " ";
  }
  EXPECT_EQ(
      sizes,
      "0 4 8 4 1 2 1 0 8 8 1 1 1 4 2 2 2 2 16 2 0 0 4 8 1 1 1 1 1 1 1 0 ");
}

TEST(CTensor, SharesAlignedMemoryUntilItsLastUserIsGone) {
  alignas(64) std::array<float, 3> data = {1, 2, 3};
  const int64_t size = 2;
  int calls = 0;
  auto tensor =
      Own(TF_NewTensor(TF_FLOAT, &size, 1, data.data(), 12, CountCall, &calls));
  EXPECT_EQ(TF_TensorData(tensor), data.data());
  EXPECT_EQ(TF_TensorByteSize(tensor), 12);
  EXPECT_EQ(TF_TensorMaybeMove(tensor), nullptr);
  auto handle = HandleOf(tensor);
  tensor.reset();
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(Show(handle), "f32[2] 1 2");
  handle.reset();
  EXPECT_EQ(calls, 1);
}

TEST(CTensor, CopiesAndReturnsMisalignedMemory) {
  alignas(64) std::array<float, 2> data = {1, 2};
  int calls = 0;
  const auto tensor =
      Own(TF_NewTensor(TF_FLOAT, nullptr, 0, &data[1], 4, CountCall, &calls));
  data[1] = 0;
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(Show(tensor), "f32[] 2");
  EXPECT_TRUE(TF_TensorIsAligned(tensor));
  EXPECT_EQ(TF_TensorDefaultAlignment(), 64);
}

TEST(CTensor, RefusesShapesThatItsMemoryCannotHold) {
  alignas(64) std::array<float, 4> data = {};
  constexpr int64_t kHuge = int64_t{1} << 62;
  for (const std::vector<int64_t>& dims :
       {std::vector<int64_t>{5}, {-1}, {-2, -2}, {kHuge, 4}}) {
    const int rank = static_cast<int>(dims.size());
    int calls = 0;
    EXPECT_EQ(TF_NewTensor(TF_FLOAT, dims.data(), rank, data.data(), 16,
                           CountCall, &calls),
              nullptr);
    EXPECT_EQ(calls, 1);
    EXPECT_EQ(TF_AllocateTensor(TF_FLOAT, dims.data(), rank, 16), nullptr);
  }
  EXPECT_EQ(TF_AllocateTensor(TF_FLOAT, nullptr, 1, 16), nullptr);
  EXPECT_EQ(TF_AllocateTensor(TF_FLOAT, nullptr, 0, kHuge), nullptr);
  EXPECT_EQ(TF_NewTensor(TF_FLOAT, nullptr, 0, nullptr, 4, nullptr, nullptr),
            nullptr);
}

TEST(CTensor, MayBeEmptyWithoutMemory) {
  const std::array<int64_t, 2> dims = {0, 3};
  const auto tensor =
      Own(TF_NewTensor(TF_FLOAT, dims.data(), 2, nullptr, 0, nullptr, nullptr));
  EXPECT_EQ(Show(HandleOf(tensor)), "f32[0,3]");
  EXPECT_EQ(TF_Dim(tensor, 2), -1);
}

TEST(CTensor, MovesOnlyWhileNothingSharesIt) {
  const auto tensor = Floats({1}, {1});
  auto handle = HandleOf(tensor);
  EXPECT_EQ(TF_TensorMaybeMove(tensor), nullptr);
  handle.reset();
  EXPECT_EQ(TF_TensorMaybeMove(tensor), tensor.get());
}

TEST(CTensor, ChecksANewShapeWhenItIsUsed) {
  const auto tensor = Floats({4}, {1, 2, 3, 4});
  const std::array<int64_t, 3> dims = {2, 2, 2};
  TF_SetShape(tensor, dims.data(), 2);
  EXPECT_EQ(Show(HandleOf(tensor)), "f32[2,2] 1 2 3 4");
  TF_SetShape(tensor, dims.data(), 3);
  EXPECT_C_INVALID("32 bytes", TFE_NewTensorHandle(tensor, Status()));
}

TEST(CTensor, Bitcasts) {
  const auto from = Floats({2}, {1, -2});
  const auto to = Ints({}, {0});
  const std::array<int64_t, 2> dims = {2, 1};
  EXPECT_C_OK(
      TF_TensorBitcastFrom(from, TF_INT32, to, dims.data(), 2, Status()));
  EXPECT_EQ(TF_TensorData(to), TF_TensorData(from));
  EXPECT_EQ(Show(HandleOf(to)), "i32[2,1] 1065353216 -1073741824");
  EXPECT_C_INVALID(
      "float32[2] as int64[2,1]",
      TF_TensorBitcastFrom(from, TF_INT64, to, dims.data(), 2, Status()));
  EXPECT_C_INVALID("numbers", TF_TensorBitcastFrom(Strings({}), TF_STRING, to,
                                                   dims.data(), 2, Status()));
}

TEST(CTensor, StoresDTypesThatNoOpTakes) {
  const auto tensor = Own(TF_AllocateTensor(TF_QINT32, nullptr, 0, 4));
  EXPECT_EQ(TF_TensorType(tensor), TF_QINT32);
  EXPECT_C_FAILS(TF_UNIMPLEMENTED, "no op",
                 TFE_NewTensorHandle(tensor, Status()));
}

TEST(CString, HasTensorFlowsLayout) {
  static_assert(sizeof(TF_TString) == 24);
  TF_TString text;
  TF_StringInit(&text);
  TF_StringCopy(&text, kLong.data(), 22);
  EXPECT_EQ(text.u.raw.raw[0], 22 << 2);
  EXPECT_EQ(TF_StringGetDataPointer(&text), reinterpret_cast<char*>(&text) + 1);
  TF_StringCopy(&text, kLong.data(), 23);
  EXPECT_EQ(TF_StringGetType(&text), TF_TSTR_LARGE);
  EXPECT_EQ(text.u.large.size, 23 << 2 | 1);
  EXPECT_EQ(TF_StringGetCapacity(&text), 31);
  TF_StringAssignView(&text, kLong.data(), 5);
  EXPECT_EQ(text.u.view.size, 5 << 2 | 3);
  EXPECT_EQ(TF_StringGetDataPointer(&text), kLong.data());
  TF_StringDealloc(&text);
}

TEST(CString, InlineFunctionsKeepTheValueAcrossForms) {
  TF_TString a = {};
  TF_TString b = {};
  TF_TString_AssignView(&a, "view", 4);
  *TF_TString_GetMutableDataPointer(&a) = 'V';
  TF_TString_AssignView(&b, kLong.data(), kLong.size());
  TF_TString_Append(&a, &b);
  EXPECT_EQ(View(a), "View" + std::string(kLong));
  TF_TString_Assign(&b, &a);
  TF_TString_Resize(&a, 2, '.');
  TF_TString_Resize(&a, 4, '.');
  EXPECT_EQ(TF_TString_GetType(&a), TF_TSTR_SMALL);
  TF_TString_Reserve(&a, 100);
  EXPECT_GE(TF_TString_GetCapacity(&a), 100);
  EXPECT_EQ(TF_TString_ResizeUninitialized(&a, SIZE_MAX), nullptr);
  EXPECT_EQ(View(a), "Vi..");
  TF_TString_Move(&a, &b);
  EXPECT_EQ(View(a), "View" + std::string(kLong));
  EXPECT_EQ(View(b), "");
  TF_TString_Dealloc(&a);
}

TEST(CString, TensorsTakeAllFourForms) {
  std::array<TF_TString, 5> cells = {};
  TF_TString_Copy(cells.data(), "small", 5);
  TF_TString_Copy(&cells[1], kLong.data(), kLong.size());
  TF_TString_AssignView(&cells[2], "viewed", 4);
  cells[3].u.offset = {6 << 2 | TF_TSTR_OFFSET, sizeof(TF_TString), 0};
  std::memcpy(&cells[4], "offset", 6);
  const int64_t count = 4;
  const auto tensor = Own(TF_NewTensor(TF_STRING, &count, 1, cells.data(),
                                       sizeof cells, nullptr, nullptr));
  const auto handle = HandleOf(tensor);
  TF_TString_Dealloc(&cells[1]);
  EXPECT_EQ(Show(handle),
            "str[4] small " + std::string(kLong) + " view offset");

  cells[3].u.offset.offset = 1000;
  EXPECT_C_INVALID("element 3", TFE_NewTensorHandle(tensor, Status()));
  cells[0].u.smll.size = 63 << 2;
  EXPECT_C_INVALID("element 0", TFE_NewTensorHandle(tensor, Status()));
  EXPECT_C_INVALID(
      "24 bytes",
      TFE_NewTensorHandle(Own(TF_AllocateTensor(TF_STRING, &count, 1, 32)),
                          Status()));
}

// The sanitizers watch that each string is freed exactly once.
TEST(CString, IsFreedByItsTensorOnlyIfItWasMadeThere) {
  const auto left_to_the_tensor = Strings({std::string(kLong)});
  const auto freed_early = Strings({std::string(kLong)});
  TF_StringDealloc(static_cast<TF_TString*>(TF_TensorData(freed_early)));
  EXPECT_EQ(Show(freed_early), "str[1] ");

  TF_TString original = {};
  TF_StringCopy(&original, kLong.data(), kLong.size());
  auto copied_into =
      Own(TF_AllocateTensor(TF_STRING, nullptr, 0, sizeof original));
  std::memcpy(TF_TensorData(copied_into), &original, sizeof original);
  copied_into.reset();
  EXPECT_EQ(View(original), kLong);
  TF_StringDealloc(&original);
}

TEST(CValues, SurviveNull) {
  TF_DeleteStatus(nullptr);
  TF_SetStatus(nullptr, TF_UNKNOWN, nullptr);
  TF_SetPayload(nullptr, nullptr, nullptr);
  TF_ForEachPayload(Status(), nullptr, nullptr);
  TF_DeleteBuffer(nullptr);
  TF_DeleteTensor(nullptr);
  TF_SetShape(nullptr, nullptr, 0);
  TF_StringCopy(nullptr, nullptr, 1);
  EXPECT_NE(TF_GetCode(nullptr), TF_OK);
  EXPECT_EQ(TF_GetBuffer(nullptr).data, nullptr);
  EXPECT_EQ(TF_NumDims(nullptr), -1);
  EXPECT_EQ(TF_TensorData(nullptr), nullptr);
  EXPECT_EQ(TF_StringGetSize(nullptr), 0);
  EXPECT_C_INVALID("'to' is null",
                   TF_TensorBitcastFrom(Floats({}, {1}), TF_INT32, nullptr,
                                        nullptr, 0, Status()));
}

}  // namespace
}  // namespace unified::client
