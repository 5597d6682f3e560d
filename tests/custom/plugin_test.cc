#include <dlfcn.h>

#include <cstdlib>
#include <iostream>
#include <string>

#include "tests/tools/tool_fixture.h"
#include "unified_api/custom_op.h"

namespace unified {
namespace {

using ::testing::ElementsAre;

#define PLUGIN(name) PLUGIN_FOLDER "/lib" name "_plugin.so"

using Plugins = Tool;

TEST_F(Plugins, OneInCppIsLoadedOnce) {
  const Runtime runtime;
  EXPECT_THAT(LoadPlugin(PLUGIN("cpp")), ElementsAre("Mirror"));
  EXPECT_THAT(LoadPlugin(scratch.Path("models.so")), ElementsAre("Mirror"));
  EXPECT_IDENTICAL(RawOp("Mirror").Input(Constant({1.0, 2.0})).Run(),
                   Constant({2.0, 1.0}));
}

TEST_F(Plugins, ThoseInCRegisterWithThisLibrary) {
  const Runtime runtime;
  EXPECT_THAT(LoadPlugin(PLUGIN("linked")), ElementsAre("Linked"));
  EXPECT_THAT(LoadPlugin(PLUGIN("unlinked")), ElementsAre("Unlinked"));
  for (const char* op : {"Linked", "Unlinked"}) {
    const auto size = [&](const Tensor& x) { return RawOp(op).Input(x).Run(); };
    EXPECT_IDENTICAL(OrThrow(RunInAllModes(size, {Zeros({2, 3})}))[0],
                     Constant(6));
  }
}

TEST_F(Plugins, BadOnesAreRefused) {
  EXPECT_THROWS(LoadPlugin("absent.so"), kNotFound,
                "cannot load the plugin 'absent.so'", "No such file");
  EXPECT_THROWS(LoadPlugin(scratch.Path("m.pb")), kNotFound, "ELF");
  EXPECT_THROWS(LoadPlugin(PLUGIN_FOLDER "/libunified_api.so"), kNotFound,
                "registers no op or kernel");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THROWS(LoadPlugin(PLUGIN("clashing")), kAlreadyExists,
                  "clashing_plugin.so", "already an op named 'MatMul'");
  }
}

TEST(PluginsDeathTest, OneInCIsRefusedBesideTheCLibrary) {
  // A fresh process, in which no plugin has been loaded.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto load_both = [] {
    dlopen(C_LIBRARY, RTLD_NOW);
    std::cerr << Try([] { LoadPlugin(PLUGIN("linked")); });
    std::_Exit(0);
  };
  EXPECT_EXIT(load_both(), testing::ExitedWithCode(0),
              "this process has libtensorflow.so.2.*TF_LoadLibrary");
}

TEST_F(Plugins, EveryCommandOfTheToolTakesThem) {
  // A library of functions brings its own ops.
  Prints("export models.so -o mirror.pb");
  EXPECT_THAT(Complains("run mirror.pb -i x.npy"), HasSubstr("'Mirror'"));
  EXPECT_EQ(Prints("run --plugin models.so mirror.pb -i x.npy"),
            "y: float32[2] [2.5, 1]\n");
  for (const std::string command :
       {"check mirror.pb -i x.npy", "bench mirror.pb -i x.npy --seconds 0",
        "inspect mirror.pb --plan -i x.npy", "export mirror.pb -o saved/",
        "run saved/ -i x.npy"}) {
    Prints(command + " --plugin models.so");
  }
  EXPECT_THAT(Prints("ops --plugin models.so --plugin " PLUGIN("linked")),
              AllOf(HasSubstr("Reverses a vector."), HasSubstr("Linked")));
  EXPECT_THAT(Prints("ops Unlinked --plugin " PLUGIN("unlinked")),
              HasSubstr("Unlinked(x: float32) -> (size: int32)"));
  EXPECT_THAT(Complains("ops --plugin absent.so"),
              HasSubstr("cannot load the plugin 'absent.so'"));
}

}  // namespace
}  // namespace unified
