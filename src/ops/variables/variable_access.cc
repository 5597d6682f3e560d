#include "ops/variables/variable_access.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/interruption.h"
#include "core/memory/hash_room.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"
#include "ops/nested_ops.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

using Inputs = absl::InlinedVector<const Array*, 8>;

// Round k has the positions at which an index occurs for the k-th time.
std::vector<Dims> RoundsOf(const Dims& indices) {
  absl::flat_hash_map<int64_t, size_t> occurrences;
  MakeRoomFor(indices.size(), occurrences);
  std::vector<Dims> rounds;
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    const size_t round = occurrences[indices[i]]++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].push_back(i);
  }
  return rounds;
}

absl::Status CheckIndices(const Dims& indices, int64_t size) {
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] >= 0 && indices[i] < size) continue;
    return InvalidArgument("the index ", indices[i], " at position ", i,
                           " is not in [0, ", size, ")");
  }
  return absl::OkStatus();
}

// The slices of `x` at flat `positions` among its leading axes, which are those
// of `indices`. A scalar stands for all slices.
absl::StatusOr<Array> Pick(const KernelContext& c, const Array& x,
                           const Shape& indices, const Array& positions) {
  if (x.shape().rank() == 0) return x;
  UNIFIED_ASSIGN_OR_RETURN(
      const Array rows,
      x.Reinterpreted(x.dtype(), Chained({{indices.num_elements()},
                                          AxesOf(x.shape(), indices.rank())})));
  return RunNested(c, "Gather", {}, {&rows, &positions});
}

// Puts some rows of locked variables back as they were, unless it is told that
// their update is whole. That needs no memory. Those on a GPU are left alone.
class RowUndo {
 public:
  RowUndo() = default;
  RowUndo(const RowUndo&) = delete;
  RowUndo& operator=(const RowUndo&) = delete;
  ~RowUndo() {
    for (auto& [value, old_rows] : kept_) {
      // No round has written to a value that others hold.
      if (!value->buffer()->is_unique() || value->buffer()->is_on_device())
        continue;
      const int64_t width = old_rows.num_elements() / std::ssize(rows_);
      for (int64_t i = 0; i < std::ssize(rows_); ++i) {
        CopyElements(old_rows, i * width, width, *value, rows_[i] * width);
      }
    }
  }

  // The `rows` lie within the first value. One of another length is refused
  // before anything is written.
  absl::Status Keep(absl::Span<Array* const> values, Dims rows) {
    rows_ = std::move(rows);
    for (Array* value : values) {
      const Shape& shape = value->shape();
      if (value->buffer()->is_on_device() || shape.rank() == 0 ||
          shape[0] != values[0]->shape()[0]) {
        continue;
      }
      UNIFIED_ASSIGN_OR_RETURN(
          Array old_rows,
          TakeRows(*value, rows_,
                   Chained({{std::ssize(rows_)}, AxesOf(shape, 1)})));
      kept_.emplace_back(value, std::move(old_rows));
    }
    return absl::OkStatus();
  }

  void Dismiss() { kept_.clear(); }

 private:
  Dims rows_;
  std::vector<std::pair<Array*, Array>> kept_;
};

