// The command line of the `unified` tool.

#include <algorithm>
#include <array>
#include <csignal>
#include <iostream>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/str_split.h"
#include "commands.h"
#include "core/limits.h"
#include "core/quoted_list.h"
#include "core/status.h"
#include "formats/model_export.h"
#include "unified_api/custom_op.h"
#include "unified_api/error.h"
#include "unified_api/file_access.h"
#include "unified_api/runtime.h"
#include "unified_api/version.h"

namespace unified::tool {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

// What the options of all commands set.
struct Arguments {
  ModelSource source;
  CallRequest call;
  ExportRequest to_export;
  OpsArguments to_list;
  BenchArguments to_time;
  RuntimeOptions runtime;
  std::vector<std::string> plugins;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  std::string results_file;
  bool json = false;
  bool plan = false;
};

void AddLimits(CLI::App& command, Limits& limits) {
  struct Flag {
    Limit limit;
    const char* value;
    const char* help;
  };
  constexpr std::array<Flag, kNumLimits> kFlags = {{
      {Limit::kRank, "COUNT", "Axes of a tensor; by default 254"},
      {Limit::kTensorBytes, "SIZE", "Of one tensor, as 512M; by default 64G"},
      {Limit::kMemoryBytes, "SIZE",
       "Of all tensors; by default 7/8 of the machine's"},
      {Limit::kNodes, "COUNT", "Of a graph with its calls; by default 16M"},
      {Limit::kNesting, "COUNT",
       "Levels of branches, loops and attributes; by default 100"},
      {Limit::kCallDepth, "COUNT", "Calls in calls; by default 16K"},
      {Limit::kRunTime, "TIME",
       "Of one call, as 500ms or 10m; by default none"},
  }};
  for (const Flag& flag : kFlags) {
    const std::string name = "--" + FlagOf(flag.limit);
    const auto set = [&limits, name,
                      limit = flag.limit](const std::string& text) {
      if (const absl::Status status = ParseLimit(limit, text, limits);
          !status.ok()) {
        throw CLI::ValidationError(name, std::string(status.message()));
      }
    };
    command.add_option_function<std::string>(name, set, flag.help)
        ->type_name(flag.value)
        ->group("Limits");
  }
}

CLI::App& AddModelCommand(CLI::App& app, const std::string& name,
                          const std::string& summary,
                          const std::string& example, Arguments& arguments) {
  ModelSource& source = arguments.source;
  CLI::App& command = *app.add_subcommand(name, summary);
  command.footer("Example:\n  unified " + name + " " + example);
  command
      .add_option("MODEL", source.path,
                  "A SavedModel, a MetaGraph, a GraphDef, a FunctionDef, or a "
                  ".so with traceable functions")
      ->type_name("PATH")
      ->required();
  CLI::Option* function =
      command
          .add_option("-f,--function", source.function,
                      "Take this function of the library or the file")
          ->type_name("NAME");
  CLI::Option* signature =
      command
          .add_option("-s,--signature", source.signature,
                      "By default serving_default, or the only one")
          ->type_name("NAME");
  if (name != "export") signature->excludes(function);
  command
      .add_option_function<std::string>(
          "--tags",
          [&source](const std::string& tags) {
            source.load.tags = Tags(
                absl::StrSplit(tags, absl::ByAnyChar(", "), absl::SkipEmpty()));
          },
          "Take the SavedModel's graph that has these tags")
      ->type_name("TAG,...");
  AddLimits(command, arguments.runtime.limits);
  return command;
}

// For the commands that restore variables and run ops.
CLI::App& WithLoading(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--checkpoint", arguments.source.load.checkpoint,
                  "Restore this in place of the model's own")
      ->type_name("PATH");
  command
      .add_option("--allow-read", arguments.readable,
                  "Let the model read this file or folder")
      ->type_name("PATH")
      ->allow_extra_args(false);
  command
      .add_option("--allow-write", arguments.writable,
                  "Let the model read and write this file or folder")
      ->type_name("PATH")
      ->allow_extra_args(false);
  return command;
}

