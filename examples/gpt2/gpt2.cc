// Continues a text with GPT-2, and exports the model. --help lists the flags.

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "model.h"
#include "tokenizer.h"
#include "unified_api/unified_api.h"

ABSL_FLAG(int32_t, count, 40, "The most tokens to add");
ABSL_FLAG(std::string, save, "", "A folder to write a SavedModel to");
ABSL_FLAG(uint16_t, threads, 0, "How many threads to use; 0 is one per core");
ABSL_FLAG(bool, time, false, "Decode a second time, and print the speed");

using namespace unified;

namespace {

using examples::Gpt2;
using examples::Tokenizer;

void Continue(const Function& generate, const Tokenizer& tokenizer,
              const std::string& text) {
  const int32_t count = absl::GetFlag(FLAGS_count);
  const Tensor prompt = FromSpan(tokenizer.Encode(text));
  const Tensor tokens = generate(prompt, count);
  std::cout << tokenizer.Decode(tokens.ToVector<int32_t>()) << '\n';
  if (!absl::GetFlag(FLAGS_time)) return;

  const auto start = std::chrono::steady_clock::now();
  generate(prompt, count);
  const std::chrono::duration<double> taken =
      std::chrono::steady_clock::now() - start;
  std::cerr << (tokens.size(0) - prompt.size(0)) / taken.count()
            << " tokens per second\n";
}

void Run(const std::string& folder, const std::string& text) {
  const Runtime runtime({.threads = absl::GetFlag(FLAGS_threads)});
  const Gpt2 model(folder);
  const Function generate = model.TraceGenerate();
  const std::string saved = absl::GetFlag(FLAGS_save);
  if (!text.empty() || saved.empty()) {
    Continue(generate, Tokenizer(folder), text);
  }
  if (!saved.empty()) {
    Save(saved,
         {{"serving_default", generate}, {"logits", model.TraceLogits()}});
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string usage = "gpt2 FOLDER [TEXT] [--save SAVED_MODEL]";
  absl::SetProgramUsageMessage(usage);
  const std::vector<char*> words = absl::ParseCommandLine(argc, argv);
  if (words.size() != 2 && words.size() != 3) {
    std::cerr << "usage: " << usage << "\n--help lists the other flags\n";
    return 1;
  }
  try {
    Run(words[1], words.size() == 3 ? words[2] : "");
    return 0;
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
