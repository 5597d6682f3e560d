#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "core/status.h"
#include "graph/body_copier.h"
#include "graph/passes.h"

namespace unified {
namespace {

size_t HashOfArray(const Array& array) {
  if (array.dtype() == kString)
    return absl::HashOf(array.shape().dims(), array.values<std::string>());
  // Weights are not worth reading: they are shared only if their memory is.
  constexpr size_t kMostBytesRead = 1024;
  if (array.byte_size() > kMostBytesRead) return absl::HashOf(array.data());
  return absl::HashOf(array.shape().dims(),
                      absl::string_view(static_cast<const char*>(array.data()),
                                        array.byte_size()));
}

size_t HashOfAttrs(const AttrMap& attrs);

// All that tells two values apart must count, or equal hashes pile up. So must
// a function's address: all branches have the same few names.
size_t HashOfAttr(const AttrValue& value) {
  if (const auto* array = value.get_if<Array>()) return HashOfArray(*array);
  if (const auto* dtype = value.get_if<DType>()) return absl::HashOf(*dtype);
  if (const auto* flag = value.get_if<bool>()) return absl::HashOf(*flag);
  if (const auto* number = value.get_if<int64_t>())
    return absl::HashOf(*number);
  if (const auto* text = value.get_if<std::string>())
    return absl::HashOf(*text);
  if (const auto* number = value.get_if<float>())
    return absl::HashOf(std::bit_cast<uint32_t>(*number));
  // Empty lists of all kinds are equal.
  if (value.list_size() == 0) return 0;
  if (const auto* numbers = value.get_if<std::vector<int64_t>>())
    return absl::HashOf(*numbers);
  if (const auto* shapes = value.get_if<std::vector<Shape>>()) {
    size_t hash = 0;
    for (const Shape& shape : *shapes) hash = absl::HashOf(hash, shape.dims());
    return hash;
  }
  if (const auto* arrays = value.get_if<std::vector<Array>>()) {
    size_t hash = 0;
    for (const Array& array : *arrays) {
      hash = absl::HashOf(hash, HashOfArray(array));
    }
    return hash;
  }
  if (const auto* dtypes = value.get_if<std::vector<DType>>()) {
    return absl::HashOf(*dtypes);
  }
  if (const auto* opaque = value.get_if<OpaqueAttr>()) {
    return absl::HashOf(opaque->bytes);
  }
  if (!value.functions().empty()) {
    size_t hash = 0;
    for (const auto& [name, function, attrs] : value.functions()) {
      hash = absl::HashOf(hash, name, function.get(),
                          attrs ? HashOfAttrs(*attrs) : 0);
    }
    return hash;
  }
  // Printing is slow, and left to the rare kinds.
  return absl::HashOf(Cat(value));
}

size_t HashOfAttrs(const AttrMap& attrs) {
  size_t hash = 0;
  for (const auto& [name, value] : attrs) {
    hash = absl::HashOf(hash, name, HashOfAttr(value));
  }
  return hash;
}

absl::string_view DeviceOfSpec(const NodeSpec* spec) {
  return spec->extras == nullptr ? absl::string_view() : spec->extras->device;
}

struct SpecHash {
  size_t operator()(const NodeSpec* spec) const {
    return absl::HashOf(spec->record, spec->inputs, spec->control_inputs,
                        HashOfAttrs(spec->attrs), DeviceOfSpec(spec));
  }
};

struct SameComputation {
  bool operator()(const NodeSpec* a, const NodeSpec* b) const {
    return a->record == b->record && a->inputs == b->inputs &&
           a->control_inputs == b->control_inputs && a->attrs == b->attrs &&
           DeviceOfSpec(a) == DeviceOfSpec(b);
  }
};

bool MayBeShared(const Node& node) {
  return node.record() != nullptr && !node.is_stateful() &&
         node.op() != "Placeholder";
}

}  // namespace

FunctionBody ShareCommonSubexpressions(const FunctionBody& body) {
  FunctionBody shared;
  BodyCopier copier(body.graph, shared.graph);
  absl::flat_hash_map<const NodeSpec*, Node*, SpecHash, SameComputation> seen;
  seen.reserve(body.graph.size());
  for (const auto& node : body.graph.nodes()) {
    NodeSpec spec = copier.MapSpec(*node);
    const bool has_back_edge = std::ranges::any_of(
        spec.inputs, [](const Port& input) { return input.node == nullptr; });
    if (!MayBeShared(*node) || has_back_edge) {
      copier.Copy(*node, std::move(spec));
    } else if (const auto twin = seen.find(&spec); twin != seen.end()) {
      copier.Replace(*node, *twin->second);
    } else {
      Node* copy = copier.Copy(*node, std::move(spec));
      seen.emplace(&copy->spec(), copy);
    }
  }
  copier.FinishAs(body, shared);
  return shared;
}

}  // namespace unified
