#include "autodiff/tape.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <ranges>
#include <utility>

#include "core/describe.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "unified_api/casting.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/identity.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

// The flattened positions of one argument of a signature.
auto PositionsOf(absl::Span<const ArgSpec> args, int arg,
                 const AttrMap& attrs) {
  int first = 0;
  for (const ArgSpec& before : args.first(arg))
    first += OrThrow(ArgLength(before, attrs));
  return std::views::iota(first, first + OrThrow(ArgLength(args[arg], attrs)));
}

void KeepNeeded(absl::Span<const Tensor> inputs,
                absl::Span<const Tensor> outputs, Tape::Entry& entry) {
  const OpSignature& signature = entry.record->signature;
  const GradientNeeds& needs = entry.record->gradient_needs;
  for (const auto& [is_output, arg, for_arg] : needs.tensors) {
    if (for_arg >= 0 && std::ranges::none_of(
                            PositionsOf(signature.inputs, for_arg, entry.attrs),
                            [&](int i) { return entry.inputs[i].id != 0; })) {
      continue;
    }
    for (const int i :
         PositionsOf(is_output ? signature.outputs : signature.inputs, arg,
                     entry.attrs)) {
      (is_output ? entry.outputs[i] : entry.inputs[i]).value =
          (is_output ? outputs : inputs)[i];
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!IsDifferentiable(inputs[i].dtype())) entry.inputs[i].value = inputs[i];
    // A variant is a scalar. A rule that needs more of it has to name it.
    if (needs.input_shapes && inputs[i].dtype() != kVariant) {
      entry.inputs[i].KeepShapeOf(inputs[i]);
    }
  }
  // An output that is not used needs zeros.
  if (std::ranges::count(entry.outputs, 0, &SavedTensor::id) + 1 >=
      std::ssize(outputs))
    return;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (entry.outputs[i].id != 0) entry.outputs[i].KeepShapeOf(outputs[i]);
  }
}

// The tensors of some dense gradients, which must outlive it.
class DenseGradients {
 public:
  explicit DenseGradients(absl::Span<const Gradient> gradients) {
    for (const Gradient& gradient : gradients) {
      if (const void* handle = HandleOf(gradient)) handles_.push_back(handle);
    }
    std::ranges::sort(handles_);
  }

  bool Has(const Gradient& gradient) const {
    return std::ranges::binary_search(handles_, HandleOf(gradient));
  }

 private:
  static const void* HandleOf(const Gradient& g) {
    return g.has_value() && !g.is_sparse() ? g.Dense().handle().get() : nullptr;
  }

  absl::InlinedVector<const void*, 4> handles_;
};

const void* EagerVariableOf(const AbstractTensorHandle& tensor) {
  const auto* eager = dyn_cast<EagerTensor>(&tensor);
  return eager != nullptr && eager->dtype() == kResource ? eager->array().data()
                                                         : nullptr;
}

}  // namespace

// One backward pass.
class Tape::Pass {
 public:
  Pass(const std::vector<Entry>& entries, absl::Span<const Seed> seeds,
       absl::Span<const Id> sources)
      : sources_(sources),
        kept_(sources.begin(), sources.end()),
        wanted_(kept_) {
    wanted_.erase(0);
    for (const Entry& entry : entries) {
      if (std::ranges::none_of(entry.inputs, [&](const SavedTensor& input) {
            return wanted_.contains(input.id);
          })) {
        continue;
      }
      for (const SavedTensor& output : entry.outputs) {
        if (output.id != 0) wanted_.insert(output.id);
      }
    }
    for (const auto& [target, gradient] : seeds) {
      if (wanted_.contains(target)) sums_[target].Accumulate(gradient);
    }
  }

