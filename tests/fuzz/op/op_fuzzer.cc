// Any registered op, with drawn attributes, shapes and values. With the
// environment variable UNIFIED_FUZZ_SHOW, it prints each script that it runs.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/limits.h"
#include "core/op_record.h"
#include "core/status.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/op/case_seeds.h"
#include "tests/fuzz/op/composer.h"
#include "tests/fuzz/op/runner.h"
#include "tests/fuzz/op/script.h"
#include "tests/fuzz/op/value_dice.h"
#include "unified_api/error.h"

namespace unified::fuzz {
namespace {

// The ops that have yet to give a result. They are listed when the run ends.
std::set<std::string_view>& UnsuccessfulOps() {
  static auto* const ops = [] {
    auto* all = new std::set<std::string_view>;
    for (const OpRecord* op : OpRegistry::Global().records())
      all->insert(op->name());
    std::atexit([] {
      const size_t total = OpRegistry::Global().records().size();
      std::cerr << total - UnsuccessfulOps().size() << " of " << total
                << " ops gave a result; not: " << Join(UnsuccessfulOps())
                << '\n';
    });
    return all;
  }();
  return *ops;
}

// Walks towards a call that the op accepts. Ops check one thing after another,
// so a change that leads to another error is likely to be a step forward.
Script SeedFor(const OpRecord& op, ValueDice& dice) {
  constexpr int kStarts = 3;
  constexpr int kSteps = 10;
  Script script;
  for (int start = 0; start < kStarts; ++start) {
    script = {static_cast<uint8_t>(dice.Below(256))};
    Composer composer(script, dice);
    composer.AddCall(op);
    absl::Status status = TryScript(script);
    for (int step = 0; step < kSteps && !status.ok(); ++step) {
      const Script before = script;
      composer.Redraw();
      const absl::Status next = TryScript(script);
      if (next.message().substr(0, 200) == status.message().substr(0, 200))
        script = before;
      status = next;
    }
    if (status.ok()) break;
  }
  return script;
}

std::string_view BytesAt(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Returns the size that is written, or 0 if the script is too long.
size_t Write(const Script& script, uint8_t* data, size_t room) {
  const std::string bytes = Encode(script);
  if (script.calls.size() > Script::kMostCalls || bytes.size() > room) return 0;
  std::ranges::copy(bytes, data);
  return bytes.size();
}

constexpr int kHostile = 4;

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  if (const char* folder = std::getenv("UNIFIED_CASE_GRAPHS")) {
    for (const Script& script : ScriptsOfCases(folder)) {
      seeds.push_back(Encode(script));
    }
  }
  const LimitsScope limits(FuzzingLimits());
  ValueDice dice(/*seed=*/1, /*calm=*/1000);
  for (const OpRecord* op : OpRegistry::Global().records()) {
    seeds.push_back(Encode(SeedFor(*op, dice)));
  }
  return seeds;
}

void RunInput(std::string_view bytes) {
  static const bool kShows = std::getenv("UNIFIED_FUZZ_SHOW") != nullptr;
  const LimitsScope limits(FuzzingLimits());
  const std::optional<Script> script = Decode(bytes);
  if (!script) return;
  if (kShows) std::cerr << *script;
  if (!CheckScript(*script)) return;
  for (const Call& call : script->calls)
    UnsuccessfulOps().erase(call.op->name());
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t room, unsigned seed) {
  const LimitsScope limits(FuzzingLimits());
  ValueDice dice(seed, kHostile);
  Script script = Decode(BytesAt(data, size)).value_or(Script());
  Composer composer(script, dice);
  const absl::Status status = Try([&] {
    if (script.calls.empty()) {
      const absl::Span<const OpRecord* const> ops =
          OpRegistry::Global().records();
      composer.AddCall(*dice.Among(ops));
    }
    do {
      composer.Mutate();
    } while (dice.OneIn(4));
  });
  return status.ok() ? Write(script, data, room) : 0;
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first,
                                            size_t first_size,
                                            const uint8_t* second,
                                            size_t second_size, uint8_t* data,
                                            size_t room, unsigned seed) {
  // libFuzzer asks as often as for a mutation, and long scripts are slow.
  constexpr int kRarity = 10;
  ValueDice dice(seed, kHostile);
  if (!dice.OneIn(kRarity)) return 0;
  const LimitsScope limits(FuzzingLimits());
  std::optional<Script> script = Decode(BytesAt(first, first_size));
  const std::optional<Script> other = Decode(BytesAt(second, second_size));
  if (!script || !other) return 0;
  Composer(*script, dice).Splice(*other);
  return Write(*script, data, room);
}

}  // namespace unified::fuzz
