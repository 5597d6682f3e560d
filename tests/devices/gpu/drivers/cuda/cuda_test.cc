// The CUDA host code, through the public API, against the double.

#include <dlpack/dlpack.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/devices/gpu/drivers/cuda/double/double.h"
#include "tests/devices/gpu/drivers/setting.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/dlpack.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using cuda_double::Look;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

constexpr int64_t kMebibyte = 1 << 20;
const RuntimeOptions kCuda = {.threads = 1, .gpu = "cuda"};

// Every test must end with no fault, and with all that it made released.
class CudaTest : public ::testing::Test {
 protected:
  CudaTest() {
    cuda_double::Reset({});
    for (const char* name : {"libnvrtc.so.13", "libcublas.so.13"}) {
      std::filesystem::create_symlink(CUDA_DOUBLE, toolkit.Path(name));
    }
  }

  void TearDown() override {
    const cuda_double::Facts facts = Look();
    EXPECT_THAT(facts.faults, IsEmpty());
    EXPECT_EQ(facts.live_objects, 0);
    EXPECT_EQ(facts.reserved_bytes, 0);
  }

  Scratch toolkit;
  Scratch kernels;
  Setting libraries{"UNIFIED_CUDA_LIBRARIES", toolkit.folder()};
  Setting cache{"UNIFIED_KERNEL_CACHE", kernels.folder()};
};

Tensor ToGpu(const Runtime& runtime, const Tensor& x) {
  return Tensor(OrThrow(runtime.context().CopyToDevice(x.handle(), "GPU:0")));
}

Tensor AddOnGpu(const Tensor& x, const Tensor& y) {
  const DeviceScope gpu("GPU:0");
  return x + y;
}

