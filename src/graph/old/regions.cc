#include "graph/old/regions.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <vector>

#include "core/status.h"
#include "graph/old/rewrites.h"

namespace unified {
namespace {

// A region's cost grows with its depth.
constexpr int kMaxDepth = 4096;
// The executor nests calls only so deep, but tf.case nests once per clause.
constexpr int kMostNestedScopes = 16;

// The way that a constant selects.
std::optional<int> KnownIndex(const Way& way) {
  const Array* value = way.selector.port.info().value.get();
  if (value == nullptr || value->shape().rank() != 0) return std::nullopt;
  if (value->dtype() == kBool) return value->values<bool>()[0] ? 1 : 0;
  if (value->dtype() != kInt32) return std::nullopt;
  const int32_t index = value->values<int32_t>()[0];
  return index < 0 || index >= way.count ? way.count - 1 : index;
}

}  // namespace

Regions::Regions(Scopes& scopes) : scopes_(scopes) {
  NewBase(nullptr, scopes.outermost());
}

Region* Regions::NewBase(Region* parent, Scope& scope) {
  Region& region = regions_.emplace_back(
      Region{.parent = parent,
             .depth = parent == nullptr ? 0 : parent->depth + 1,
             .scope = &scope});
  return region.base = &region;
}

absl::StatusOr<Region*> Regions::Narrow(Region* region, const Way& way,
                                        const std::string& name) {
  if (region == nullptr) return region;
  const std::tuple key(region, way.selector.port, way.index, way.count);
  if (const auto found = narrowed_.find(key); found != narrowed_.end()) {
    return found->second;
  }
  std::optional<int> known = KnownIndex(way);
  for (const Region* outer = region; outer && !known; outer = outer->parent) {
    if (outer->way.selector.port == way.selector.port &&
        outer->way.count == way.count) {
      known = outer->way.index;
    }
  }
  if (known) return narrowed_[key] = *known == way.index ? region : nullptr;
  if (region->depth >= kMaxDepth) {
    return ResourceExhausted("branches are nested more than ", kMaxDepth,
                             " deep");
  }
  Region& inner = regions_.emplace_back(Region{.parent = region,
                                               .depth = region->depth + 1,
                                               .base = region->base,
                                               .way = way,
                                               .name = name,
                                               .host = region,
                                               .host_way = way});
  if ((inner.depth - inner.base->depth) % kMostNestedScopes == 0) {
    UNIFIED_RETURN_IF_ERROR(Unnest(inner));
  }
  return narrowed_[key] = &inner;
}

absl::Status Regions::Unnest(Region& region) {
  UNIFIED_ASSIGN_OR_RETURN(const ScopedPort witness, Witness(region));
  region.host = region.base;
  region.host_way = {witness, 1, 2};
  region.scope = nullptr;
  return absl::OkStatus();
}

Region* Regions::CommonAncestor(Region* a, Region* b) {
  while (a != b) {
    Region*& deeper = a->depth > b->depth ? a : b;
    deeper = deeper->parent;
  }
  return a;
}

absl::StatusOr<Region*> Regions::Intersect(Region* a, Region* b) {
  if (a == b || a == nullptr) return a;
  if (b == nullptr) return b;
  if (std::pair(a->base->depth, a->depth) <
      std::pair(b->base->depth, b->depth)) {
    std::swap(a, b);
  }
  if (b == a->base || b == a->parent) return a;
  if (const auto found = intersections_.find({a, b});
      found != intersections_.end()) {
    return found->second;
  }
  const Region* common = CommonAncestor(a, b);
  std::vector<const Region*> missing;
  for (const Region* outer = b; outer != common; outer = outer->parent) {
    if (outer->base != outer) missing.push_back(outer);
  }
  Region* both = a;
  for (const Region* outer : std::views::reverse(missing)) {
    UNIFIED_ASSIGN_OR_RETURN(both, Narrow(both, outer->way, outer->name));
  }
  return intersections_[{a, b}] = both;
}

absl::StatusOr<Scope*> Regions::Open(Region& region) {
  const auto is_open = [](const Region& r) {
    return r.base == &r ||
           (r.scope != nullptr && r.scope->owner->node == nullptr);
  };
  std::vector<Region*> closed;
  for (Region* outer = &region; !is_open(*outer); outer = outer->host) {
    closed.push_back(outer);
  }
  for (Region* inner : std::views::reverse(closed)) {
    const Way& way = inner->host_way;
    UNIFIED_ASSIGN_OR_RETURN(
        const Construct* branches,
        scopes_.OpenBranches(*inner->host->scope, way.selector, way.count,
                             inner->name));
    inner->scope = branches->arms[way.index];
  }
  return region.scope;
}

absl::StatusOr<ScopedPort> Regions::Witness(Region& region) {
  UNIFIED_ASSIGN_OR_RETURN(Scope * scope, Open(region));
  UNIFIED_ASSIGN_OR_RETURN(Array truth, Array::CopyOf<bool>({true}, {}));
  Graph& graph = scope->body.graph;
  Node* constant = graph.AddConst(graph.UniqueName("true"), std::move(truth));
  // A Const would be repeated elsewhere, and a known value believed.
  UNIFIED_ASSIGN_OR_RETURN(
      Node * witness,
      AppendOp(graph, "Identity", {.name = "taken", .inputs = {{constant}}}));
  witness->mutable_outputs()[0].value = nullptr;
  return ScopedPort{scope, {witness}};
}

}  // namespace unified