// For the commands that call BindCall.
CLI::App& WithCall(CLI::App& command, Arguments& arguments) {
  CallRequest& call = arguments.call;
  command
      .add_option(
          "-i,--input", call.inputs,
          "Feed NAME=FILE.npy, NAME=[1,2], NAME=text or NAME=@FILE; a bare "
          ".npz or .safetensors feeds its arrays by their names")
      ->type_name("NAME=VALUE");
  command.add_flag("--random-inputs", call.random_inputs,
                   "Draw the inputs that are not given");
  command
      .add_option(
          "--shape", call.shapes,
          "Draw this input in this shape; otherwise unknown sizes are 1")
      ->type_name("NAME=SIZE,...");
  command.add_option("--seed", call.seed, "For other random inputs")
      ->type_name("NUMBER");
  command
      .add_option("--output", call.outputs,
                  "Fetch these tensors instead of the model's outputs")
      ->type_name("NAME");
  command
      .add_option("--device", arguments.runtime.device,
                  "Such as GPU:0; by default, the CPU")
      ->type_name("NAME");
  command
      .add_option("--threads", arguments.runtime.threads,
                  "By default, one for each core")
      ->type_name("COUNT");
  return WithLoading(command, arguments);
}

CLI::App& AddExport(CLI::App& app, Arguments& arguments) {
  ExportRequest& request = arguments.to_export;
  CLI::App& command = AddModelCommand(
      app, "export", "Write a GraphDef, a SavedModel or a drawing",
      "libmodels.so -f mlp -o mlp/", arguments);
  command
      .add_option("-o,--out", request.destination,
                  "Its ending picks the format: .pb, .pbtxt, .dot, .svg, or / "
                  "for a SavedModel")
      ->type_name("PATH")
      ->required();
  command.add_flag("--freeze", request.freeze,
                   "Replace the variables that are only read by constants");
  command.add_flag("--inline", request.inline_calls,
                   "Replace calls by the bodies of their functions");
  command
      .add_option("--input", request.part.inputs, "Make these tensors inputs")
      ->type_name("NAME");
  command
      .add_option("--output", request.part.outputs,
                  "Make these tensors the outputs")
      ->type_name("NAME");
  command
      .add_option("--boxes", request.max_boxes,
                  "Close name scopes to draw about so many boxes a function")
      ->type_name("COUNT")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
      ->capture_default_str();
  return WithLoading(command, arguments);
}

CLI::App& AddRun(CLI::App& app, Arguments& arguments) {
  CLI::App& command = WithCall(
      AddModelCommand(app, "run", "Run a model, and print or save its results",
                      "mlp/ --input pixels=x.npy --save y.npz", arguments),
      arguments);
  command
      .add_option("--save", arguments.results_file,
                  "Save the results as .npz or .safetensors, or one as .npy")
      ->type_name("FILE");
  return command;
}

CLI::App& AddCheck(CLI::App& app, Arguments& arguments) {
  return WithCall(
      AddModelCommand(
          app, "check",
          "Find the first node that makes a NaN, or differs in the plan",
          "mlp/ --input pixels=x.npy", arguments),
      arguments);
}

CLI::App& AddInspect(CLI::App& app, Arguments& arguments) {
  CLI::App& command = AddModelCommand(
      app, "inspect",
      "List what a model, a checkpoint or a file of arrays holds",
      "mlp/ --json", arguments);
  CLI::Option* json =
      command.add_flag("--json", arguments.json, "Print the same for programs");
  CLI::Option* plan =
      command
          .add_flag(
              "--plan", arguments.plan,
              "Run it once, and list the steps and the memory of its plans")
          ->excludes(json);
  const size_t own = command.get_options().size();
  const std::vector<CLI::Option*> all =
      WithCall(command, arguments).get_options();
  for (size_t i = own; i < all.size(); ++i) all[i]->needs(plan);
  return command;
}

CLI::App& AddBench(CLI::App& app, Arguments& arguments) {
  BenchArguments& bench = arguments.to_time;
  CLI::App& command = WithCall(
      AddModelCommand(app, "bench",
                      "Time a model's calls, and each of their steps",
                      "mlp/ --random-inputs --shape pixels=64,784", arguments),
      arguments);
  constexpr double kDay = 86'400;
  command
      .add_option("--seconds", bench.seconds,
                  "How long to time whole calls for")
      ->type_name("NUMBER")
      ->check(CLI::Range(0.0, kDay).description(""))
      ->capture_default_str();
  command
      .add_option("--steps", bench.steps,
                  "How many of the slowest steps to list")
      ->type_name("COUNT")
      ->capture_default_str();
  command
      .add_option("--trace", bench.timeline,
                  "Write a timeline of the steps that Perfetto opens")
      ->type_name("FILE");
  return command;
}