  void Visit(const Entry& entry) {
    absl::InlinedVector<Gradient, 1> given;
    for (const SavedTensor& output : entry.outputs)
      given.push_back(Take(output.id));
    absl::InlinedVector<bool, 8> wanted;
    for (const SavedTensor& input : entry.inputs)
      wanted.push_back(wanted_.contains(input.id));
    if (std::ranges::none_of(given, &Gradient::has_value) ||
        std::ranges::count(wanted, true) == 0) {
      return;
    }
    // Some rules compute with their attributes.
    const DefaultFloatMode float_mode;
    const GradientRule& rule = entry.rule ? entry.rule : entry.record->gradient;
    const auto place = [&] {
      return entry.record->name() + DescribeLocation(entry.location);
    };
    if (!rule)
      internal::Throw(NotFound("the op ", place(), " has no gradient"));
    absl::InlinedVector<Gradient, 2> found(entry.inputs.size());
    Backward backward(entry.attrs, entry.inputs, entry.outputs, wanted, given,
                      absl::MakeSpan(found));
    const absl::Status status = Try([&] {
      std::optional<DeviceScope> placed;
      if (entry.device != nullptr && !entry.device->is_wish) {
        placed.emplace(entry.device->text);
      } else if (entry.device == nullptr && !DeviceScope::Current().empty()) {
        placed.emplace("");
      }
      rule(backward);
      const DenseGradients passed_on(given);
      for (size_t i = 0; i < found.size(); ++i) {
        if (!wanted[i]) continue;
        sums_[entry.inputs[i].id].Accumulate(
            passed_on.Has(found[i]) ? Gradient(InPlaceOfAnOp(found[i]))
                                    : found[i]);
      }
    });
    if (!status.ok())
      internal::Throw(Annotate(status, "in the gradient of " + place()));
  }

  std::vector<Gradient> Results() && {
    std::vector<Gradient> results;
    results.reserve(sources_.size());
    for (const Id source : sources_) results.push_back(Take(source));
    return results;
  }

 private:
  Gradient Take(Id id) {
    const auto found = sums_.find(id);
    if (found == sums_.end()) return {};
    return kept_.contains(id) ? found->second
                              : std::move(sums_.extract(found).mapped());
  }

  absl::Span<const Id> sources_;
  Ids kept_;
  // The sources, and all that depends on one.
  Ids wanted_;
  absl::flat_hash_map<Id, Gradient> sums_;
};

Tape::Id Tape::IdOf(const AbstractTensorHandle& tensor) const {
  const void* variable = EagerVariableOf(tensor);
  const Id id = variable != nullptr
                    ? reinterpret_cast<uintptr_t>(variable)
                    : tensor.serial_.load(std::memory_order_relaxed);
  const auto found = followed_.find(id);
  return found == followed_.end() ? 0 : found->second;
}

Tape::Id Tape::Watch(const Tensor& tensor, Id alias) {
  // Odd, so that none is the address of a variable.
  static std::atomic<Id> next_serial = 1;
  const AbstractTensorHandle& handle = *tensor.handle();
  if (const Id known = IdOf(handle)) return known;
  Id id = reinterpret_cast<uintptr_t>(EagerVariableOf(handle));
  if (id != 0) {
    eager_variables_.push_back(tensor);
  } else if (const Id fresh = next_serial.fetch_add(2);
             handle.serial_.compare_exchange_strong(id, fresh)) {
    id = fresh;
  }
  return followed_[id] = alias != 0 ? alias : id;
}

void Tape::Record(const OpRecord& record, AttrMap attrs,
                  SourceLocation location, absl::Span<const Tensor> inputs,
                  absl::Span<const Tensor> outputs,
                  std::shared_ptr<const DeviceName> device) {
  if (record.stops_gradient) return;
  Entry entry{.record = &record,
              .attrs = std::move(attrs),
              .location = location,
              .device = std::move(device)};
  for (const Tensor& input : inputs) {
    entry.inputs.push_back(SavedTensor::Of(input));
    entry.inputs.back().id = IdOf(input);
  }
  const auto any_followed = [](const auto& all) {
    return std::ranges::any_of(
        all, [](const SavedTensor& saved) { return saved.id != 0; });
  };
  if (!any_followed(entry.inputs)) return;
  if (record.is_alias_on_tapes) {
    Watch(outputs[0], entry.inputs[0].id);
    return;
  }
  for (const Tensor& output : outputs) {
    SavedTensor& saved = entry.outputs.emplace_back(SavedTensor::Of(output));
    // An eager handle that an op passes on is followed already.
    if (IsDifferentiable(saved.dtype) && IdOf(output) == 0)
      saved.id = Watch(output);
  }
  if (!any_followed(entry.outputs)) return;
  if (entry.inputs[0].dtype == kResource &&
      entry.outputs[0].dtype != kResource) {
    variable_dtypes_.emplace(entry.inputs[0].id, entry.outputs[0].dtype);
  }
  if (record.gradient) KeepNeeded(inputs, outputs, entry);
  Add(std::move(entry));
}

DType Tape::VariableDType(Id id) const {
  const auto found = variable_dtypes_.find(id);
  return found == variable_dtypes_.end() ? DType::kInvalid : found->second;
}

