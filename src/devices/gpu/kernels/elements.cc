#include "devices/gpu/kernels/elements.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace unified::gpu {
namespace {

using enum MapOp;

int BitsOf(DType dtype) { return 8 * static_cast<int>(ElementSize(dtype)); }

// The bodies below are of functions of x and y. $T is their type, $Name that in
// the prelude's names, $F the suffix of its literals, $U an unsigned type that
// holds it, and $Last the number of its last bit.

// Winitzki's approximation has two or three digits, and each step of Halley's
// method triples them.
constexpr std::string_view kErfinvBody = R"(
  const $T p = fabs(x);
  if (!(p < 1)) return x * (p == 1 ? INFINITY : NAN);
  const $T w = log1p(-p * p);
  const $T b = 4.330747f + w / 2;
  $T root = sqrt(fabs(sqrt(b * b - w / 0.147f) - b));
  for (int i = 0; i < (sizeof($T) == 4 ? 2 : 3); ++i) {
    const $T excess = p < 0.5f ? erf(root) - p : (1 - p) - erfc(root);
    root -= excess / (1.1283791670955126$F * exp(-root * root) + root * excess);
  }
  return copysign(root, x);
)";

// Reflection, the recurrence up to 12, and the asymptotic series.
constexpr std::string_view kDigammaBody = R"(
  const $T pi = 3.141592653589793$F;
  $T skipped = 0;
  if (x <= 0) {
    const $T offset = x - rint(x);
    if (offset == 0) return NAN;
    skipped = pi / tan(pi * offset);
    x = 1 - x;
  }
  for (; x < 12; x += 1) skipped += 1 / x;
  const $T z = 1 / (x * x);
  $T series = z / 12;
  series = (series - 691.0$F / 32760) * z;
  series = (series + 1.0$F / 132) * z;
  series = (series - 1.0$F / 240) * z;
  series = (series + 1.0$F / 252) * z;
  series = (series - 1.0$F / 120) * z;
  series = (series + 1.0$F / 12) * z;
  return log(x) - 0.5f / x - series - skipped;
)";

std::string FloatBody(MapOp op) {
  switch (op) {
    // On the bits, since a GPU's own instructions may flush.
    case kNeg:
      return "return $NameOfBits($NameBits(x) ^ ($U)1 << $Last);";
    case kAbs:
      return "return $NameOfBits($NameBits(x) & ~(($U)1 << $Last));";
    case kSign:
      return "return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : x;";
    case kSquare:
      return "return x * x;";
    case kRsqrt:
      return "return 1 / sqrt(x);";
    case kReciprocal:
      return "return 1 / x;";
    case kLog1p:
      // A library's steps may be flushed near the least normal number.
      return "return fabs(x) < 1e-30f ? x : log1p(x);";
    case kLgamma:
      // So may those of this one, which is then the logarithm alone.
      return "return fabs(x) < 1e-20f ? -log(fabs(x)) : lgamma(x);";
    case kSigmoid:
      return "const $T e = exp(-fabs(x)); return (x < 0 ? e : 1) / (1 + e);";
    case kErfinv:
      return std::string(kErfinvBody);
    case kDigamma:
      return std::string(kDigammaBody);
    case kRound:
      return "return rint(x);";
    case kAdd:
      return "return x + y;";
    case kSub:
      return "return x - y;";
    case kMul:
      return "return x * y;";
    case kDiv:
      return "return x / y;";
    case kFloorDiv:
      return "return floor(Flush$Name(x / y));";
    case kFloorMod:
      return "const $T r = Flush$Name(fmod(x, y)); "
             "return r != 0 && (r < 0) != (y < 0) ? r + y : r;";
    case kTruncateMod:
      return "return fmod(x, y);";
    case kPow:
      // Models mostly square and cube.
      return "return y == 1 ? x : y == 2 ? x * x : y == 3 ? x * x * x : "
             "pow(x, y);";
    case kAtan2:
      // A library may take the reciprocal of a huge number, which is flushed.
      return "const $T s = fmax(fabs(x), fabs(y)) > 1e30f ? 2.3283064e-10f : "
             "1; "
             "return atan2(x * s, y * s);";
    case kMaximum:
      return "return x < y || y != y ? y : x;";
    case kMinimum:
      return "return y < x || y != y ? y : x;";
    default:
      // The others have their names from the C library.
      return absl::StrCat(
          "return ", absl::AsciiStrToLower(std::string(MapOpName(op))), "(x);");
  }
}

