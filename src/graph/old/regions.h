// The conditions under which the nodes of an old graph run, and the scopes that
// run under them.

#ifndef UNIFIED_API_SRC_GRAPH_OLD_REGIONS_H_
#define UNIFIED_API_SRC_GRAPH_OLD_REGIONS_H_

#include <deque>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graph/old/scopes.h"

namespace unified {

// One of the `count` ways of a Switch.
struct Way {
  ScopedPort selector = {};
  int index = 0;
  int count = 0;
};

// What runs if its parent does and a Switch goes a certain way. A base, which
// is the whole graph or a part of a loop, has no way. The null region never
// runs.
struct Region {
  Region* parent = nullptr;
  int depth = 0;
  // The nearest base: itself or an ancestor.
  Region* base = nullptr;
  Way way = {};
  std::string name = {};
  // Its scope is an arm, `host_way`, in the scope of `host`. These are `way`
  // and `parent`, unless that would nest scopes too deeply.
  Region* host = nullptr;
  Way host_way = {};
  // The newest of its scopes. It needs another whenever its nodes depend on
  // each other through nodes outside it.
  Scope* scope = nullptr;
};

class Regions {
 public:
  explicit Regions(Scopes& scopes);

  Region* whole() { return &regions_.front(); }
  Region* NewBase(Region* parent, Scope& scope);
  // `name` is for a new If or Case.
  absl::StatusOr<Region*> Narrow(Region* region, const Way& way,
                                 const std::string& name);
  // Where both run.
  absl::StatusOr<Region*> Intersect(Region* a, Region* b);
  static Region* CommonAncestor(Region* a, Region* b);

  // A scope that runs when `region` does, to which nodes can be appended.
  absl::StatusOr<Scope*> Open(Region& region);
  // A bool that is true in `region`, and false wherever else it is brought.
  absl::StatusOr<ScopedPort> Witness(Region& region);

 private:
  // Gives `region` a place directly in its base.
  absl::Status Unnest(Region& region);

  Scopes& scopes_;
  std::deque<Region> regions_;
  absl::flat_hash_map<std::tuple<Region*, Port, int, int>, Region*> narrowed_;
  absl::flat_hash_map<std::pair<Region*, Region*>, Region*> intersections_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_OLD_REGIONS_H_
