#include "core/op_record.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "core/status.h"
#include "core/suggest.h"

namespace unified {
namespace {

constinit const OpFamily* newest_family = nullptr;

// The ops that users have added. Finding one takes no lock: each is complete
// before it heads its chain, and none is ever changed or freed.
class AddedOps {
 public:
  const OpRecord* Find(std::string_view name) const {
    for (const Entry* entry = chains_[ChainOf(name)].load(); entry != nullptr;
         entry = entry->next) {
      if (entry->record.name() == name) return &entry->record;
    }
    return nullptr;
  }

  // Returns false if its name is taken.
  bool Add(OpRecord record) {
    const std::lock_guard lock(mutex_);
    if (Find(record.name()) != nullptr) return false;
    std::atomic<const Entry*>& head = chains_[ChainOf(record.name())];
    Entry& entry = entries_.emplace_back(
        Entry{std::string(record.summary), std::move(record), head.load()});
    entry.record.summary = entry.summary;
    head.store(&entry);
    return true;
  }

  // These and the sorted `own`, in the order of their names.
  absl::Span<const OpRecord* const> MergedWith(
      const std::vector<const OpRecord*>& own) {
    const std::lock_guard lock(mutex_);
    if (entries_.empty()) return own;
    if (lists_.empty() || lists_.back().size() < own.size() + entries_.size()) {
      std::vector<const OpRecord*> all = own;
      for (const Entry& entry : entries_) all.push_back(&entry.record);
      std::ranges::sort(all, {}, &OpRecord::name);
      lists_.push_back(std::move(all));
    }
    return lists_.back();
  }

 private:
  struct Entry {
    std::string summary;
    OpRecord record;
    const Entry* next;
  };

  static constexpr size_t kNumChains = 256;

  static size_t ChainOf(std::string_view name) {
    return absl::HashOf(absl::string_view(name.data(), name.size())) %
           kNumChains;
  }

