// A row of a product has the same bits however many rows there are. Whether
// batching pays, and whether the shapes fit at all, is known only when a plan
// is made. So the loop keeps its own product, and two ops that exist only here
// decide then. What they pass over is dead, and is dropped from the plan.

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "exec/passes/loop_functions.h"
#include "exec/passes/loop_passes.h"
#include "graph/body_copier.h"

namespace unified {
namespace {

// Items of more rows already make good use of the matrix.
constexpr int64_t kMostRowsPerItem = 4;
// These two bound the memory that a loop holds on to.
constexpr int64_t kMostElements = 4 << 20;
constexpr size_t kMostProducts = 8;

absl::Status AllProductsShape(ShapeContext& c) {
  const Shape& items = c.shape(0);
  const Shape& matrix = c.shape(1);
  if (!items.is_full() || !matrix.is_full()) return absl::OkStatus();
  c.set_output(0, Shape({0}));
  if (items.rank() != 3 || matrix.rank() != 2 || items.num_elements() == 0)
    return absl::OkStatus();
  const int depth_axis = c.attr<bool>("transpose_b") ? 1 : 0;
  const int64_t columns = matrix[1 - depth_axis];
  if (items[2] == matrix[depth_axis] && items[1] <= kMostRowsPerItem &&
      columns <= kMostElements / items[0] / items[1]) {
    c.set_output(0, {items[0], items[1], columns});
  }
  return absl::OkStatus();
}

absl::Status LowerAllProducts(Lowering& c) {
  if (c.output_dims().size() != 3)
    return c.Return(c.Allocate(c.output_dtype(), {0}));
  return c.Return(c.Gemm(c.input(0), c.attr<bool>("transpose_b")
                                         ? TransposeMatrices(c.input(1))
                                         : c.input(1)));
}

absl::Status LowerOneProduct(Lowering& c) {
  const Dims& all = c.input(0).dims;
  const bool fits = all.size() == 3 && Dims{all[1], all[2]} == c.input(2).dims;
  return c.Return(fits ? Gather(c, c.input(0), c.input(1)) : c.input(2));
}

struct Records {
  Records() {
    absl::Status status;
    all.signature.name = "ProductsOfAllItems";
    OpBuilder(all, status)
        .Attrs({"T: type", "transpose_b: bool"})
        .Inputs({"items: T", "matrix: T"})
        .Outputs({"products_or_none: T"})
        .Shapes(AllProductsShape)
        .Lower(LowerAllProducts);
    one.signature.name = "ProductOfItem";
    OpBuilder(one, status)
        .Attrs({"T: type"})
        .Inputs({"products_or_none: T", "index: int32", "product: T"})
        .Outputs({"output: T"})
        .Shapes([](ShapeContext& c) {
          c.set_output(0, c.shape(2));
          return absl::OkStatus();
        })
        .Lower(LowerOneProduct);
  }