// Small whole numbers, whose sums are exact in any order.
Tensor Digits(const Shape& shape, DType dtype = kFloat) {
  std::vector<float> values(shape.num_elements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = i * i % 7;
  return Cast(FromSpan(values, shape), dtype);
}

Tensor Bytes(int64_t size, int value) { return Fill({size}, value, kUInt8); }

std::vector<std::string> Reasons() {
  return Runtime(kCuda).context().ExplainMissingGpus();
}

TEST_F(CudaTest, ListsItsDevicesOnlyWhenAsked) {
  cuda_double::Reset({.num_devices = 2});
  const Setting unset("UNIFIED_GPU", "");
  const Runtime runtime;
  EXPECT_EQ((Constant(1.0) + 1).item<float>(), 2);
  EXPECT_EQ(Look().calls, 0);
  const std::vector<DeviceInfo> devices = runtime.context().ListDevices();
  ASSERT_EQ(devices.size(), 3);
  EXPECT_EQ(devices[2].description, "Double 1, CUDA 13.0");
  EXPECT_EQ(devices[2].memory_bytes, 256 * kMebibyte);
}

TEST_F(CudaTest, SaysWhyThereIsNoGpu) {
  cuda_double::Reset({.version = 11080});
  EXPECT_THAT(Reasons(), ElementsAre(HasSubstr("CUDA 11.8, but 12.0")));
  cuda_double::Reset({.num_devices = 0});
  EXPECT_THAT(Reasons(), ElementsAre(HasSubstr("no device (error 100)")));
  cuda_double::Reset({.architecture = 120});
  EXPECT_THAT(Reasons(), ElementsAre(HasSubstr("cannot compile for sm_120")));
  // That driver would not load the cubins of a newer NVRTC.
  cuda_double::Reset({.version = 12040});
  EXPECT_THAT(Reasons(), ElementsAre(AllOf(HasSubstr("NVRTC is missing"),
                                           HasSubstr("libnvrtc.so.12"))));
}

TEST_F(CudaTest, CompilesForTheCardOnceAcrossRuntimes) {
  const auto add = [] {
    const Runtime runtime(kCuda);
    const Tensor x = Constant({1.0, 2.0});
    EXPECT_THAT(AddOnGpu(x, x).ToVector<float>(), ElementsAre(2, 4));
  };
  add();
  add();
  EXPECT_EQ(Look().compilations, 1);
  EXPECT_THAT(
      Look().compiler_options,
      IsSupersetOf({"--gpu-architecture=sm_90", "--fmad=false", "--ftz=true"}));
  cuda_double::Reset({.architecture = 80});
  add();
  EXPECT_THAT(Look().compiler_options, Contains("--gpu-architecture=sm_80"));
}

TEST_F(CudaTest, AnEagerOpIsOneCallThatDoesNotWait) {
  const Runtime runtime(kCuda);
  const Tensor one = ToGpu(runtime, Constant({1.0, 1.0}));
  Tensor sum = AddOnGpu(AddOnGpu(one, one), one);
  const int64_t calls = Look().calls;
  for (int i = 0; i < 100; ++i) sum = AddOnGpu(sum, one);
  EXPECT_EQ(Look().calls - calls, 100);
  EXPECT_GT(Look().pending_work, 100);
  EXPECT_THAT(sum.ToVector<float>(), Each(103));
}

TEST_F(CudaTest, RunsKernelsWithBarriersAndReports) {
  const Runtime runtime(kCuda);
  const Tensor x = Digits({40, 50});
  const auto model = [](const Tensor& x) { return Sum(Transpose(x), {1}); };
  const Tensor wanted = model(x);
  const Tensor outside = Constant({1, 40});
  const DeviceScope gpu("GPU:0");
  EXPECT_TRUE(Identical(model(x), wanted));
  EXPECT_TRUE(Identical(Trace("f", model, {{kFloat, {40, 50}}})(x), wanted));
  EXPECT_FAILS(Try([&] { Gather(x, outside).array(); }), kInvalidArgument,
               "40");
  EXPECT_EQ(Gather(x, Constant({1, 0})).at<float>({1, 2}), 4);
}

TEST_F(CudaTest, ReusesStagingOnlyAfterItsCopies) {
  const Runtime runtime(kCuda);
  const int64_t size = 3 * kMebibyte + 5;
  std::vector<Tensor> copies;
  for (int i = 0; i < 12; ++i) {
    copies.push_back(ToGpu(runtime, Bytes(size, i)));
    // These fit the ring, and so have not waited.
    if (i == 3) {
      EXPECT_GE(Look().pending_work, 7);
    }
  }
  for (int i = 0; i < 12; ++i) {
    EXPECT_TRUE(SameBits(copies[i].array(), Bytes(size, i).array())) << i;
  }
}

TEST_F(CudaTest, FreesOperandsWhileTheirWorkIsPending) {
  const Runtime runtime(kCuda);
  for (const int64_t size : {int64_t{64}, kMebibyte / 2}) {
    std::vector<Tensor> sums;
    for (int i = 0; i < 3; ++i) {
      const Tensor x = ToGpu(runtime, Fill({size}, i, kFloat));
      sums.push_back(AddOnGpu(x, x));
    }
    for (int i = 0; i < 3; ++i) {
      EXPECT_TRUE(
          SameBits(sums[i].array(), Fill({size}, 2 * i, kFloat).array()));
    }
  }
}

TEST_F(CudaTest, KeepsFreedMemoryInThePool) {
  const Runtime runtime(kCuda);
  ToGpu(runtime, Bytes(4 * kMebibyte, 0));
  ASSERT_OK(runtime.context().Synchronize());
  EXPECT_EQ(Look().pending_work, 0);
  EXPECT_EQ(Look().reserved_bytes, 4 * kMebibyte);
}

TEST_F(CudaTest, WorksFromThreadsThatHaveNoContext) {
  const Runtime runtime(kCuda);
  const Tensor one = ToGpu(runtime, Constant({1.0, 1.0}));
  Tensor large = ToGpu(runtime, Bytes(2 * kMebibyte, 0));
  std::vector<std::jthread> threads;
  threads.emplace_back([&] { large = Tensor(); });
  threads.emplace_back([&] { EXPECT_EQ(one.at<float>({0}), 1); });
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      const ContextScope scope(runtime.context());
      Tensor sum = Fill({2}, i, kFloat);
      for (int turn = 0; turn < 20; ++turn) sum = AddOnGpu(sum, one);
      EXPECT_THAT(sum.ToVector<float>(), Each(20 + i));
    });
  }
}

