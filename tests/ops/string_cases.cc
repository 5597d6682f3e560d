#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/strings.h"

namespace unified {
namespace {

using In = const Tensor&;

auto Printed(const AsStringOptions& options = {}) {
  return [options](In x) { return AsString(x, options); };
}

OP_CASE(AsString, PrintsEveryDType) {
  for (const DType dtype : kEveryDType) {
    if (IsInteger(dtype)) {
      Given({Constant({0, 65}, dtype)}, Printed()).Gives({"0", "65"});
    }
    if (IsFloating(dtype)) {
      Given({Constant({-1.5, INFINITY, NAN}, dtype)}, Printed())
          .Gives({"-1.500000", "inf", "nan"});
    }
    if (IsComplex(dtype)) {
      Given({Constant(std::complex(1.5, -2.0), dtype)},
            Printed({.precision = 1}))
          .Gives("(1.5,-2.0)");
    }
  }
  Given({Constant(std::numeric_limits<uint64_t>::max())},
        Printed({.fill = "+"}))
      .Gives("18446744073709551615");
  Given({Constant({true, false})}, Printed({.width = 7}))
      .Gives({"true", "false"});
  Given({Constant({"ab", "%s%n"})}, Printed({.width = 3}))
      .Gives({" ab", "%s%n"});
  Given({Counting({2, 0})}, Printed())
      .Gives(Tensor(OrThrow(Array::Allocate(kString, {2, 0}))));
}

OP_CASE(AsString, FollowsPrintf) {
  const Tensor ints = Constant({-12, 5});
  Given({ints}, Printed({.width = 4, .fill = "0"})).Gives({"-012", "0005"});
  Given({ints}, Printed({.width = 4, .fill = "-"})).Gives({"-12 ", "5   "});
  Given({ints}, Printed({.fill = "+"})).Gives({"-12", "+5"});
  const Tensor x = Constant({2.5, 1e10});
  Given({x}, Printed({.precision = 0})).Gives({"2", "10000000000"});
  Given({x}, Printed({.precision = 2, .scientific = true}))
      .Gives({"2.50e+00", "1.00e+10"});
  Given({x}, Printed({.shortest = true})).Gives({"2.5", "1e+10"});
  Given({x}, Printed({.precision = 3, .shortest = true, .fill = "#"}))
      .Gives({"2.50", "1.00e+10"});
}

OP_CASE(AsString, ChecksItsAttributes) {
  const Tensor x = Constant(1.0);
  Given({x}, Printed({.scientific = true, .shortest = true})).Fails({"both"});
  Given({x}, Printed({.fill = "n"})).Fails({"fill", "'n'"});
  Given({x}, Printed({.fill = "00"})).Fails({"'00'"});
  Given({x}, Printed({.width = 2'000'000'000})).Fails({"width"});
  Given({Constant(1)}, Printed({.precision = 2})).Fails({"int32"});
}

auto ReadAs(DType dtype) {
  return [dtype](In x) { return StringToNumber(x, dtype); };
}

OP_CASE(StringToNumber, ReadsEveryNotation) {
  for (const DType dtype : {kFloat, kDouble}) {
    Given({Constant({" 0.1\n", "+1e3", "0x1.8p1", "-Inf", "nan", "1e400"})},
          ReadAs(dtype))
        .Gives({0.1, 1000, 3, -INFINITY, NAN, INFINITY}, dtype);
  }
  for (const DType dtype : {kInt32, kInt64, kUInt32, kUInt64}) {
    Given({Constant({" +7 ", "010"})}, ReadAs(dtype)).Gives({7, 10}, dtype);
  }
}

OP_CASE(StringToNumber, NamesWhatItCannotRead) {
  Given({Constant({"1", "1,5"})}, ReadAs(kFloat)).Fails({"'1,5'", "float32"});
  Given({Constant("")}, ReadAs(kDouble)).Fails({"''"});
  Given({Constant("1.0")}, ReadAs(kInt64)).Fails({"'1.0'"});
  Given({Constant("2147483648")}, ReadAs(kInt32)).Fails({"2147483648"});
  Given({Constant("-1")}, ReadAs(kUInt32)).Fails({"'-1'"});
}

OP_CASE(StringJoin, RepeatsScalars) {
  const auto join = [](const std::vector<Tensor>& parts) {
    return StringJoin(parts, ", ");
  };
  const Tensor pair = Constant({"a", ""});
  Given({pair, Constant("x"), pair}, join).Gives({"a, x, a", ", x, "});
  Given({Constant("a"), Constant("b")}, join).Gives("a, b");
  Given({pair}, join).Gives(pair);
  Given({pair, Constant({"b"})}, join).Fails({"[2]", "[1]"});
}

// The numbers are TensorFlow's. FarmHash treats each of these lengths apart.
OP_CASE(StringToHashBucketFast, GivesTensorFlowsBuckets) {
  const auto hash = [](int64_t buckets) {
    return [buckets](In x) { return StringToHashBucketFast(x, buckets); };
  };
  Given({Constant({"", "a", "Hello", std::string(20, 'x'), std::string(40, 'y'),
                   std::string(100, 'z')})},
        hash(std::numeric_limits<int64_t>::max()))
      .Gives({1936946117179621456, 3694432073954588132, 6181326957702750344,
              8233088228747857348, 276292113409495006, 9220849947163966073});
  Given({Constant("a")}, hash(0)).Fails({"num_buckets"});
}

}  // namespace
}  // namespace unified
