#include "unified_api/abstract_operation.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/attr_nesting.h"
#include "core/calls.h"
#include "core/describe.h"
#include "core/device_name.h"
#include "core/exceptions.h"
#include "core/file_access.h"
#include "core/op_record.h"
#include "core/status.h"
#include "core/suggest.h"
#include "unified_api/abstract_context.h"

namespace unified {
namespace {

absl::Status UnknownAttr(const OpSignature& signature, std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(signature.attrs.size());
  for (const AttrSpec& spec : signature.attrs) names.emplace_back(spec.name);
  std::string hint = DidYouMean(name, names);
  if (hint.empty() && !names.empty()) hint = "; it has " + Join(names);
  return InvalidArgument(signature.name, " has no attribute ", Quoted(name),
                         hint);
}

// These are kept out of line, so that adding an input stays cheap.
[[gnu::noinline]] absl::Status NoType() {
  return FailedPrecondition("the operation has no op type; give it one first");
}

[[gnu::noinline]] absl::Status NoContext() {
  return FailedPrecondition("the operation's context has been destroyed");
}

[[gnu::noinline]] absl::Status NullInput() {
  return InvalidArgument("the tensor is null");
}

[[gnu::noinline]] absl::Status AtInput(const absl::Status& status,
                                       const AbstractOperation& op) {
  return Annotate(status, Cat("input ", op.inputs().size(), " of ", op.type(),
                              DescribeLocation(op.location())));
}

// The arguments of a call are what its caller feeds. Those of a branch or a
// loop may be a graph's own, but its body may feed more.
std::optional<FedPaths> FedBy(const AbstractOperation& op) {
  if (op.callee() == nullptr && !op.record()->takes_functions) {
    return std::nullopt;
  }
  const bool is_call = op.callee() != nullptr || IsCallOp(*op.record());
  return std::optional<FedPaths>(
      std::in_place, is_call ? op.inputs() : absl::Span<const Handle>());
}

}  // namespace

AbstractOperation::AbstractOperation(Kind kind, AbstractContext& context)
    : kind_(kind), context_(context.self_) {}

absl::Status AbstractOperation::Reset(std::string_view type) try {
  if (!has_context()) return NoContext();
  const OpRegistry& ops = OpRegistry::Global();
  if (const OpRecord* record = ops.Find(type)) {
    StartAs(record, nullptr);
    return absl::OkStatus();
  }
  FunctionPtr function = context().FindFunction(type);
  return function != nullptr ? ResetToCall(std::move(function))
                             : ops.UnknownOp(type);
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status AbstractOperation::ResetToCall(FunctionPtr function) try {
  if (!has_context()) return NoContext();
  if (function == nullptr)
    return InvalidArgument("the function to call is null");
  const OpRecord* record = function->call_record();
  if (record == nullptr) {
    return Unimplemented(
        "the function ", Quoted(function->name()),
        " comes from another tracing engine, and cannot be called here");
  }
  StartAs(record, std::move(function));
  return absl::OkStatus();
} catch (...) {
  return StatusOfCurrentException();
}

[[gnu::flatten]] absl::Status AbstractOperation::AddInput(Handle input) try {
  UNIFIED_RETURN_IF_ERROR(CheckUsable(input));
  inputs_.push_back(std::move(input));
  input_groups_.push_back(-1);
  return absl::OkStatus();
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status AbstractOperation::AddInputList(
    absl::Span<const Handle> inputs) try {
  UNIFIED_RETURN_IF_ERROR(CheckReady());
  for (const Handle& input : inputs)
    UNIFIED_RETURN_IF_ERROR(CheckUsable(input));
  inputs_.insert(inputs_.end(), inputs.begin(), inputs.end());
  input_groups_.push_back(static_cast<int>(inputs.size()));
  return absl::OkStatus();
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status AbstractOperation::SetAttr(std::string_view name,
                                        AttrValue value) try {
  UNIFIED_RETURN_IF_ERROR(CheckReady());
  if (const AttrSpec* spec = record_->signature.FindAttr(name)) {
    UNIFIED_RETURN_IF_ERROR(Annotate(CheckAttr(*spec, value), type()));
  } else if (!name.starts_with('_')) {
    return UnknownAttr(record_->signature, name);
  }
  if (!value.functions().empty()) {
    UNIFIED_RETURN_IF_ERROR(Annotate(CheckAttrNesting(value), type()));
  }
  attrs_.Set(name, std::move(value));
  return absl::OkStatus();
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status AbstractOperation::SetDeviceName(std::string_view name) try {
  UNIFIED_ASSIGN_OR_RETURN(device_, DeviceName::ParseShared(name));
  return absl::OkStatus();
} catch (...) {
  return StatusOfCurrentException();
}

std::string_view AbstractOperation::device_name() const {
  return device_ == nullptr ? std::string_view() : device_->text;
}

absl::StatusOr<HandleList> AbstractOperation::Execute() try {
  UNIFIED_RETURN_IF_ERROR(CheckReady());
  absl::StatusOr<HandleList> outputs(absl::in_place);
  const std::optional<FedPaths> fed = FedBy(*this);
  UNIFIED_RETURN_IF_ERROR(Run(*outputs));
  return outputs;
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status AbstractOperation::Execute(absl::Span<Handle> outputs) try {
  UNIFIED_ASSIGN_OR_RETURN(const size_t count, NumOutputs());
  if (count != outputs.size()) {
    return InvalidArgument(type(), " has ", Count(count, "output"),
                           ", but was given ",
                           Count(outputs.size(), "output slot"));
  }
  HandleList results;
  const std::optional<FedPaths> fed = FedBy(*this);
  UNIFIED_RETURN_IF_ERROR(Run(results));
  std::ranges::move(results, outputs.begin());
  return absl::OkStatus();
} catch (...) {
  return StatusOfCurrentException();
}

std::string_view AbstractOperation::type() const {
  return record_ == nullptr ? std::string_view() : record_->name();
}

absl::StatusOr<AttrMap> AbstractOperation::CompletedAttrs() const try {
  UNIFIED_RETURN_IF_ERROR(CheckReady());
  DTypeList dtypes;
  for (const Handle& input : inputs_) dtypes.push_back(input->dtype());
  AttrMap attrs = attrs_;
  if (absl::Status status =
          CompleteAttrs(record_->signature, dtypes, input_groups_, attrs);
      !status.ok()) {
    return Annotate(status, DescribeOp(type(), inputs_, location_));
  }
  for (const auto& [name, value] : attrs_) {
    if (value.functions().empty()) continue;
    for (FunctionAttr& attr : attrs.Find(name)->mutable_functions()) {
      if (attr.function == nullptr)
        attr.function = context().FindFunction(attr.name);
      if (attr.function == nullptr) {
        return NotFound(type(), ": attribute ", Quoted(name),
                        ": no function named ", Quoted(attr.name),
                        " is registered");
      }
      attr.name = attr.function->name();
    }
  }
  return attrs;
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<int> AbstractOperation::NumOutputs() const try {
  UNIFIED_RETURN_IF_ERROR(CheckReady());
  const std::vector<ArgSpec>& outputs = record_->signature.outputs;
  if (std::ranges::none_of(outputs,
                           [](const ArgSpec& arg) { return arg.is_list(); }))
    return static_cast<int>(outputs.size());
  UNIFIED_ASSIGN_OR_RETURN(const AttrMap attrs, CompletedAttrs());
  UNIFIED_ASSIGN_OR_RETURN(const DTypeList dtypes, ArgTypes(outputs, attrs));
  return static_cast<int>(dtypes.size());
} catch (...) {
  return StatusOfCurrentException();
}

void AbstractOperation::StartAs(const OpRecord* record, FunctionPtr callee) {
  if (record_ != nullptr) {
    inputs_.clear();
    input_groups_.clear();
    attrs_.Clear();
    device_ = nullptr;
  }
  record_ = record;
  callee_ = std::move(callee);
  location_ = {};
  OnReset();
}

absl::Status AbstractOperation::CheckReady() const {
  if (!has_context()) return NoContext();
  return record_ != nullptr ? absl::OkStatus() : NoType();
}

absl::Status AbstractOperation::CheckUsable(const Handle& input) const {
  UNIFIED_RETURN_IF_ERROR(CheckReady());
  absl::Status status = input ? CheckInput(*input) : NullInput();
  return status.ok() ? absl::OkStatus() : AtInput(status, *this);
}

}  // namespace unified
