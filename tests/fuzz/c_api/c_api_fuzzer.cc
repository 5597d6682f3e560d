// Sequences of calls of the C library, with any misuse but a pointer that
// dangles or is wild. All objects are deleted at the end, so nothing may leak.
//
// An input is calls of eight bytes each: a number and its arguments. Set
// UNIFIED_FUZZ_LOG to see the calls of an input, and how each ended.

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <random>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "tests/fuzz/c_api/choices.h"
#include "tests/fuzz/c_api/world.h"
#include "tests/fuzz/fuzzer.h"

namespace unified::fuzz {
namespace {

constexpr size_t kCallSize = 1 + sizeof(Arguments);
constexpr size_t kMostCalls = 64;

const std::vector<Call>& AllCalls() {
  static const auto* const calls = [] {
    auto* all = new std::vector<Call>;
    for (const auto list :
         {ValueCalls, UnifiedCalls, EagerCalls, GraphCalls, SessionCalls}) {
      for (const Call& call : list()) all->push_back(call);
    }
    return all;
  }();
  return *calls;
}

// Calls end with ';'. An argument is a byte or an op's type, and 0 if left out.
std::string Assemble(const std::string& script) {
  std::string bytes;
  std::istringstream lines(script);
  for (std::string line; std::getline(lines, line, ';');) {
    std::istringstream words(line);
    std::string word;
    words >> word;
    const auto call = std::ranges::find(AllCalls(), word, &Call::name);
    if (call == AllCalls().end()) Fail("a seed has the unknown call " + word);
    std::string encoded(1, static_cast<char>(call - AllCalls().begin()));
    while (words >> word) {
      encoded += static_cast<char>(
          std::isdigit(word[0]) != 0 ? std::stoi(word) : ChoiceOfType(word));
    }
    encoded.resize(kCallSize);
    bytes += encoded;
  }
  return bytes;
}

// Most are small, and so pick a recent object or an everyday value.
char DrawByte(std::minstd_rand& random) {
  const unsigned way = random() % 8;
  return static_cast<char>(random() % (way < 2 ? 1 : way < 5 ? 4 : 256));
}

void Mutate(std::string& calls, std::minstd_rand& random) {
  const size_t count = calls.size() / kCallSize;
  const auto some_call = [&] { return random() % count * kCallSize; };
  const size_t gap = random() % (count + 1) * kCallSize;
  const unsigned way = count == 0 ? 0 : random() % 10;
  if (way < 3) {
    std::string call(1, static_cast<char>(random() % AllCalls().size()));
    while (call.size() < kCallSize) call += DrawByte(random);
    calls.insert(gap, call);
  } else if (way == 3) {
    calls.erase(some_call(), kCallSize);
  } else if (way == 4) {
    const size_t start = some_call();
    calls.insert(gap, calls.substr(start, (1 + random() % 3) * kCallSize));
  } else if (way == 5) {
    // The place of an op's type.
    const size_t start = some_call();
    calls[start + 2] = static_cast<char>(random());
  } else {
    const size_t start = some_call();
    calls[start + 1 + random() % (kCallSize - 1)] = DrawByte(random);
  }
}

std::string WholeCalls(const uint8_t* data, size_t size) {
  return {data, data + size / kCallSize * kCallSize};
}

size_t WriteCalls(const std::string& calls, uint8_t* out, size_t room) {
  return calls.copy(reinterpret_cast<char*>(out),
                    std::min(room / kCallSize, kMostCalls) * kCallSize);
}

}  // namespace

std::vector<std::string> Seeds() {
  // g(x) = x < 2 and f(x) = x + x, of which f is the newer.
  const std::string functions =
      "Trace 1; Constant 0 0 2; Parameter; Apply 0 Less 0 1; Finalize 0 1;"
      "Trace 0; Parameter; Apply 0 AddV2; Finalize 0 1;";
  const std::string eager =
      functions + "Eager; Register; Register 0 1; Constant 0 0 1;";
  const std::string graph =
      "Graph; Value 0 0 3; Node 0 Placeholder; Node 0 Tanh; Node 0 Mul 0 1;";
  const std::string library =
      functions + graph + "CopyFunction; CopyFunction 0 1;";
  const std::string variable =
      "Eager; Constant; Apply 0 VarHandleOp; Apply 0 AssignVariableOp 0 1;";
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a script spans lines.
  const std::string scripts[] = {
      "Trace; Parameter 0 0 7; Op; SetType 0 AddV2; SetName 0 3; List; "
      "SizeList 0 1; Execute 0 2;List; Push; FinalizeList; Eager; Register; "
      "Constant 0 2; Op; SetType 0 f; Execute 0 1; Resolve",
      "Eager; Value 0 2; Share; EagerOp 0 MatMul; EagerInput; EagerInput; "
      "EagerAttr 0 0 1; InspectEagerOp;InferShapes 0 2 2 2; EagerExecute; "
      "InspectTensor; Copy 0 2; Copy 0 0 0 2; Copy 0 3 0 1; EagerApply 0 Neg",
      "Eager 224; Constant 0 1; EagerApply 0 AddN 0 0 0 0 1; EagerApply 0 "
      "Unpack 0 0 0 2; Apply 0 Neg; Cancel 0 0 128; Resolve",
      "Eager; Executor; ChangeContext 0 5; BorrowedValue 3 1 8; Share; "
      "EagerApply 0 StringJoin; Resolve; EndExecutor",
      "Eager; Constant 0 1; Tape 0 1; Tape; Watch; Watch 1; Apply 0 Mul; "
      "Gradients 0 0 1; Gradients 1 0 2",
      "Trace; Parameter; Tape; Watch; Apply 0 Tanh; Gradients 0 0 1; Finalize "
      "1 1; Export 0 1; Graph; Import",
      "Trace 1; Parameter; NestedTrace; Parameter; Apply 0 Mul 0 1; Finalize 0 "
      "1; Apply 0 f 2;Finalize 0 1; Export 0 2; Eager; Constant; Apply 0 f",
      "Eager; Constant 0 2; Constant 1 3 2; Apply 0 TensorListFromTensor 1 0; "
      "Resolve; Share;Apply 0 TensorListPopBack 0 2; Apply 0 OptionalFromValue",
      variable + "Tape; Watch; Apply 0 ReadVariableOp; Gradients 0 0 1",
      variable +
          "NestedTrace; Parameter; Apply 0 AssignAddVariableOp 1 0; Apply 0 "
          "ReadVariableOp 1;Finalize 0 1; Constant; Apply 0 f; Export; "
          "WriteFunction; ReadFunction; Register",
      eager +
          "Apply 0 While; EagerApply 0 While; EagerApply 0 g; GetFunction; "
          "RemoveFunction",
      eager +
          "Tape; Watch; Apply 0 PartitionedCall 0 0 0 1; Apply 0 f; Gradients "
          "0 0 1",
      "Trace; Parameter; Apply 0 Neg; Finalize 0 1; Trace 1; Parameter; "
      "Parameter 0 2; Apply 0 If 0 1 0 1;Finalize 0 1; Eager; Constant; "
      "Constant 2 0 1; Tape; Watch 0 1; Apply 0 f 1 0 0 0 1; Gradients 0 0 2",
      eager +
          "WriteFunction; ChangeMessage 0 4 0 104; AddFunctionDef; NewMessage "
          "2 40 1; AnnotateFunction 0 33",
      graph +
          "Session; Run 0 0 0 2 0 0 4; PartialRun 0 0 0 2 0 0 4; "
          "GraphGradients 0 0 2; MoveEdge 0 2 0; InspectNode; EndSession",
      graph +
          "Node 0 Const; Node 0 Neg; Evaluate; ReadAttr 0 1 1; "
          "ValueFromMessage; RefineShape 0 4; WriteGraph; Import 0 0 1",
      graph +
          "ToFunction 0 0 0 2; Graph; CopyFunction; Node 0 Const; Node 0 f; "
          "GraphGradients 0 0 1; Session; Run; GraphFunctions 0 0 1",
      graph +
          "Loop; Node 0 Mul; Node 1 Less; FinishLoop; GraphGradients 0 0 1; "
          "WriteGraph",
      "Graph; Value 0 0 3; Node 0 Const; Loop; Node 0 Mul; Node 1 Less; "
      "FinishLoop; GraphGradients 0 0 1; Session; Run",
      library +
          "Node 0 Const; Node 0 While; Node 0 f; Session; Run; WriteGraph; "
          "Graph; Import",
      "Graph; Value; Node 0 VariableV2; Node 0 Const; Node 0 Assign 1 0; Node "
      "0 Neg 0 0 0 0 160; NodeEdge 0 0 1;NodeAttr; FinishNode; Session; Run; "
      "Run 0 3",
      "Graph; Value 2 0 1; Node 0 Const 0 0 0 2; Node 0 Switch; Node 0 Merge 0 "
      "128 0 0 1; Session; Run",
      "Graph; Value; Node 0 Const; Node 0 Enter; Node 0 Merge 0 0 0 0 1; Node "
      "0 Less; Node 0 LoopCond;Node 0 Switch 2 0; Node 0 NextIteration 128; "
      "MoveEdge 0 0 4 1; Node 0 Exit 1; Session; Run",
  };
  // NOLINTEND(bugprone-suspicious-missing-comma)
  std::vector<std::string> seeds;
  for (const std::string& script : scripts) seeds.push_back(Assemble(script));
  return seeds;
}

void RunInput(std::string_view bytes) {
  // The library reads this once, at its first call.
  static const int has_failed = setenv("UNIFIED_LIMITS",
                                       "tensor_bytes=64K,memory_bytes=64M,"
                                       "nodes=2000,call_depth=40,run_time=50ms",
                                       1);
  if (has_failed != 0) Fail("cannot set the limits");
  static const bool logs = std::getenv("UNIFIED_FUZZ_LOG") != nullptr;

  bytes = bytes.substr(0, kMostCalls * kCallSize);
  World world;
  uint32_t hash = 0;
  for (; bytes.size() >= kCallSize; bytes.remove_prefix(kCallSize)) {
    const Call& call =
        AllCalls()[static_cast<uint8_t>(bytes[0]) % AllCalls().size()];
    Arguments arguments;
    std::memcpy(arguments.data(), &bytes[1], arguments.size());
    hash = hash * 31 + arguments[0] + 1;
    if (logs) {
      std::cerr << call.name;
      for (const int argument : arguments) std::cerr << ' ' << argument;
      if (arguments[1] != kNull)
        std::cerr << " (" << TypeOf(arguments[1]) << ')';
    }
    call.run(world, arguments);
    if (logs) std::cerr << ": " << world.message() << '\n';
  }
  world.DeleteAll(hash);
}

}  // namespace unified::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  std::string calls = unified::fuzz::WholeCalls(data, size);
  for (unsigned left = 1 + random() % 4; left > 0; --left)
    unified::fuzz::Mutate(calls, random);
  return unified::fuzz::WriteCalls(calls, data, max_size);
}

// The start of one input, and the end of another.
extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first,
                                            size_t first_size,
                                            const uint8_t* second,
                                            size_t second_size, uint8_t* out,
                                            size_t max_size, unsigned seed) {
  using unified::fuzz::WholeCalls;
  std::minstd_rand random(seed);
  const std::string start = WholeCalls(first, random() % (first_size + 1));
  const std::string other = WholeCalls(second, second_size);
  const size_t skipped =
      WholeCalls(second, random() % (second_size + 1)).size();
  return unified::fuzz::WriteCalls(start + other.substr(skipped), out,
                                   max_size);
}
