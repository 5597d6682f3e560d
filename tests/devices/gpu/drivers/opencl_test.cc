// The OpenCL driver on PoCL, and discovery.

#include <sys/resource.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "core/status.h"
#include "devices/gpu/discovery.h"
#include "devices/gpu/driver.h"
#include "tests/devices/gpu/drivers/setting.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/runtime.h"

namespace unified::gpu {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ExitedWithCode;
using ::testing::HasSubstr;
using ::testing::Not;

std::shared_ptr<Driver> Open() {
  return OrThrow(FindGpus({.gpu = "opencl:cpu"}).gpus.at(0).open());
}

template <typename T>
T* Put(Driver& driver, const std::vector<T>& values) {
  void* const address = OrThrow(driver.Allocate(values.size() * sizeof(T)));
  OrThrow(driver.Upload(address, values.data(), values.size() * sizeof(T)));
  return static_cast<T*>(address);
}

template <typename T>
std::vector<T> Get(Driver& driver, const T* address, size_t count) {
  std::vector<T> values(count);
  OrThrow(driver.Download(values.data(), address, count * sizeof(T)));
  return values;
}

absl::StatusOr<std::shared_ptr<const Module>> Load(Driver& driver,
                                                   const std::string& body) {
  const KernelSource source = {.name = "test",
                               .threads = 2,
                               .buffers = {{"float", "x"}},
                               .ints = {"n"},
                               .body = body};
  return driver.Load(source, Render(source, Api::kOpenCl));
}

constexpr char kDivide[] = "x[THREAD] /= (float)n;";

std::vector<float> Divide(Driver& driver, const std::vector<float>& values,
                          int64_t divisor) {
  float* const x = Put(driver, values);
  OrThrow(driver.Launch(*OrThrow(Load(driver, kDivide)), {1, 1, 1}, {x},
                        {divisor}));
  return Get(driver, x, values.size());
}

// In a process of its own, in which OpenCL has not yet started.
#define EXPECT_IN_NEW_PROCESS(condition)          \
  GTEST_FLAG_SET(death_test_style, "threadsafe"); \
  EXPECT_EXIT(_exit((condition) ? 0 : 1), ExitedWithCode(0), "")

TEST(OpenCl, TakesAddressesInsideABlock) {
  const auto driver = Open();
  float* const x = Put<float>(*driver, {2, 4, 6, 8, 10});
  EXPECT_EQ(reinterpret_cast<uintptr_t>(x) % 256, 0);
  const auto module = OrThrow(Load(*driver, kDivide));
  ASSERT_OK(driver->Launch(*module, {1, 1, 1}, {x + 1}, {2}));
  ASSERT_OK(driver->Clear(x + 3, sizeof(float)));
  EXPECT_THAT(Get(*driver, x, 5), ElementsAre(2, 2, 3, 0, 10));
  EXPECT_FAILS(driver->Clear(x + 3, 12), kInternal, "not in a buffer");
  const float on_host = 0;
  EXPECT_FAILS(driver->Launch(*module, {1, 1, 1}, {&on_host}, {2}), kInternal,
               "not in a buffer");
}

TEST(OpenCl, UploadsMoreThanItsStagingHolds) {
  const auto driver = Open();
  std::vector<char> bytes(40 << 20);
  for (size_t i = 0; i < bytes.size(); i += 4099) bytes[i] = 1 + i % 101;
  EXPECT_TRUE(Get(*driver, Put(*driver, bytes), bytes.size()) == bytes);
}

TEST(OpenCl, ReusesBlocksInOrderFromManyThreads) {
  const auto driver = Open();
  const auto module = OrThrow(Load(*driver, "x[THREAD] += (float)n;"));
  std::vector<std::jthread> threads;
  for (int64_t n = 1; n <= 4; ++n) {
    threads.emplace_back([&, n] {
      for (int turn = 0; turn < 40; ++turn) {
        float* const x = Put<float>(*driver, {0, 0});
        for (int i = 0; i < 10; ++i) {
          ASSERT_OK(driver->Launch(*module, {1, 1, 1}, {x}, {n}));
        }
        if (turn % 4 == 3) {
          EXPECT_THAT(Get(*driver, x, 2), Each(10 * n));
        }
        driver->Free(x, 2 * sizeof(float));
      }
    });
  }
}

TEST(OpenCl, RoundsAndFlushesAlikeFromTextAndFromTheCache) {
  const Scratch scratch;
  const Setting cache("UNIFIED_KERNEL_CACHE", scratch.folder());
  const auto expect_right = [] {
    EXPECT_THAT(Divide(*Open(), {5, 2e-38f}, 3), ElementsAre(5.0f / 3, 0));
  };
  expect_right();
  ASSERT_EQ(scratch.CountFiles(), 1);
  using Items = std::filesystem::directory_iterator;
  const std::filesystem::path file = *Items(*Items(scratch.folder()));
  // A store would put another file in its place.
  std::filesystem::create_hard_link(file, scratch.Path("link"));
  expect_right();
  EXPECT_EQ(std::filesystem::hard_link_count(file), 2);
  std::filesystem::resize_file(file, 100);
  expect_right();
  EXPECT_GT(std::filesystem::file_size(file), 100);
}

TEST(OpenCl, ReportsTheCompilersLog) {
  EXPECT_FAILS(Load(*Open(), "x[0] = undeclared;"), kInternal, "undeclared");
}

TEST(OpenCl, RefusesMoreMemoryThanItHas) {
  const auto driver = Open();
  EXPECT_FAILS(driver->Allocate(size_t{1} << 50), kResourceExhausted,
               "1125899906842624 bytes");
  EXPECT_THAT(Divide(*driver, {2, 4}, 2), ElementsAre(1, 2));
}

bool RecoversWhenTheSystemRefusesMemory() {
  constexpr size_t kBlock = 64 << 20;
  const auto driver = Open();
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t most = pages * getpagesize() + 4 * kBlock;
  const rlimit limit = {most, most};
  setrlimit(RLIMIT_AS, &limit);
  std::vector<void*> blocks;
  absl::StatusOr<void*> block;
  while ((block = driver->Allocate(kBlock)).ok()) blocks.push_back(*block);
  for (void* each : blocks) driver->Free(each, kBlock);
  return absl::IsResourceExhausted(block.status()) && blocks.size() <= 4 &&
         driver->Allocate(2 * kBlock).ok();
}

TEST(OpenCl, RunsOutOfMemoryAtTheAllocation) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's allocator aborts at the limit";
#endif
  EXPECT_IN_NEW_PROCESS(RecoversWhenTheSystemRefusesMemory());
}

