#include "graph/function_def.h"

#include <string>
#include <string_view>
#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "tests/graph/message_text.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Sums a list of any length and dtype, and splits the sum into a list.
constexpr std::string_view kPolymorphic = R"(
  signature {
    name: 'sum_rows'
    input_arg { name: 'xs' type_attr: 'T' number_attr: 'N' }
    output_arg { name: 'rows' type_attr: 'T' number_attr: 'M' }
    output_arg { name: 'second' type_attr: 'T' }
    attr { name: 'T' type: 'type'
           allowed_values { list { type: [DT_FLOAT, DT_INT32] } } }
    attr { name: 'N' type: 'int' has_minimum: true minimum: 2 }
    attr { name: 'M' type: 'int' default_value { i: 2 } description: 'Rows.' }
  }
  node_def { name: 'sum' op: 'AddN' input: 'xs'
             attr { key: 'N' value { placeholder: 'N' } }
             attr { key: 'T' value { placeholder: 'T' } } }
  node_def { name: 'split' op: 'Unpack' input: 'sum:sum:0'
             attr { key: 'T' value { placeholder: 'T' } }
             attr { key: 'num' value { placeholder: 'M' } } }
  ret { key: 'rows' value: 'split:output' }
  ret { key: 'second' value: 'xs:1' })";

GraphFunctionPtr Caller(std::string_view name, std::string_view op,
                        std::string_view attrs = "") {
  return OrThrow(ParseFunctionDef(
      Cat("signature { name: '", name,
          "' input_arg { name: 'x' type: DT_FLOAT }"
          " output_arg { name: 'y' type: DT_FLOAT } }"
          "node_def { name: 'n' op: '",
          op, "' input: 'x' ", attrs, "} ret { key: 'y' value: 'n:y:0' }")));
}

void ExpectFunctionRoundTrip(std::string_view text) {
  for (const Encoding encoding : {Encoding::kBinary, Encoding::kText}) {
    const std::string bytes = Reprinted<proto::FunctionDef>(text, encoding);
    EXPECT_TRUE(HoldsFunctionDef(bytes));
    const GraphFunctionPtr function = OrThrow(ParseFunctionDef(bytes));
    EXPECT_EQ(OrThrow(SerializeFunctionDef(function->body(), encoding)), bytes);
  }
}

TEST(FunctionDefTest, KeepsEverything) {
  ExpectFunctionRoundTrip(R"(
    signature {
      name: 'f' description: 'Does it.' is_stateful: true control_output: 'done'
      input_arg { name: 'pixels' type: DT_FLOAT description: 'In.' }
      input_arg { name: 'v' type: DT_RESOURCE handle_data { dtype: DT_FLOAT } }
      output_arg { name: 'y' type: DT_INT32 }
      output_arg { name: 'z' type: DT_FLOAT }
    }
    node_def { name: 'rows' op: 'Unpack' input: 'pixels'
               attr { key: 'T' value { type: DT_FLOAT } }
               attr { key: 'axis' value { i: 0 } }
               attr { key: 'num' value { i: 2 } } }
    node_def { name: 'top' op: 'Novel' input: ['rows:output:1', 'v', '^pixels'] }
    node_def { name: 'set' op: 'Novel' input: ['top:values:0', '^rows'] }
    ret { key: 'y' value: 'top:indices:0' }
    ret { key: 'z' value: 'pixels' }
    attr { key: '_noinline' value { b: true } }
    control_ret { key: 'done' value: 'set' }
    arg_attr { key: 0 value {
      attr { key: '_output_shapes' value { list { shape { dim { size: 2 } } } } }
      attr { key: '_user_specified_name' value { s: 'Pixels' } } } }
    arg_attr { key: 1 value {
      attr { key: '_user_specified_name' value { s: '1234' } } } }
    resource_arg_unique_id { key: 1 value: 0 })");
  ExpectFunctionRoundTrip(kPolymorphic);
}

TEST(FunctionDefTest, ReadsNodesOutOfOrderAndWholeLists) {
  const Runtime runtime;
  const Function f = Function::FromFunctionDef(R"(
    signature { name: 'f' input_arg { name: 'x' type: DT_INT32 }
                output_arg { name: 'y' type: DT_INT32 } }
    node_def { name: 'sum' op: 'AddN' input: 'rows:output' }
    node_def { name: 'rows' op: 'Unpack' input: 'x'
               attr { key: 'num' value { i: 3 } } }
    ret { key: 'y' value: 'sum:sum' })");
  EXPECT_IDENTICAL(f(Constant({1, 2, 4})), Constant(7));
}

TEST(FunctionDefTest, RefusesBrokenFunctions) {
  const auto fails = [](std::string_view rest, std::string_view message) {
    EXPECT_FAILS(
        ParseFunctionDef(Cat("signature { name: 'f'"
                             " input_arg { name: 'x' type: DT_FLOAT }"
                             " output_arg { name: 'y' type: DT_INT32 } }"
                             "node_def { name: 'n' op: 'Neg' input: 'x' }",
                             rest)),
        kInvalidArgument, "function 'f'", message)
        << rest;
  };
  fails("", "result 'y' has no value");
  fails("ret { key: 'y' value: 'w' }", "no node named 'w'");
  fails("ret { key: 'y' value: 'n:z:0' }", "'n' has no output 'z:0'");
  fails("ret { key: 'y' value: 'n:y:1' }", "'n' has no output 'y:1'");
  fails("ret { key: 'y' value: 'n:y:0' }", "declared as int32");
  fails("node_def { name: 'x' op: 'NoOp' }", "'x' is used more than once");
  fails("node_def { name: 'a' op: 'Neg' input: 'a:y:0' }", "cycle");
  EXPECT_FAILS(ParseFunctionDef(""), kInvalidArgument, "no name");
}