TEST_F(CudaTest, LeavesAnotherContextCurrent) {
  int other = 0;
  cuda_double::SetCurrentContext(&other);
  {
    const Runtime runtime(kCuda);
    const Tensor x = Digits({64, 64});
    const DeviceScope gpu("GPU:0");
    EXPECT_GT(MatMul(x, x + x).at<float>({0, 0}), 0);
  }
  EXPECT_EQ(cuda_double::CurrentContext(), &other);
}

TEST_F(CudaTest, RunsOutOfMemoryOnlyWhenNoneIsLeft) {
  cuda_double::Reset({.memory_bytes = 8 * kMebibyte});
  const Runtime runtime(kCuda);
  {
    std::vector<Tensor> small;
    for (int i = 0; i < 6; ++i) {
      small.push_back(ToGpu(runtime, Bytes(kMebibyte, i)));
    }
    EXPECT_FAILS(Try([&] { ToGpu(runtime, Bytes(3 * kMebibyte, 1)); }),
                 kResourceExhausted, "GPU:0", "3145728 bytes");
  }
  // The first needs the cached blocks, and the second the pending free.
  for (const int value : {1, 2}) {
    EXPECT_EQ(ToGpu(runtime, Bytes(7 * kMebibyte, value)).at<uint8_t>({-1}),
              value);
  }
}

TEST_F(CudaTest, ReturnsAllMemoryThoughTensorsAndFunctionsLiveOn) {
  Tensor sum;
  std::optional<Function> function;
  {
    const Runtime runtime(kCuda);
    const Tensor weights = Constant({3.0, 4.0});
    function = Trace("f", [&](const Tensor& x) { return x + weights; },
                     {{kFloat, {2}}});
    const DeviceScope gpu("GPU:0");
    sum = (*function)(weights);
  }
  EXPECT_EQ(Look().live_objects, 0);
  EXPECT_THAT(sum.ToVector<float>(), ElementsAre(6, 8));
}

TEST_F(CudaTest, MultipliesTransposesAndBatchesWithCublas) {
  const Runtime runtime(kCuda);
  const auto expect_as_on_cpu = [](auto product, const Shape& a, const Shape& b,
                                   DType dtype) {
    const Tensor x = Digits(a, dtype);
    const Tensor y = Digits(b, dtype);
    const Tensor wanted = product(x, y);
    const int64_t products = Look().products;
    const DeviceScope gpu("GPU:0");
    EXPECT_TRUE(Identical(product(x, y), wanted)) << a << b;
    EXPECT_EQ(Look().products, products + 1) << a << b;
  };
  for (const bool flip_a : {false, true}) {
    for (const bool flip_b : {false, true}) {
      expect_as_on_cpu(
          [&](const Tensor& x, const Tensor& y) {
            return MatMul(x, y, {flip_a, flip_b});
          },
          flip_a ? Shape{21, 40} : Shape{40, 21},
          flip_b ? Shape{35, 21} : Shape{21, 35}, kFloat);
    }
  }
  const auto batched = [](const Tensor& x, const Tensor& y) {
    return BatchMatMul(x, y);
  };
  expect_as_on_cpu(batched, {3, 40, 21}, {3, 21, 35}, kDouble);
  expect_as_on_cpu(batched, {1, 40, 21}, {2, 21, 35}, kFloat);
}

// The corner of a product that TF32 is too coarse for.
float FineProduct(const RuntimeOptions& options) {
  const Runtime runtime(options);
  const Tensor x = Fill({64, 64}, 1 + 0x1p-16f);
  const Tensor ones = Ones({64, 64});
  const DeviceScope gpu("GPU:0");
  return MatMul(x, ones).at<float>({0, 0});
}