// What may overflow is computed in the unsigned $U, where it wraps around.
std::string IntegerBody(MapOp op, bool is_signed) {
  // A processor may trap on the least integer over -1, as it does on 0.
  const std::string divide = absl::StrCat(
      is_signed ? "const $T d = y == 0 || y == -1 ? 1 : y; "
                  "const $T q = y == -1 ? ($T)(0 - ($U)x) : x / d; "
                : "const $T d = y == 0 ? 1 : y; const $T q = x / d; ",
      "const $T r = ($T)(($U)x - ($U)q * ($U)y); ");
  const std::string was_rounded_up =
      is_signed ? "(r != 0 && (r < 0) != (y < 0))" : "0";
  const std::string distance =
      is_signed ? "(y < 0 ? 0 : MIN(y, $Last))" : "MIN(y, $Last)";
  switch (op) {
    case kNeg:
      return "return ($T)(0 - ($U)x);";
    case kAbs:
      return is_signed ? "return x < 0 ? ($T)(0 - ($U)x) : x;" : "return x;";
    case kSign:
      return "return x > 0 ? 1 : x == 0 ? 0 : ($T)-1;";
    case kSquare:
      return "return ($T)(($U)x * ($U)x);";
    case kAdd:
      return "return ($T)(($U)x + ($U)y);";
    case kSub:
      return "return ($T)(($U)x - ($U)y);";
    case kMul:
      return "return ($T)(($U)x * ($U)y);";
    case kDiv:
      return divide + "return q;";
    case kFloorDiv:
      return absl::StrCat(divide, "return ($T)(($U)q - ", was_rounded_up, ");");
    case kFloorMod:
      return absl::StrCat(divide, "return ", was_rounded_up, " ? r + y : r;");
    case kTruncateMod:
      return divide + "return r;";
    case kPow:
      return "$U power = 1, base = x; for (; y > 0; y >>= 1) { "
             "if (y & 1) power *= base; base *= base; } return ($T)power;";
    case kMaximum:
      return "return MAX(x, y);";
    case kMinimum:
      return "return MIN(x, y);";
    case kLogicalNot:
      return "return x == 0;";
    case kLogicalAnd:
    case kBitwiseAnd:
      return "return x & y;";
    case kLogicalOr:
    case kBitwiseOr:
      return "return x | y;";
    case kBitwiseXor:
      return "return x ^ y;";
    case kLeftShift:
      return absl::StrCat("return ($T)(($U)x << ", distance, ");");
    case kRightShift:
      return absl::StrCat("return x >> ", distance, ";");
    default:
      return absl::StrCat("\n#error integers have no ",
                          std::string(MapOpName(op)), "\n");
  }
}

std::string CastBody(DType from, DType to) {
  if (to == kBool) return "return x != 0;";
  const std::string converted = absl::StrCat("(", ComputeType(to), ")x;");
  if (!IsFloating(from) || IsFloating(to)) return "return " + converted;
  // The limit may round up here, but only to the first number out of range.
  return absl::StrCat("return x != x ? 0 : x <= ($T)", Lowest(to), " ? ",
                      Lowest(to), " : x >= ($T)", Highest(to), " ? ",
                      Highest(to), " : ", converted);
}

std::string BodyOf(MapOp op, DType operand, DType result) {
  switch (op) {
    case kCast:
      return CastBody(operand, result);
    case kIsNan:
      return "return x != x;";
    case kEqual:
      return "return x == y;";
    case kNotEqual:
      return "return x != y;";
    case kLess:
      return "return x < y;";
    case kLessEqual:
      return "return x <= y;";
    default:
      return IsFloating(operand) ? FloatBody(op)
                                 : IntegerBody(op, IsSignedInteger(operand));
  }
}

std::string Reinterpreted(const Expression& x, DType result) {
  const std::string_view to_bits = x.dtype == kFloat    ? "FloatBits"
                                   : x.dtype == kDouble ? "DoubleBits"
                                                        : "";
  const std::string from_bits = result == kFloat ? "FloatOfBits"
                                : result == kDouble
                                    ? "DoubleOfBits"
                                    : "(" + StorageType(result) + ")";
  return absl::StrCat(from_bits, "(", std::string(to_bits), "(", x.text, "))");
}

// Whether the CPU does `op` without arithmetic, so that denormals stay.
bool KeepsDenormals(MapOp op, DType operand, DType result) {
  if (op == kCast) return ComputeType(operand) == ComputeType(result);
  return op == kNeg || op == kAbs;
}

}  // namespace

std::string StorageType(DType dtype) {
  if (dtype == kFloat) return "float";
  if (dtype == kDouble) return "double";
  return absl::StrCat(IsSignedInteger(dtype) ? "i" : "u", BitsOf(dtype));
}

std::string ComputeType(DType dtype) {
  return dtype == kHalf || dtype == kBFloat16 ? "float" : StorageType(dtype);
}

