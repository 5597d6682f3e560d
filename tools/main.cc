// The command line of the `unified` tool.

#include <iostream>
#include <string>

#include "CLI/CLI.hpp"
#include "commands.h"
#include "unified_api/error.h"
#include "unified_api/runtime.h"
#include "unified_api/version.h"

namespace unified::tool {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

CLI::App& AddCommand(CLI::App& app, const std::string& name,
                     const std::string& summary, const std::string& operand,
                     Source& source) {
  CLI::App& command = *app.add_subcommand(name, summary);
  command
      .add_option(operand, source.path,
                  "A .pb or .pbtxt file, or a .so with traceable functions")
      ->type_name("FILE")
      ->required();
  command
      .add_option("-f,--function", source.function,
                  "Take this function of the library or the file")
      ->type_name("NAME");
  return command;
}

CLI::App& AddExport(CLI::App& app, Source& source, ExportArguments& arguments) {
  CLI::App& command = AddCommand(
      app, "export", "Write a GraphDef, or a drawing of it", "SOURCE", source);
  command
      .add_option("-o,--out", arguments.destination,
                  "Its ending picks the format: .pb, .pbtxt, .dot or .svg")
      ->type_name("FILE")
      ->required();
  command.add_flag("--inline", arguments.inline_calls,
                   "Replace calls by the bodies of their functions");
  command.footer("Example:\n  unified export libmodels.so -f mlp -o mlp.pb");
  return command;
}

CLI::App& AddRun(CLI::App& app, Source& source, RunArguments& arguments,
                 RuntimeOptions& runtime) {
  CLI::App& command =
      AddCommand(app, "run", "Run a model on NumPy files", "MODEL", source);
  command
      .add_option("-i,--input", arguments.inputs,
                  "Feed a tensor; a bare .npz feeds its arrays by their names")
      ->type_name("NAME=FILE.npy");
  command
      .add_option("--output", arguments.outputs,
                  "Fetch these tensors instead of the graph's outputs")
      ->type_name("NAME");
  command
      .add_option("--save", arguments.destination,
                  "Save the results instead of printing them")
      ->type_name("FILE.npz");
  command
      .add_option("--threads", runtime.threads, "By default, one for each core")
      ->type_name("COUNT");
  command.footer(
      "Example:\n  unified run mlp.pb --input pixels=x.npy --save y.npz");
  return command;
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

int Main(int argc, char** argv) {
  CLI::App app("Exports, runs and inspects TensorFlow graphs.", "unified");
  app.set_version_flag("--version", "unified " + std::string(Version()),
                       "Print the version and exit");
  app.require_subcommand(0, 1);
  app.footer("`unified COMMAND --help` lists a command's options.");
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "unified: " + std::string(error.what()) +
           "\nRun with --help for more.\n";
  });

  Source source;
  RuntimeOptions options;
  ExportArguments to_export;
  RunArguments to_run;
  OpsArguments to_list;
  const CLI::App& exporting = AddExport(app, source, to_export);
  const CLI::App& running = AddRun(app, source, to_run, options);
  AddCommand(app, "inspect",
             "List a model's inputs, outputs, functions and ops", "MODEL",
             source);
  const CLI::App& listing = AddOps(app, to_list);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadUsage;
  }

  const absl::Status status = Try([&] {
    const Runtime runtime(options);
    if (exporting.parsed()) return Export(source, to_export);
    if (running.parsed()) return Run(source, to_run);
    if (listing.parsed()) return Ops(to_list);
    Inspect(source);
  });
  if (status.ok() && std::cout.flush()) return 0;
  std::cerr << "unified: "
            << (status.ok() ? "cannot write the output" : status.message())
            << '\n';
  return kFailure;
}

}  // namespace
}  // namespace unified::tool

int main(int argc, char** argv) { return unified::tool::Main(argc, argv); }