  OpRecord all;
  OpRecord one;
};

const Records& GetRecords() {
  static const auto* const kRecords = new Records();
  return *kRecords;
}

// A MatMul in a loop's body that can be batched.
struct Product {
  const Node* matmul;
  Port index;
  // Outside the loop.
  Port items;
  // Outside the loop, or a Const inside it.
  Port matrix;
  bool matrix_is_inside;
};

bool Is(const Node& node, std::string_view op) {
  return node.record() != nullptr && node.op() == op;
}

std::vector<Product> FindProducts(const Node& loop, int64_t& budget) {
  const GraphFunction* function = LoopBodyOf(loop);
  if (function == nullptr ||
      std::ranges::none_of(loop.inputs(), [](const Port& input) {
        return input.info().dtype == kVariant &&
               Is(*SourceOf(input).node, "TensorListFromTensor");
      })) {
    return {};
  }
  const GraphFunction* cond = ClosedFunctionOf(
      *loop.attrs().FindAs<FunctionAttr>("cond"), loop.inputs().size());
  if (cond == nullptr) return {};
  budget -= function->graph().size() + cond->graph().size();
  if (budget < 0) return {};
  const FunctionBody& body = function->body();
  absl::flat_hash_map<const Node*, Port> invariants;
  for (size_t i = 0; i < body.parameters.size(); ++i) {
    if (IsInvariant(body, i)) invariants[body.parameters[i]] = loop.inputs()[i];
  }
  std::vector<Product> products;
  for (const auto& node : body.graph.nodes()) {
    if (!Is(*node, "MatMul") || *node->attrs().FindAs<bool>("transpose_a") ||
        !node->extras().device.empty()) {
      continue;
    }
    const DType dtype = node->outputs()[0].dtype;
    const Node& item = *SourceOf(node->inputs()[0]).node;
    if ((dtype != kFloat && dtype != kDouble) || !Is(item, "TensorListGetItem"))
      continue;
    const auto list = invariants.find(SourceOf(item.inputs()[0]).node);
    if (list == invariants.end()) continue;
    const Node& unstack = *SourceOf(list->second).node;
    if (!Is(unstack, "TensorListFromTensor") ||
        unstack.inputs()[0].info().dtype != dtype)
      continue;
    const Port matrix = SourceOf(node->inputs()[1]);
    const auto outside = invariants.find(matrix.node);
    const bool is_inside = outside == invariants.end();
    if (is_inside && !Is(*matrix.node, "Const")) continue;
    products.push_back({node.get(), item.inputs()[1], unstack.inputs()[0],
                        is_inside ? matrix : outside->second, is_inside});
    if (products.size() == kMostProducts) break;
  }
  return products;
}

Node* AddNode(Graph& graph, const std::string& name, const OpRecord& record,
              Ports inputs, AttrMap attrs, TensorInfo output) {
  attrs.Set("T", output.dtype);
  return graph.AddChecked({graph.UniqueName(name),
                           &record,
                           std::move(inputs),
                           {},
                           std::move(attrs)},
                          {std::move(output)});
}

// A loop's function with a parameter more for each product. The body takes its
// products from those, and passes them on.
absl::StatusOr<FunctionAttr> WithProducts(const Node& loop, const char* attr,
                                          absl::Span<const Product> products) {
  const FunctionBody& body =
      ClosedFunctionOf(*loop.attrs().FindAs<FunctionAttr>(attr),
                       loop.inputs().size())
          ->body();
  const bool is_body = attr == std::string_view("body");
  FunctionBody changed;
  BodyCopier copier(body.graph, changed.graph);
  std::vector<Node*> parameters;
  for (const Product& product : products) {
    UNIFIED_ASSIGN_OR_RETURN(
        parameters.emplace_back(),
        changed.graph.AddPlaceholder(
            changed.graph.UniqueName("batched_products"),
            product.matmul->outputs()[0].dtype, Shape::Unknown()));
  }
  size_t next = 0;
  for (const auto& node : body.graph.nodes()) {
    Node* copy = copier.Copy(*node);
    if (!is_body || next == products.size() ||
        products[next].matmul != node.get())
      continue;
    Node* chosen = AddNode(
        changed.graph, node->name() + "/item", GetRecords().one,
        {{parameters[next], 0}, copier.Map(products[next].index), {copy, 0}},
        {}, node->outputs()[0]);
    copier.Replace({node.get(), 0}, {chosen, 0});
    ++next;
  }
  copier.FinishAs(body, changed);
  for (Node* parameter : parameters) {
    changed.parameters.push_back(parameter);
    if (is_body)
      changed.results.push_back(
          {parameter->name() + "_passed_on", {parameter, 0}});
  }
  return AsAttr(std::move(changed));
}

absl::Status CopyLoop(const Node& loop, absl::Span<const Product> products,
                      BodyCopier& copier, Graph& graph) {
  NodeSpec spec = copier.MapSpec(loop);
  TensorInfos outputs = loop.outputs();
  std::vector<DType> dtypes = *spec.attrs.FindAs<std::vector<DType>>("T");
  for (const Product& product : products) {
    const std::string name = loop.name() + "/" + product.matmul->name();
    const Port matrix =
        product.matrix_is_inside
            ? Port{graph.AddConst(
                       graph.UniqueName(name + "/matrix"),
                       *product.matrix.node->attrs().FindAs<Array>("value")),
                   0}
            : copier.Map(product.matrix);
    AttrMap attrs;
    attrs.Set("transpose_b", *product.matmul->attrs().Find("transpose_b"));
    dtypes.push_back(product.matmul->outputs()[0].dtype);
    outputs.push_back({dtypes.back()});
    spec.inputs.push_back({AddNode(graph, name, GetRecords().all,
                                   {copier.Map(product.items), matrix},
                                   std::move(attrs), outputs.back()),
                           0});
  }
  spec.attrs.Set("T", std::move(dtypes));
  spec.attrs.Set("output_shapes", std::vector<Shape>());
  for (const char* attr : {"cond", "body"}) {
    UNIFIED_ASSIGN_OR_RETURN(FunctionAttr function,
                             WithProducts(loop, attr, products));
    spec.attrs.Set(attr, std::move(function));
  }
  spec.name = graph.UniqueName(spec.name);
  copier.Replace(loop, *graph.AddChecked(std::move(spec), std::move(outputs)));
  return absl::OkStatus();
}

}  // namespace

std::optional<FunctionBody> BatchLoopProducts(const FunctionBody& body) {
  absl::flat_hash_map<const Node*, std::vector<Product>> loops;
  int64_t budget = kMostCopiedNodes;
  for (const auto& node : body.graph.nodes()) {
    if (node->record() == nullptr || !node->record()->takes_functions) continue;
    if (std::vector<Product> products = FindProducts(*node, budget);
        !products.empty()) {
      loops[node.get()] = std::move(products);
    }
  }
  if (loops.empty()) return std::nullopt;
  FunctionBody batched;
  BodyCopier copier(body.graph, batched.graph);
  for (const auto& node : body.graph.nodes()) {
    const auto loop = loops.find(node.get());
    if (loop == loops.end()) {
      copier.Copy(*node);
    } else if (!CopyLoop(*node, loop->second, copier, batched.graph).ok()) {
      return std::nullopt;
    }
  }
  copier.FinishAs(body, batched);
  return batched;
}

}  // namespace unified