std::string WordType(size_t bytes) {
  return bytes == 16 ? "u32x4" : absl::StrCat("u", 8 * bytes);
}

std::string Widened(DType dtype, std::string_view stored) {
  std::string text(stored);
  if (dtype == kBool) return "((" + text + ") != 0)";
  if (dtype == kHalf) return "WidenHalf(" + text + ")";
  return dtype == kBFloat16 ? "WidenBFloat16(" + text + ")" : text;
}

std::string Narrowed(DType dtype, std::string_view computed) {
  std::string text(computed);
  if (dtype == kHalf) return "NarrowToHalf(" + text + ")";
  return dtype == kBFloat16 ? "NarrowToBFloat16(" + text + ")" : text;
}

std::string Flushed(DType dtype, std::string_view computed) {
  std::string text(computed);
  // No half is a denormal float, and every such float rounds to a zero half.
  if (!IsFloating(dtype) || dtype == kHalf) return text;
  return (dtype == kDouble ? "FlushDouble(" : "FlushFloat(") + text + ")";
}

std::string Lowest(DType dtype) {
  if (IsFloating(dtype)) return "(-" + Highest(dtype) + ")";
  return absl::StrCat("((", StorageType(dtype), ")",
                      IsSignedInteger(dtype) ? "~" + Highest(dtype) : "0", ")");
}

std::string Highest(DType dtype) {
  if (dtype == kDouble) return "1.7976931348623157e308";
  if (IsFloating(dtype)) return "3.402823466e38f";
  const int bits =
      dtype == kBool ? 1 : BitsOf(dtype) - (IsSignedInteger(dtype) ? 1 : 0);
  return absl::StrCat("((", StorageType(dtype), ")0x",
                      absl::Hex(~uint64_t{0} >> (64 - bits)), ")");
}

std::string DefinePack(std::string_view name, DType dtype, int count) {
  return absl::StrCat("typedef union { ", WordType(count * ElementSize(dtype)),
                      " word; ", StorageType(dtype), " at[", count, "]; } ",
                      std::string(name), ";\n");
}

Expression ElementFunctions::Apply(MapOp op, DType result,
                                   absl::Span<const Expression> operands) {
  if (op == kBitcast) return {Reinterpreted(operands[0], result), result};
  if (op == kSelect) {
    return {absl::StrCat("((", operands[0].text, ") != 0 ? ", operands[1].text,
                         " : ", operands[2].text, ")"),
            result, operands[1].is_flushed && operands[2].is_flushed};
  }
  // Flushing is spelt out because no compiler's option reaches doubles on CUDA,
  // or binds on OpenCL. It also keeps a compiler from joining two instructions.
  const DType dtype = operands[0].dtype;
  const bool flushes = !KeepsDenormals(op, dtype, result);
  std::vector<std::string> arguments;
  for (const Expression& operand : operands) {
    const std::string value = Widened(dtype, operand.text);
    arguments.push_back(flushes && !operand.is_flushed ? Flushed(dtype, value)
                                                       : value);
  }
  const std::string call =
      absl::StrCat(Define(op, dtype, result, operands.size()), "(",
                   absl::StrJoin(arguments, ", "), ")");
  return {Narrowed(result, flushes ? Flushed(result, call) : call), result,
          flushes || operands[0].is_flushed};
}

std::string ElementFunctions::Apply(MapOp op, DType dtype, std::string x,
                                    std::string y) {
  return Apply(op, dtype, {{std::move(x), dtype}, {std::move(y), dtype}}).text;
}

std::string ElementFunctions::Define(MapOp op, DType operand, DType result,
                                     size_t arity) {
  const std::string type = ComputeType(operand);
  std::string name = absl::StrCat(std::string(MapOpName(op)), "_", type);
  if (op == kCast) absl::StrAppend(&name, "_to_", DTypeName(result));
  if (std::ranges::find(names_, name) != names_.end()) return name;
  names_.push_back(name);

  const bool is_double = operand == kDouble;
  const int bits = BitsOf(IsFloating(operand) && !is_double ? kFloat : operand);
  definitions_ += absl::StrReplaceAll(
      absl::StrCat("INLINE ", ComputeType(result), " ", name,
                   arity == 1 ? "($T x) { " : "($T x, $T y) { ",
                   BodyOf(op, operand, result), " }\n"),
      {{"$T", type},
       {"$U", bits == 64 ? "u64" : "u32"},
       {"$F", is_double ? "" : "f"},
       {"$Name", is_double ? "Double" : "Float"},
       {"$Last", absl::StrCat(bits - 1)}});
  return name;
}

}  // namespace unified::gpu