TEST(FunctionDefTest, NamesAreMadeLegalAndComeBack) {
  const Runtime runtime;
  const Function f =
      Trace("f",
            [](const Tensor& a, const Tensor& b, const Tensor& c) {
              return std::vector<Tensor>{a - b, c};
            },
            {{kFloat, {kAny}, "In/A"},
             {kFloat, {}, "in_a"},
             {kInt32, Shape::Unknown(), "3"}},
            {.output_names = {"Out-1", "in_a"}});
  const auto message =
      FromText<proto::FunctionDef>(f.ToFunctionDef(Encoding::kText));
  std::vector<std::string> names;
  for (const auto& arg : message.signature().input_arg())
    names.push_back(arg.name());
  for (const auto& arg : message.signature().output_arg())
    names.push_back(arg.name());
  EXPECT_THAT(names, ElementsAre("in_a_1", "in_a", "arg", "out_1", "in_a_2"));

  const Function back = Function::FromFunctionDef(f.ToFunctionDef());
  EXPECT_EQ(back.inputs(), f.inputs());
  EXPECT_EQ(back.outputs(), f.outputs());
  EXPECT_EQ(back.ToFunctionDef(), f.ToFunctionDef());
  EXPECT_IDENTICAL(back(Constant({5.0}), 2, 1)["Out-1"], Constant({3.0}));
}

TEST(FunctionDefTest, SameDefinitionLooksIntoCallees) {
  const auto calling = [](std::string_view op) {
    return OrThrow(Specialize(*Caller("f", "g"), {}, [&](std::string_view) {
      return Caller("g", op);
    }));
  };
  EXPECT_TRUE(SameDefinition(*calling("Neg"), *calling("Neg")));
  EXPECT_FALSE(SameDefinition(*calling("Neg"), *calling("Exp")));
  EXPECT_FALSE(SameDefinition(*calling("Neg"), *Caller("f", "g")));
  EXPECT_FALSE(SameDefinition(*Caller("f", "Neg"), *Caller("g", "Neg")));
}

TEST(SpecializeTest, ExpandsListsAndFillsDefaults) {
  const Runtime runtime;
  const GraphFunctionPtr open = OrThrow(ParseFunctionDef(kPolymorphic));
  EXPECT_FALSE(open->is_closed());
  const Function f(OrThrow(Specialize(*open, {{"T", kInt32}, {"N", 3}}, {})));
  const Outputs out =
      f(Constant({1, 2}), Constant({10, 20}), Constant({100, 200}));
  ASSERT_EQ(out.size(), 3U);
  EXPECT_IDENTICAL(out["rows_0"], Constant(111));
  EXPECT_IDENTICAL(out["rows_1"], Constant(222));
  EXPECT_IDENTICAL(out["second"], Constant({10, 20}));

  EXPECT_FAILS(Specialize(*open, {{"N", 3}}, {}), kInvalidArgument,
               "function 'sum_rows'", "'T' must be set");
  EXPECT_FAILS(Specialize(*open, {{"T", kBool}, {"N", 3}}, {}),
               kInvalidArgument, "bool is not one of");
}

TEST(SpecializeTest, AGraphCallsAPolymorphicFunction) {
  const Runtime runtime;
  const Function f = Function::FromGraphDef(Cat(R"(
    node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }
    node { name: 'as_op' op: 'sum_rows' input: ['x', 'x'] }
    node { name: 'call' op: 'PartitionedCall' input: ['x', 'x', 'as_op:2']
           attr { key: 'Tout' value { list { type: [DT_FLOAT, DT_FLOAT, DT_FLOAT] } } }
           attr { key: 'f' value { func { name: 'sum_rows'
             attr { key: 'N' value { i: 3 } }
             attr { key: 'T' value { type: DT_FLOAT } } } } } }
    library { function {)",
                                                kPolymorphic, "} }"),
                                            {.outputs = {"as_op:1", "call:1"}});
  const std::string inlined =
      f.ToGraphDef({.encoding = Encoding::kText, .inline_calls = true});
  EXPECT_THAT(inlined, testing::Not(HasSubstr("library")));
  for (const Function& g : {f, Function::FromGraphDef(f.ToGraphDef()),
                            Function::FromGraphDef(inlined),
                            Function::FromFunctionDef(f.ToFunctionDef())}) {
    const Outputs out = g(Constant({1.0, 2.0}));
    EXPECT_IDENTICAL(out[0], Constant(4.0));
    EXPECT_IDENTICAL(out[1], Constant(6.0));
  }
}

TEST(SpecializeTest, RefusesRecursion) {
  const GraphFunctionPtr f = Caller("f", "g");
  const GraphFunctionPtr g = Caller("g", "f");
  const auto both = [&](std::string_view name) { return name == "f" ? f : g; };
  EXPECT_FAILS(Specialize(*f, {}, both), kUnimplemented, "'f' calls itself");
  const auto endless = [](std::string_view name) {
    return Caller(name, Cat(name, '_'));
  };
  const LimitsScope limits(*OrThrow(ResolveLimits({.call_depth = 200})));
  EXPECT_FAILS(Specialize(*f, {}, endless), kResourceExhausted,
               "call_depth=200");
}

}  // namespace
}  // namespace unified
