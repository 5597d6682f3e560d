// Ops on regular expressions, in RE2's syntax.

#include <re2/re2.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/interruption.h"
#include "core/op_record.h"
#include "core/status.h"
#include "ops/elementwise.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

using Regex = std::shared_ptr<const RE2>;

// Compiling takes far longer than matching a short text.
absl::StatusOr<Regex> Compile(const std::string& pattern) {
  constexpr size_t kMostKept = 64;
  struct Cache {
    std::mutex mutex;
    absl::flat_hash_map<std::string, Regex> regexes;
  };
  static Cache& cache = *new Cache();
  const std::lock_guard lock(cache.mutex);
  if (const auto found = cache.regexes.find(pattern);
      found != cache.regexes.end()) {
    return found->second;
  }
  auto regex = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!regex->ok()) {
    return InvalidArgument("the pattern ", Quoted(pattern),
                           " is not valid: ", Quoted(regex->error()));
  }
  if (cache.regexes.size() == kMostKept) cache.regexes.clear();
  return cache.regexes[pattern] = std::move(regex);
}

// The pattern and the rewrite are attributes, or else the inputs after the
// first.
const std::string& Setting(const KernelContext& c, size_t input,
                           std::string_view name) {
  return input < c.inputs().size() ? StringIn(c.inputs()[input])
                                   : c.attr<std::string>(name);
}

absl::Status RegexShapes(ShapeContext& c) {
  if (c.num_inputs() == 1) {
    UNIFIED_RETURN_IF_ERROR(Compile(c.attr<std::string>("pattern")).status());
  }
  for (int i = 1; i < c.num_inputs(); ++i) {
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, i, i == 1 ? "pattern" : "rewrite"));
  }
  return UnchangedShape(c);
}

absl::Status FullMatch(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Regex regex,
                           Compile(Setting(c, 1, "pattern")));
  UNIFIED_ASSIGN_OR_RETURN(Array result,
                           Array::Allocate(kBool, c.input(0).shape()));
  bool* next = result.mutable_values<bool>().data();
  for (const std::string& text : c.input(0).values<std::string>()) {
    UNIFIED_RETURN_IF_INTERRUPTED();
    *next++ = RE2::FullMatch(text, *regex);
  }
  return SetOutputs(c, {result});
}

absl::Status Replace(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Regex regex,
                           Compile(Setting(c, 1, "pattern")));
  const std::string& rewrite = Setting(c, 2, "rewrite");
  const bool everywhere = c.attr<bool>("replace_global");
  UNIFIED_ASSIGN_OR_RETURN(Array result, c.input(0).Clone());
  const auto replace = [&](std::string& text, const std::string& with) {
    if (everywhere) return RE2::GlobalReplace(&text, *regex, with);
    return RE2::Replace(&text, *regex, with) ? 1 : 0;
  };
  TextMeter meter;
  for (std::string& text : result.mutable_values<std::string>()) {
    UNIFIED_RETURN_IF_INTERRUPTED();
    // At worst it is written at each position. Only if that would not fit is it
    // worth counting the matches first.
    if (!TextMeter(meter).Add(text.size() + 1, rewrite.size()).ok()) {
      std::string unmatched = text;
      const int matches = replace(unmatched, "");
      TextMeter exact = meter;
      UNIFIED_RETURN_IF_ERROR(exact.Add(matches, rewrite.size()));
      UNIFIED_RETURN_IF_ERROR(exact.Add(std::ranges::count(rewrite, '\\'),
                                        text.size() - unmatched.size()));
    }
    replace(text, rewrite);
    UNIFIED_RETURN_IF_ERROR(meter.Add(1, text.size()));
  }
  return SetOutputs(c, {result});
}

const OpFamily kRegexOps([](OpRegistry& ops) {
  ops.Add("RegexFullMatch", "Whether all of each string matches a pattern.")
      .Inputs({"input: string", "pattern: string"})
      .Outputs({"output: bool"})
      .Shapes(RegexShapes)
      .Kernel(FullMatch);
  ops.Add("StaticRegexFullMatch", "RegexFullMatch for a fixed pattern.")
      .Attrs({"pattern: string"})
      .Inputs({"input: string"})
      .Outputs({"output: bool"})
      .Shapes(RegexShapes)
      .Kernel(FullMatch);
  ops.Add("RegexReplace", "Rewrites the first match of a pattern, or all.")
      .Attrs({"replace_global: bool = true"})
      .Inputs({"input: string", "pattern: string", "rewrite: string"})
      .Outputs({"output: string"})
      .Shapes(RegexShapes)
      .Kernel(Replace);
  ops.Add("StaticRegexReplace", "RegexReplace for a fixed pattern and rewrite.")
      .Attrs(
          {"pattern: string", "rewrite: string", "replace_global: bool = true"})
      .Inputs({"input: string"})
      .Outputs({"output: string"})
      .Shapes(RegexShapes)
      .Kernel(Replace);
});

}  // namespace
}  // namespace unified