// Runs a registered update through its pure twin.
class Updater {
 public:
  Updater(const OpSignature& signature, const VariableUpdate& update)
      : type_attr_(signature.FindAttr("T") != nullptr ? "T" : "dtype"),
        pure_{.signature = signature, .lowering = update.lowering},
        check_(update.check),
        needs_distinct_(update.needs_distinct) {
    pure_.signature.is_stateful = false;
    for (ArgSpec& input : pure_.signature.inputs) {
      if (input.dtype == kResource) {
        input = {.name = input.name, .type_attr = type_attr_};
        pure_.signature.outputs.push_back(input);
      }
    }
    for (const std::string_view name : update.value_inputs) {
      pure_.value_inputs.push_back(static_cast<int>(
          std::ranges::find(signature.inputs, name, &ArgSpec::name) -
          signature.inputs.begin()));
    }
    pure_.shape_rule = [check = update.shapes](ShapeContext& c) {
      UNIFIED_RETURN_IF_ERROR(check(c));
      for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, c.shape(i));
      return absl::OkStatus();
    };
  }

  absl::Status CheckShapes(const ShapeContext& c) const {
    std::vector<TensorInfo> values(num_variables());
    std::vector<const TensorInfo*> inputs;
    for (TensorInfo& value : values) {
      UNIFIED_ASSIGN_OR_RETURN(value, HeldBy(c, static_cast<int>(inputs.size()),
                                             c.attr<DType>(type_attr_)));
      inputs.push_back(&value);
    }
    for (int i = num_variables(); i < c.num_inputs(); ++i) {
      inputs.push_back(&c.input(i));
    }
    TensorInfos outputs;
    return InferOutputs(pure_, c.attrs(), inputs, outputs);
  }

  absl::Status Run(KernelContext& c) const {
    if (check_) UNIFIED_RETURN_IF_ERROR(check_(c));
    Inputs others;
    for (const Array& input : c.inputs().subspan(num_variables())) {
      others.push_back(&input);
    }
    // No variable may be left half updated.
    const Uninterrupted update;
    LockedVariables variables;
    UNIFIED_RETURN_IF_ERROR(variables.Lock(c.inputs().first(num_variables()),
                                           c.attr<DType>(type_attr_)));
    if (needs_distinct_) {
      return RunInRounds(c, *needs_distinct_, variables.values(), others);
    }
    return c.host().RunInPlace(pure_, c.attrs(), variables.values(), others);
  }

 private:
  int num_variables() const {
    return static_cast<int>(pure_.signature.outputs.size());
  }

  absl::Status RunInRounds(const KernelContext& c, VariableUpdate::Rows inputs,
                           absl::Span<Array* const> values,
                           Inputs& others) const {
    const Array& indices = c.input(inputs.indices);
    const Dims flat = IntsOf(indices);
    const std::vector<Dims> rounds = RoundsOf(flat);
    if (rounds.size() <= 1 || values[0]->shape().rank() == 0) {
      return c.host().RunInPlace(pure_, c.attrs(), values, others);
    }
    UNIFIED_RETURN_IF_ERROR(CheckIndices(flat, values[0]->shape()[0]));
    Dims distinct;
    for (const int64_t position : rounds[0]) distinct.push_back(flat[position]);
    RowUndo undo;
    UNIFIED_RETURN_IF_ERROR(undo.Keep(values, std::move(distinct)));
    Array some_indices;
    Array some_rows;
    others[inputs.indices - num_variables()] = &some_indices;
    others[inputs.rows - num_variables()] = &some_rows;
    for (const Dims& round : rounds) {
      UNIFIED_ASSIGN_OR_RETURN(const Array positions,
                               IntArray(kInt64, round, {std::ssize(round)}));
      UNIFIED_ASSIGN_OR_RETURN(some_indices,
                               Pick(c, indices, indices.shape(), positions));
      UNIFIED_ASSIGN_OR_RETURN(
          some_rows, Pick(c, c.input(inputs.rows), indices.shape(), positions));
      UNIFIED_RETURN_IF_ERROR(
          c.host().RunInPlace(pure_, c.attrs(), values, others));
    }
    undo.Dismiss();
    return absl::OkStatus();
  }

  std::string type_attr_;
  OpRecord pure_;
  HostKernel check_;
  std::optional<VariableUpdate::Rows> needs_distinct_;
};

absl::Status CheckHolds(DType held, DType wanted) {
  if (held == wanted || held == DType::kInvalid || wanted == DType::kInvalid) {
    return absl::OkStatus();
  }
  return InvalidArgument("the variable holds ", held, ", not ", wanted);
}

}  // namespace

absl::StatusOr<TensorInfo> HeldBy(const ShapeContext& c, int input,
                                  DType dtype) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, input, "a variable's handle"));
  const Spec* contents = c.input(input).contents.get();
  if (contents == nullptr) return TensorInfo{dtype};
  UNIFIED_RETURN_IF_ERROR(CheckHolds(contents->dtype, dtype));
  return TensorInfo{dtype, contents->shape};
}

absl::StatusOr<VariableState*> VariableIn(const Array& handle, DType dtype) {
  auto* variable = Object::In<VariableState>(handle);
  if (variable == nullptr) {
    return InvalidArgument("the resource is not a variable");
  }
  UNIFIED_RETURN_IF_ERROR(CheckHolds(variable->declared().dtype, dtype));
  return variable;
}

absl::StatusOr<Array> ReadOnDevice(const KernelContext& c,
                                   VariableState& variable) {
  if (!variable.value().has_value()) return variable.Uninitialised();
  absl::StatusOr<Array> value = c.host().Localize(variable.value());
  if (value.ok() && value->buffer()->is_on_device()) {
    variable.mutable_value() = *value;
  } else {
    variable.NoteRead();
  }
  return value;
}

absl::Status LockedVariables::Lock(absl::Span<const Array> handles,
                                   DType dtype) {
  absl::InlinedVector<VariableState*, 4> variables;
  for (const Array& handle : handles) {
    UNIFIED_ASSIGN_OR_RETURN(VariableState * variable,
                             VariableIn(handle, dtype));
    if (std::ranges::count(variables, variable) > 0) {
      return InvalidArgument("the ", variable->Describe(),
                             " is given twice, but the variables of one update "
                             "must be distinct");
    }
    variables.push_back(variable);
  }
  // All threads lock in one order, so that none can deadlock.
  absl::InlinedVector<VariableState*, 4> sorted = variables;
  std::ranges::sort(sorted);
  for (const VariableState* variable : sorted) {
    locks_.emplace_back(variable->mutex());
    if (!variable->value().has_value()) return variable->Uninitialised();
  }
  for (VariableState* variable : variables) {
    values_.push_back(&variable->mutable_value());
  }
  return absl::OkStatus();
}

void AddVariableUpdate(OpRegistry& ops, std::string_view name,
                       std::string_view summary, const VariableUpdate& update) {
  OpBuilder op = ops.Add(name, summary);
  op.Attrs(update.attrs).Inputs(update.inputs).Stateful();
  const auto updater =
      std::make_shared<const Updater>(ops.Find(name)->signature, update);
  op.Shapes([updater](ShapeContext& c) {
      return updater->CheckShapes(c);
    }).Kernel([updater](KernelContext& c) { return updater->Run(c); });
}

}  // namespace unified