void Tape::NoteVariablesOf(const Tape& other) {
  variable_dtypes_.insert(other.variable_dtypes_.begin(),
                          other.variable_dtypes_.end());
}

Tape::Ids Tape::Ancestors(absl::Span<const Id> targets) const {
  Ids found(targets.begin(), targets.end());
  found.erase(0);
  for (const Entry& entry : std::views::reverse(entries_)) {
    if (std::ranges::none_of(entry.outputs, [&](const SavedTensor& output) {
          return found.contains(output.id);
        })) {
      continue;
    }
    for (const SavedTensor& input : entry.inputs) {
      if (input.id != 0) found.insert(input.id);
    }
  }
  return found;
}

void Tape::KeepOnlyFor(absl::Span<const Id> targets) {
  const Ids needed = Ancestors(targets);
  std::erase_if(entries_, [&](const Entry& entry) {
    return std::ranges::none_of(entry.outputs, [&](const SavedTensor& output) {
      return needed.contains(output.id);
    });
  });
}

std::vector<Tensor> Tape::SavedTensors() const {
  std::vector<Tensor> tensors;
  absl::flat_hash_set<const AbstractTensorHandle*> seen = {nullptr};
  const auto add = [&](absl::Span<const SavedTensor> all) {
    for (const SavedTensor& saved : all) {
      for (const Tensor* tensor : {&saved.value, &saved.dynamic_shape}) {
        if (seen.insert(tensor->handle().get()).second)
          tensors.push_back(*tensor);
      }
    }
  };
  for (const Entry& entry : entries_) {
    add(entry.inputs);
    add(entry.outputs);
  }
  return tensors;
}

std::vector<Gradient> Tape::Gradients(absl::Span<const Seed> seeds,
                                      absl::Span<const Id> sources,
                                      const Substitutes& substitutes) const {
  Pass pass(entries_, seeds, sources);
  // By position and by copy, since a rule's ops may be recorded on this very
  // tape.
  for (size_t i = entries_.size(); i-- > 0;) {
    Entry entry = entries_[i];
    for (SavedTensor& saved : entry.inputs)
      saved = Substituted(std::move(saved), substitutes);
    for (SavedTensor& saved : entry.outputs)
      saved = Substituted(std::move(saved), substitutes);
    pass.Visit(entry);
  }
  return std::move(pass).Results();
}

std::vector<Gradient> Tape::Spend(absl::Span<const Seed> seeds,
                                  absl::Span<const Id> sources) {
  std::vector<Entry> entries = std::exchange(entries_, {});
  Pass pass(entries, seeds, sources);
  for (; !entries.empty(); entries.pop_back()) pass.Visit(entries.back());
  return std::move(pass).Results();
}

std::vector<Tape::Seed> Tape::SeedsFor(absl::Span<const Tensor> targets,
                                       absl::Span<const Tensor> seeds) const {
  if (!seeds.empty() && seeds.size() != targets.size()) {
    internal::Throw(InvalidArgument("there are ", Count(seeds.size(), "seed"),
                                    " for ", Count(targets.size(), "result")));
  }
  std::vector<Seed> checked;
  for (size_t i = 0; i < targets.size(); ++i) {
    const Tensor& target = targets[i];
    const Shape& shape = target.shape();
    Tensor seed = seeds.empty() ? Tensor() : seeds[i];
    if (seed.handle() && (seed.dtype() != target.dtype() ||
                          !seed.shape().IsCompatibleWith(shape))) {
      internal::Throw(InvalidArgument("seed ", i, " is ", seed.dtype(),
                                      seed.shape(), ", but its result is ",
                                      target.dtype(), shape));
    }
    const Id id = IdOf(target);
    if (id == 0) continue;
    if (!seed.handle()) seed = OnesLike(target);
    if (!seed.shape().Refines(shape)) seed = EnsureShape(seed, shape);
    checked.push_back({id, std::move(seed)});
  }
  return checked;
}

std::vector<Tape::Id> Tape::IdsOf(absl::Span<const Tensor> tensors) const {
  std::vector<Id> ids;
  ids.reserve(tensors.size());
  for (const Tensor& tensor : tensors) ids.push_back(IdOf(tensor));
  return ids;
}

SavedTensor Substituted(SavedTensor saved,
                        const Tape::Substitutes& substitutes) {
  for (Tensor* tensor : {&saved.value, &saved.dynamic_shape}) {
    const auto found = substitutes.find(tensor->handle().get());
    if (found != substitutes.end()) *tensor = found->second;
  }
  return saved;
}

}  // namespace unified