std::vector<FileAccessGrant> Grants(const Arguments& arguments) {
  std::vector<FileAccessGrant> grants;
  grants.reserve(arguments.readable.size() + arguments.writable.size());
  for (const std::string& path : arguments.readable) {
    grants.emplace_back(path, FileAccessGrant::kRead);
  }
  for (const std::string& path : arguments.writable) {
    grants.emplace_back(path, FileAccessGrant::kReadWrite);
  }
  return grants;
}

CLI::App& AddOps(CLI::App& app, OpsArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("ops", "List the ops, or show one's signature");
  CLI::Option* name =
      command.add_option("NAME", arguments.name, "TensorFlow's name of an op");
  command
      .add_flag("--markdown", arguments.markdown,
                "Print the reference of all ops")
      ->excludes(name);
  command.footer("Example:\n  unified ops Conv2D");
  return command;
}

// CLI11 would only call all the arguments unexpected.
void CheckCommandName(const CLI::App& app, std::string_view name) {
  std::vector<std::string_view> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    names.emplace_back(command->get_name());
  }
  if (!name.starts_with('-') && std::ranges::count(names, name) == 0) {
    throw CLI::ValidationError(Cat("there is no command ", Quoted(name),
                                   "; there are ", QuotedList(names)));
  }
}

int RunCommand(int argc, char** argv) {
  CLI::App app("Exports, runs, checks, times and inspects TensorFlow models.",
               "unified");
  app.set_version_flag("--version", "unified " + std::string(Version()),
                       "Print the version and exit");
  app.require_subcommand(0, 1);
  app.footer("`unified COMMAND --help` lists a command's options.");
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "unified: " + std::string(error.what()) +
           "\nRun with --help for more.\n";
  });

  Arguments arguments;
  const CLI::App& exporting = AddExport(app, arguments);
  const CLI::App& running = AddRun(app, arguments);
  const CLI::App& checking = AddCheck(app, arguments);
  const CLI::App& timing = AddBench(app, arguments);
  AddInspect(app, arguments);
  const CLI::App& listing = AddOps(app, arguments.to_list);
  for (CLI::App* command : app.get_subcommands({})) {
    command
        ->add_option("--plugin", arguments.plugins,
                     "Load this library of custom ops first")
        ->type_name("FILE")
        ->allow_extra_args(false);
  }
  const CLI::App& finding =
      *app.add_subcommand("devices",
                          "List the devices, and why a GPU is missing")
           ->footer("Example:\n  UNIFIED_GPU=opencl unified devices");
  try {
    if (argc > 1) CheckCommandName(app, argv[1]);
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadUsage;
  }

  for (const std::string& plugin : arguments.plugins) LoadPlugin(plugin);
  const Runtime runtime(arguments.runtime);
  const std::vector<FileAccessGrant> grants = Grants(arguments);
  const ModelSource& source = arguments.source;
  if (exporting.parsed()) {
    ExportModel(source, arguments.to_export);
  } else if (running.parsed()) {
    Run(source, arguments.call, arguments.results_file);
  } else if (checking.parsed()) {
    Check(source, arguments.call, arguments.runtime);
  } else if (timing.parsed()) {
    Bench(source, arguments.call, arguments.to_time);
  } else if (arguments.plan) {
    InspectPlan(source, arguments.call);
  } else if (finding.parsed()) {
    Devices(runtime.context());
  } else if (listing.parsed()) {
    Ops(arguments.to_list);
  } else {
    arguments.json ? InspectAsJson(source) : Inspect(source);
  }
  return 0;
}

volatile std::sig_atomic_t has_lost_its_reader = 0;

int Main(int argc, char** argv) {
  // Writes then fail, where they would end the process.
  std::signal(SIGPIPE, [](int) { has_lost_its_reader = 1; });
  std::signal(SIGXFSZ, SIG_IGN);
  const absl::StatusOr<int> code = Try([&] { return RunCommand(argc, argv); });
  if (code.ok() && std::cout.flush()) return *code;
  // A reader that has seen enough, such as `head`, needs no complaint.
  if (code.ok() && has_lost_its_reader != 0) return kFailure;
  std::cerr << "unified: "
            << (code.ok() ? "cannot write the output" : code.status().message())
            << '\n';
  return kFailure;
}

}  // namespace
}  // namespace unified::tool

int main(int argc, char** argv) { return unified::tool::Main(argc, argv); }