  std::array<std::atomic<const Entry*>, kNumChains> chains_ = {};
  std::mutex mutex_;
  std::deque<Entry> entries_;
  // Every list that was handed out, since its reader may still hold it.
  std::deque<std::vector<const OpRecord*>> lists_;
};

}  // namespace

absl::InlinedVector<int, 4> FlatValueInputs(const OpRecord& record,
                                            const AttrMap& attrs) {
  absl::InlinedVector<int, 4> flat;
  if (record.value_inputs.empty()) return flat;
  int next = 0;
  for (int arg = 0; arg < std::ssize(record.signature.inputs); ++arg) {
    const int end =
        next + ArgLength(record.signature.inputs[arg], attrs).value_or(0);
    if (std::ranges::find(record.value_inputs, arg) !=
        record.value_inputs.end()) {
      for (int i = next; i < end; ++i) flat.push_back(i);
    }
    next = end;
  }
  return flat;
}

OpBuilder& OpBuilder::Attrs(Specs specs) {
  for (const std::string_view text : specs) {
    absl::StatusOr<AttrSpec> spec = ParseAttrSpec(text);
    Fail(spec.status());
    if (!spec.ok()) continue;
    record_.takes_functions |= spec->kind == AttrValue::Kind::kFunction ||
                               spec->kind == AttrValue::Kind::kFunctionList;
    record_.signature.attrs.push_back(*std::move(spec));
  }
  return *this;
}

OpBuilder& OpBuilder::Inputs(Specs specs) {
  AddArgs(specs, record_.signature.inputs);
  return *this;
}

OpBuilder& OpBuilder::Outputs(Specs specs) {
  AddArgs(specs, record_.signature.outputs);
  return *this;
}

OpBuilder& OpBuilder::ReadsValuesOf(Specs input_names) {
  const std::vector<ArgSpec>& inputs = record_.signature.inputs;
  for (const std::string_view name : input_names) {
    const auto found = std::ranges::find(inputs, name, &ArgSpec::name);
    if (found == inputs.end()) {
      Fail(InvalidArgument("there is no input ", Quoted(name)));
    } else {
      record_.value_inputs.push_back(static_cast<int>(found - inputs.begin()));
    }
  }
  return *this;
}

OpBuilder& OpBuilder::RunsWithoutValues(OpPredicate predicate) {
  record_.runs_without_values = std::move(predicate);
  return *this;
}

OpBuilder& OpBuilder::ReshapesVariables(OpPredicate predicate) {
  record_.reshapes_variables = std::move(predicate);
  return *this;
}

OpBuilder& OpBuilder::Gradient(Specs needs, GradientRule rule) {
  const auto position = [](const std::vector<ArgSpec>& args,
                           std::string_view name) {
    const auto found = std::ranges::find(args, name, &ArgSpec::name);
    return found == args.end() ? -1 : static_cast<int>(found - args.begin());
  };
  const OpSignature& signature = record_.signature;
  record_.gradient = std::move(rule);
  record_.gradient_needs = {};
  for (const std::string_view need : needs) {
    if (need == "shapes") {
      record_.gradient_needs.input_shapes = true;
      continue;
    }
    constexpr std::string_view kFor = " for ";
    const size_t end = need.find(kFor);
    const bool is_conditional = end != std::string_view::npos;
    const int input = position(signature.inputs, need.substr(0, end));
    const GradientNeeds::Tensor tensor{
        input < 0,
        input < 0 ? position(signature.outputs, need.substr(0, end)) : input,
        is_conditional
            ? position(signature.inputs, need.substr(end + kFor.size()))
            : -1};
    if (tensor.arg < 0 || (is_conditional && tensor.for_arg < 0)) {
      Fail(InvalidArgument("the gradient cannot need ", Quoted(need)));
    } else {
      record_.gradient_needs.tensors.push_back(tensor);
    }
  }
  return *this;
}

OpBuilder& OpBuilder::AliasOnTapes() {
  record_.is_alias_on_tapes = true;
  return *this;
}

OpBuilder& OpBuilder::StopsGradient() {
  record_.stops_gradient = true;
  return *this;
}

OpBuilder& OpBuilder::Stateful() {
  record_.signature.is_stateful = true;
  return *this;
}

OpBuilder& OpBuilder::Shapes(ShapeRule rule) {
  record_.shape_rule = std::move(rule);
  return *this;
}

OpBuilder& OpBuilder::Lower(LoweringRule rule) {
  record_.lowering = std::move(rule);
  return *this;
}

OpBuilder& OpBuilder::Kernel(HostKernel kernel) {
  record_.kernel = std::move(kernel);
  return *this;
}

void OpBuilder::AddArgs(Specs specs, std::vector<ArgSpec>& args) {
  for (const std::string_view text : specs) {
    absl::StatusOr<ArgSpec> arg = ParseArgSpec(text, record_.signature.attrs);
    Fail(arg.status());
    if (arg.ok()) args.push_back(*std::move(arg));
  }
}

void OpBuilder::Fail(const absl::Status& status) {
  status_.Update(Annotate(status, record_.name()));
}

struct OpRegistry::Table {
  std::deque<OpRecord> records;
  // Abseil hashes its own string_view faster than the standard one.
  absl::flat_hash_map<absl::string_view, const OpRecord*> by_name;
  std::vector<const OpRecord*> sorted;
  absl::Status status;
  AddedOps added;
};

OpRegistry::OpRegistry() : table_(new Table) {
  for (const OpFamily* family = newest_family; family != nullptr;
       family = family->next_) {
    family->registration_(*this);
  }
  for (const OpRecord& record : table_->records)
    table_->sorted.push_back(&record);
  std::ranges::sort(table_->sorted, {}, &OpRecord::name);
}

const OpRegistry& OpRegistry::Global() {
  static const OpRegistry* const kRegistry = new OpRegistry;
  return *kRegistry;
}

OpBuilder OpRegistry::Add(std::string_view name, std::string_view summary) {
  OpRecord& record = table_->records.emplace_back();
  record.signature.name = name;
  record.summary = summary;
  if (!table_->by_name.emplace(record.name(), &record).second) {
    table_->status.Update(
        InvalidArgument("the op ", name, " is registered twice"));
  }
  return {record, table_->status};
}

absl::Status OpRegistry::Extend(OpRecord record) {
  Table& table = *Global().table_;
  const std::string name = record.name();
  record.is_custom = true;
  if (!table.by_name.contains(name) && table.added.Add(std::move(record))) {
    return absl::OkStatus();
  }
  return absl::AlreadyExistsError(
      Cat("there is already an op named ", Quoted(name)));
}

const OpRecord* OpRegistry::Find(std::string_view name) const {
  const auto found =
      table_->by_name.find(absl::string_view(name.data(), name.size()));
  return found == table_->by_name.end() ? table_->added.Find(name)
                                        : found->second;
}

absl::Status OpRegistry::UnknownOp(std::string_view name) const {
  if (Find(name) != nullptr) {
    return NotFound("the op ", Quoted(name),
                    " was registered after this graph had been loaded; load "
                    "the graph again");
  }
  std::vector<std::string_view> names;
  for (const OpRecord* record : records()) names.emplace_back(record->name());
  return NotFound("there is no op or function named ", Quoted(name),
                  DidYouMean(name, names));
}

absl::Span<const OpRecord* const> OpRegistry::records() const {
  return table_->added.MergedWith(table_->sorted);
}

const absl::Status& OpRegistry::status() const { return table_->status; }

OpFamily::OpFamily(Registration registration) noexcept
    : registration_(registration), next_(std::exchange(newest_family, this)) {}

}  // namespace unified