bool LeavesTheHostAlone() {
  const Setting cache("UNIFIED_KERNEL_CACHE", "off");
  const Setting own_cache("POCL_KERNEL_CACHE", "0");
  void (*const handler)(int) = [](int) { _exit(2); };
  for (const int number : {SIGFPE, SIGINT, SIGSEGV})
    std::signal(number, handler);
  std::fesetround(FE_DOWNWARD);
  feenableexcept(FE_DIVBYZERO);
  const auto driver = Open();
  Divide(*driver, {1, 1}, 0);
  // The nearest float to a third is above it.
  bool is_alone = Divide(*driver, {1, 1}, 3)[0] == 0x1.555556p-2f &&
                  std::fegetround() == FE_DOWNWARD;
  for (const int number : {SIGFPE, SIGINT, SIGSEGV}) {
    is_alone &= std::signal(number, SIG_DFL) == handler;
  }
  return is_alone;
}

TEST(OpenCl, KeepsTheHostsHandlersAndFloatModeApart) {
  EXPECT_IN_NEW_PROCESS(LeavesTheHostAlone());
}

bool LoadsOnlyWhenAsked() {
  const auto is_loaded = [] {
    std::ifstream maps("/proc/self/maps");
    std::string all;
    std::getline(maps, all, '\0');
    return all.find("libOpenCL") != std::string::npos;
  };
  const Runtime runtime({.gpu = "opencl:cpu"});
  const bool was_loaded = is_loaded();
  runtime.context().ListDevices();
  return !was_loaded && is_loaded();
}

TEST(Discovery, LoadsNothingUntilAsked) {
  EXPECT_IN_NEW_PROCESS(LoadsOnlyWhenAsked());
}

TEST(Discovery, PutsTheOptionBeforeTheVariable) {
  const Setting variable("UNIFIED_GPU", "metal");
  EXPECT_FAILS(CheckGpuOption({}), kInvalidArgument, "UNIFIED_GPU is 'metal'");
  EXPECT_OK(CheckGpuOption({.gpu = "off"}));
  EXPECT_THAT(FindGpus({.gpu = "off"}).reasons,
              ElementsAre("the option gpu is off"));
}

std::string ListDevices(const std::string& settings) {
  const Scratch scratch;
  EXPECT_EQ(std::system(Cat(settings, " '" TOOL "' devices >'",
                            scratch.Path("out"), "'")
                            .c_str()),
            0);
  return scratch.Read("out");
}

TEST(DevicesCommand, ListsWhatWasFoundAndWhyNot) {
  EXPECT_THAT(ListDevices("UNIFIED_GPU=opencl:cpu"),
              AllOf(HasSubstr("device:CPU:0"), HasSubstr("device:GPU:0"),
                    HasSubstr("OpenCL on")));
  EXPECT_THAT(ListDevices("UNIFIED_GPU=opencl"),
              HasSubstr("is a CPU, which only UNIFIED_GPU=opencl:cpu takes"));
  EXPECT_THAT(ListDevices("UNIFIED_GPU="),
              Not(HasSubstr("OpenCL on Portable Computing Language")));
  EXPECT_THAT(ListDevices("UNIFIED_GPU=off"),
              AllOf(HasSubstr("1 device\n"), HasSubstr("UNIFIED_GPU is off")));
  const Scratch empty;
  EXPECT_THAT(
      ListDevices(Cat("UNIFIED_GPU=opencl OCL_ICD_VENDORS=", empty.folder())),
      HasSubstr("OpenCL: no platform is installed"));
}

}  // namespace
}  // namespace unified::gpu
