#include "custom/node_kernels.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "core/object.h"
#include "core/resource_table.h"
#include "core/run_identity.h"
#include "core/status.h"

namespace unified {
namespace {

struct Slot {
  AttrMap attrs;
  // Held while the kernel is made; that is never replaced.
  std::mutex mutex;
  NodeKernel kernel;
};

// The kernels of one op on one device.
class Slots final : public Object {
 public:
  explicit Slots(bool keeps_all) : Object(kResource), keeps_all_(keeps_all) {}

  std::string Describe() const override { return "the kernels of an op"; }

  std::shared_ptr<Slot> For(std::string_view site, const AttrMap& attrs) {
    // Deleting a kernel runs the user's code, so it waits for the lock's end.
    Sites dropped_sites;
    std::shared_ptr<Slot> dropped_slot;
    const std::lock_guard lock(mutex_);
    auto found = sites_.find(site);
    if (found == sites_.end()) {
      if (!keeps_all_ && sites_.size() == kMostSites)
        dropped_sites.swap(sites_);
      found = sites_.try_emplace(std::string(site)).first;
    }
    std::vector<std::shared_ptr<Slot>>& slots = found->second;
    auto slot = std::ranges::find(slots, attrs, &Slot::attrs);
    if (slot == slots.end()) {
      if (!keeps_all_ && slots.size() == kMostPerSite) {
        dropped_slot = std::move(slots.back());
        slots.pop_back();
      }
      slot = slots.insert(slots.end(), std::make_shared<Slot>());
      (*slot)->attrs = attrs;
    }
    std::rotate(slots.begin(), slot, slot + 1);
    return slots.front();
  }

 private:
  // For each site, the one that was used last comes first.
  using Sites =
      std::map<std::string, std::vector<std::shared_ptr<Slot>>, std::less<>>;

  static constexpr size_t kMostSites = 4096;
  static constexpr size_t kMostPerSite = 64;

  const bool keeps_all_;
  std::mutex mutex_;
  Sites sites_;
};

KernelNode NodeOf(const KernelRun& run) {
  const KernelContext& context = run.context();
  const OpSignature& signature = run.record().signature;
  KernelNode node{.op = signature.name,
                  .name = signature.name,
                  .attrs = context.attrs(),
                  .device = context.host().device_name()};
  if (const std::string_view site = context.site(); !site.empty()) {
    node.name = site.substr(site.find('/') + 1);
    node.inputs = context.attr<std::vector<std::string>>(kInputNamesNote);
    node.attrs.Erase(kInputNamesNote);
    return node;
  }
  for (const ArgSpec& arg : signature.inputs) {
    node.inputs.insert(node.inputs.end(),
                       ArgLength(arg, node.attrs).value_or(0), arg.name);
  }
  return node;
}

}  // namespace

absl::Status RunNodeKernel(KernelRun& run, MakeNodeKernel make) {
  const KernelContext& context = run.context();
  const OpSignature& signature = run.record().signature;
  const Array slots = context.host().resources().FindOrAdd(
      "kernels/" + signature.name,
      [&] { return MakeRef<Slots>(signature.is_stateful)->AsArray(); });
  // A node keeps its state when a run feeds other tensors, and so renames them.
  AttrMap attrs = context.attrs();
  attrs.Erase(kInputNamesNote);
  const std::shared_ptr<Slot> slot =
      Object::In<Slots>(slots)->For(context.site(), attrs);
  {
    const std::lock_guard lock(slot->mutex);
    if (!slot->kernel) {
      UNIFIED_ASSIGN_OR_RETURN(slot->kernel, make(NodeOf(run)));
    }
  }
  return slot->kernel(run);
}

}  // namespace unified
