// What the op fuzzer runs: a few calls of registered ops, written out in full.

#ifndef UNIFIED_API_TESTS_FUZZ_OP_SCRIPT_H_
#define UNIFIED_API_TESTS_FUZZ_OP_SCRIPT_H_

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/op_record.h"
#include "unified_api/array.h"
#include "unified_api/attr.h"
#include "unified_api/shape.h"

namespace unified::fuzz {

// What a trace is told of a literal.
enum class Known : uint8_t { kValue, kShape, kSomeSizes, kRank, kNothing };
inline constexpr int kNumKnowns = 5;

// A literal, or an output of an earlier call.
struct Argument {
  bool is_literal() const { return call < 0; }

  int call = -1;
  int output = 0;

  // A vector that is not empty, and that repeats to fill `dims`.
  Array elements = {};
  Dims dims = {};
  Known known = Known::kValue;
  // Whether it is its first element, broadcast: in a plan, a view of any size.
  bool is_broadcast = false;
};

struct Call {
  const OpRecord* op = nullptr;
  AttrMap attrs = {};
  // With lists flattened.
  std::vector<Argument> arguments = {};
};

struct Script {
  static constexpr int kMostCalls = 12;

  // The bits of `options`. Those above choose the SIMD target.
  enum Option : uint8_t {
    kTwoThreads = 1,
    kExported = 2,
    kTracedGradient = 4,
    kSecondGradient = 8,
    kUnoptimized = 16,
    // Only the total memory is limited, so a plan may view huge tensors.
    kHugeViews = 32,
  };
  static constexpr int kSimdShift = 6;

  uint8_t options = 0;
  std::vector<Call> calls = {};
};

// Appends the two calls that make a variable and give it the literal `value`.
// Returns its handle, or with `is_ref` a reference of TensorFlow 1.
Argument AppendVariable(Script& script, DType dtype, const Argument& value,
                        bool is_ref);

// The bytes are those of a GraphDef, though not of a graph: each call is a node
// that follows a node for each of its arguments.
std::string Encode(const Script& script);
// Keeps only the attributes that are in an op's signature.
std::optional<Script> Decode(std::string_view bytes);

std::ostream& operator<<(std::ostream& out, const Script& script);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_OP_SCRIPT_H_
