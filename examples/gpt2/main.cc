// Continues a text with GPT-2, and exports the model. --help lists the options.

#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include "model.h"
#include "tokenizer.h"
#include "unified_api/unified_api.h"

namespace unified::examples {
namespace {

struct Options {
  std::string folder;
  std::string prompt;
  std::string saved_model;
  int count = 40;
  int threads = 0;
  bool time = false;
};

void Continue(const Function& generate, const Options& options) {
  const Tokenizer tokenizer(options.folder);
  const Tensor prompt = FromSpan(tokenizer.Encode(options.prompt));
  const Tensor tokens = generate(prompt, options.count);
  std::cout << tokenizer.Decode(tokens.ToVector<int32_t>()) << '\n';
  if (!options.time) return;

  const auto start = std::chrono::steady_clock::now();
  generate(prompt, options.count);
  const std::chrono::duration<double> taken =
      std::chrono::steady_clock::now() - start;
  std::cerr << (tokens.size(0) - prompt.size(0)) / taken.count()
            << " tokens per second\n";
}

void Run(const Options& options) {
  const Runtime runtime({.threads = options.threads});
  const Gpt2 model(options.folder);
  const Function generate = model.TraceGenerate();
  if (!options.prompt.empty()) Continue(generate, options);
  if (!options.saved_model.empty()) {
    Save(options.saved_model,
         {{"serving_default", generate}, {"logits", model.TraceLogits()}});
  }
}

}  // namespace
}  // namespace unified::examples

int main(int argc, char** argv) {
  unified::examples::Options options;
  CLI::App app("Continues a text with GPT-2, and exports the model");
  app.add_option("folder", options.folder, "A model from Hugging Face")
      ->required();
  app.add_option("prompt", options.prompt, "The text to continue");
  app.add_option("--save", options.saved_model, "A folder for a SavedModel");
  app.add_option("--count", options.count, "The most tokens to add")
      ->capture_default_str();
  app.add_option("--threads", options.threads, "By default, one per core");
  app.add_flag("--time", options.time, "Decode again, and print the speed");
  CLI11_PARSE(app, argc, argv);
  if (options.prompt.empty() && options.saved_model.empty()) {
    std::cerr << "Give a prompt, --save or both; --help says more\n";
    return 1;
  }
  try {
    unified::examples::Run(options);
    return 0;
  } catch (const unified::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