TEST_F(CudaTest, UsesTf32OnlyOnRequest) {
  EXPECT_EQ(FineProduct(kCuda), 64 + 0x1p-10f);
  EXPECT_EQ(FineProduct({.gpu = "cuda", .allow_tf32 = true}), 64);
}

TEST_F(CudaTest, MultipliesWithoutCublas) {
  std::filesystem::remove(toolkit.Path("libcublas.so.13"));
  EXPECT_EQ(FineProduct(kCuda), 64 + 0x1p-10f);
  EXPECT_EQ(Look().products, 0);
}

TEST_F(CudaTest, ExportsFinishedMemoryThatOutlivesTheRuntime) {
  DLPackPtr exported;
  {
    const Runtime runtime(kCuda);
    const Tensor x = Constant({1.0, 2.0});
    exported = OrThrow(ToDLPack(AddOnGpu(x, x).array()));
    EXPECT_EQ(Look().pending_work, 0);
    EXPECT_EQ(OrThrow(runtime.context().StatsOf("GPU:0")).downloads, 0);
  }
  EXPECT_EQ(exported->dl_tensor.device.device_type, kDLCUDA);
  EXPECT_EQ(Look().reserved_bytes, 2 * sizeof(float));
  float seen = 0;
  cuda_double::EnqueueForeign([&, data = exported->dl_tensor.data] {
    seen = static_cast<float*>(data)[1];
  });
  exported.reset();
  EXPECT_EQ(seen, 4);
}

// Another library's vector of four floats.
struct Foreign {
  DLPackPtr Share() { return DLPackPtr(&managed); }

  float* data = static_cast<float*>(cuda_double::AllocateForeign(20));
  int64_t size = 4;
  // When it was deleted.
  std::optional<int64_t> pending_work;
  DLManagedTensor managed = {
      .dl_tensor =
          {data, {kDLCUDA, 0}, 1, {kDLFloat, 32, 1}, &size, nullptr, 4},
      .manager_ctx = this,
      .deleter = [](DLManagedTensor* self) {
        static_cast<Foreign*>(self->manager_ctx)->pending_work =
            Look().pending_work;
      }};
};

TEST_F(CudaTest, ImportsAfterTheProducersWorkAndReleasesAfterOurs) {
  Foreign foreign;
  cuda_double::EnqueueForeign([&] { std::fill_n(foreign.data + 1, 4, 3.0f); });
  const Runtime runtime(kCuda);
  Tensor x(OrThrow(FromDLPack(foreign.Share(), runtime.context())));
  const Tensor sum = AddOnGpu(x, x);
  EXPECT_EQ(OrThrow(runtime.context().StatsOf("GPU:0")).uploads, 0);
  EXPECT_EQ(foreign.pending_work, std::nullopt);
  x = Tensor();
  EXPECT_EQ(foreign.pending_work, 0);
  EXPECT_THAT(sum.ToVector<float>(), ElementsAre(6, 6, 6, 6));
}

TEST_F(CudaTest, RefusesToImportWhatIsNotOnItsDevice) {
  const Runtime runtime(kCuda);
  Foreign foreign;
  DLPackPtr tensor = foreign.Share();
  const auto import = [&] {
    return FromDLPack(std::move(tensor), runtime.context());
  };
  DLTensor& facts = foreign.managed.dl_tensor;
  facts.device.device_id = 1;
  EXPECT_FAILS(import(), kInvalidArgument, "CUDA device 1");
  facts.device.device_id = 0;
  facts.byte_offset = 2;
  EXPECT_FAILS(import(), kInvalidArgument, "not aligned");
  facts.byte_offset = 8;
  EXPECT_FAILS(import(), kInvalidArgument, "not memory of CUDA device 0");
  EXPECT_EQ(foreign.pending_work, std::nullopt);
  facts.data = nullptr;
  foreign.size = 0;
  EXPECT_EQ(OrThrow(import()).shape(), Shape{0});
  EXPECT_NE(foreign.pending_work, std::nullopt);
}

}  // namespace
}  // namespace unified
