#include "custom/kernel_table.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "core/device_name.h"
#include "core/status.h"
#include "custom/registrations.h"

namespace unified {
namespace {

constexpr std::string_view kLabelAttr = "_kernel";

struct Table {
  std::mutex mutex;
  std::deque<KernelOffer> offers;
};

Table& TheTable() {
  static auto* const table = new Table;
  return *table;
}

bool RunsOnHost(const KernelOffer& offer) {
  return offer.device_type == kCpuType || offer.device_type == "DEFAULT";
}

std::string Describe(const KernelOffer& offer) {
  std::string text = offer.device_type;
  for (const auto& [attr, dtypes] : offer.constraints) {
    text += Cat(" ", attr, "={", Join(dtypes), "}");
  }
  if (!offer.label.empty()) text += " label=" + Quoted(offer.label);
  return text;
}

absl::StatusOr<bool> Fits(const KernelOffer& offer, const AttrMap& attrs) {
  const auto* label = attrs.FindAs<std::string>(kLabelAttr);
  if (!RunsOnHost(offer) || offer.label != (label != nullptr ? *label : "")) {
    return false;
  }
  for (const auto& [attr, allowed] : offer.constraints) {
    std::vector<DType> given;
    if (const auto* one = attrs.FindAs<DType>(attr)) {
      given = {*one};
    } else if (const auto* list = attrs.FindAs<std::vector<DType>>(attr)) {
      given = *list;
    } else if (const AttrValue* other = attrs.Find(attr);
               other == nullptr || other->list_size() != 0) {
      return InvalidArgument("a kernel constrains ", Quoted(attr),
                             ", which is no type attribute of the op");
    }
    for (const DType dtype : given) {
      if (std::ranges::find(allowed, dtype) == allowed.end()) return false;
    }
  }
  return true;
}

absl::Status NoKernel(const KernelNode& node,
                      const std::vector<const KernelOffer*>& offers) {
  if (offers.empty()) return NotFound("it was registered without a kernel");
  std::vector<std::string> wanted = {kCpuType};
  for (const auto& [name, value] : node.attrs) {
    if (name == kLabelAttr || value.kind() == AttrValue::Kind::kType ||
        value.kind() == AttrValue::Kind::kTypeList) {
      wanted.push_back(Cat(name, "=", value));
    }
  }
  std::vector<std::string> known;
  for (const KernelOffer* offer : offers) known.push_back(Describe(*offer));
  return NotFound("it has no kernel for ", Join(wanted, " "), ", only for ",
                  Join(known, "; "));
}

absl::StatusOr<NodeKernel> MakeBestKernel(KernelNode node) {
  std::vector<const KernelOffer*> offers = RegisteredKernels();
  std::erase_if(offers,
                [&](const KernelOffer* offer) { return offer->op != node.op; });
  std::vector<const KernelOffer*> fitting;
  for (const KernelOffer* offer : offers) {
    UNIFIED_ASSIGN_OR_RETURN(const bool fits, Fits(*offer, node.attrs));
    if (fits) fitting.push_back(offer);
  }
  if (fitting.empty()) return NoKernel(node, offers);
  const auto rank = [](const KernelOffer* offer) {
    return std::pair(offer->device_type == kCpuType, offer->priority);
  };
  const KernelOffer* best = std::ranges::max(fitting, {}, rank);
  for (const KernelOffer* other : fitting) {
    if (other == best || rank(other) != rank(best)) continue;
    return InvalidArgument("two kernels of priority ", best->priority,
                           " fit it: ", Describe(*best), "; ",
                           Describe(*other));
  }
  return best->make(*best, std::move(node));
}

}  // namespace

absl::Status RegisterKernel(KernelOffer offer) {
  const OpRecord* record = OpRegistry::Global().Find(offer.op);
  if (record != nullptr && HasOwnKernel(*record) && RunsOnHost(offer)) {
    return absl::AlreadyExistsError(
        Cat("the op ", Quoted(offer.op),
            " has its own kernel, which cannot be replaced"));
  }
  Registrations::NoteKernel();
  const std::lock_guard lock(TheTable().mutex);
  TheTable().offers.push_back(std::move(offer));
  return absl::OkStatus();
}

std::vector<const KernelOffer*> RegisteredKernels() {
  std::vector<const KernelOffer*> all;
  const std::lock_guard lock(TheTable().mutex);
  for (const KernelOffer& offer : TheTable().offers) all.push_back(&offer);
  return all;
}

absl::Status RegisteredKernelRunner::operator()(KernelContext& context) const {
  return KernelRun::Perform(
      *OpRegistry::Global().Find(op), context,
      [](KernelRun& run) { return RunNodeKernel(run, MakeBestKernel); });
}

bool HasOwnKernel(const OpRecord& record) {
  return record.kernel.target<RegisteredKernelRunner>() == nullptr;
}

}  // namespace unified
