// Scan: a While over a counter, which gathers what each turn gives.

#include <utility>
#include <vector>

#include "core/describe.h"
#include "core/status.h"
#include "expr/current_trace.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops/conditions.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/rearranging.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"
#include "unified_api/scopes.h"
#include "unified_api/tensor_list.h"

namespace unified::internal {
namespace {

using Tensors = std::vector<Tensor>;

// As the list ops take a shape: -1 alone stands for an unknown rank.
Tensor ShapeTensor(const Shape& shape) {
  if (!shape.has_rank()) return Constant(-1);
  return FromSpan(
      std::vector<int32_t>(shape.dims().begin(), shape.dims().end()));
}

class Scanner {
 public:
  Scanner(FlatBody body, Tensors carried, const Tensors& sequences,
          SourceLocation location)
      : body_(body),
        carried_(std::move(carried)),
        sequences_(sequences),
        location_(location) {
    FindLength();
  }

  Tensors RunEagerly() const {
    std::vector<Tensors> columns;
    Tensors results =
        Loop({}, {},
             [&](const Tensor& /*position*/, const Tensors& items,
                 Tensors& /*lists*/) {
               columns.resize(items.size());
               for (size_t i = 0; i < items.size(); ++i) {
                 // A new handle can leave the turn's region, but no tape
                 // follows it.
                 columns[i].push_back(IsTaping() ? items[i]
                                                 : Tensor(items[i].array()));
               }
             });
    if (static_length_ == 0) {
      for (const Spec& item : ItemSpecs()) results.push_back(NoItems(item));
    }
    for (const Tensors& column : columns)
      results.push_back(Stack(column, 0, location_));
    return results;
  }

  bool CanBeTraced() const {
    return Try([&] { return ItemSpecs(); }).ok();
  }

  Tensors Record() const {
    std::vector<Spec> specs = ItemSpecs();
    Tensors lists;
    for (const Spec& item : specs) {
      lists.push_back(RawOp("TensorListReserve")
                          .At(location_)
                          .Input(-1)
                          .Input(length_)
                          .Attr("element_dtype", item.dtype)
                          .Run());
    }
    Tensors results = Loop(
        lists, TapedSequences(),
        [&](const Tensor& position, const Tensors& items, Tensors& filled) {
          for (size_t i = 0; i < items.size(); ++i) {
            // The last trace is the one whose shapes hold for every turn.
            specs[i].shape = items[i].shape();
            filled[i] = RawOp("TensorListSetItem")
                            .At(location_)
                            .Input(filled[i])
                            .Input(position)
                            .Input(items[i])
                            .Run();
          }
        });
    for (size_t i = 0; i < specs.size(); ++i) {
      Tensor& list = results[carried_.size() + i];
      list = RawOp("TensorListStack")
                 .At(location_)
                 .Input(list)
                 .Input(ShapeTensor(specs[i].shape))
                 .Attr("element_dtype", specs[i].dtype)
                 .Attr("num_elements", static_length_)
                 .Run();
    }
    return results;
  }

 private:
  // Lists that stand in for sequences, with the positions of those.
  using Stacks = std::vector<std::pair<size_t, TensorList>>;
  using Gatherer = absl::FunctionRef<void(
      const Tensor& position, const Tensors& items, Tensors& lists)>;

  [[noreturn]] void Fail(std::string_view problem) const {
    Throw(InvalidArgument("the scan", DescribeLocation(location_), problem));
  }

  void FindLength() {
    if (sequences_.empty()) Fail(" has no sequence to go along");
    for (const Tensor& sequence : sequences_) {
      const Shape& shape = sequence.shape();
      if (shape.rank() == 0) Fail(" cannot go along a scalar");
      if (shape[0] == kAny) continue;
      if (static_length_ != kAny && shape[0] != static_length_) {
        Fail(Cat(" has sequences of different lengths, ", static_length_,
                 " and ", shape[0]));
      }
      static_length_ = shape[0];
    }
    if (static_length_ != kAny) length_ = Constant(static_length_, kInt32);
    for (const Tensor& sequence : sequences_) {
      if (sequence.shape()[0] != kAny) continue;
      Tensor length = Dim(Operand(sequence, location_), 0);
      if (!length_.handle()) {
        length_ = std::move(length);
      } else {
        Assert(Operand(length == length_, location_),
               "the scan has sequences of different lengths",
               {length_, length});
      }
    }
  }

  // What the first turn gives to be stacked, found by a trace that is dropped.
  std::vector<Spec> ItemSpecs() const {
    std::vector<Spec> inputs;
    for (const Tensor& value : carried_) {
      inputs.push_back({value.dtype(), value.shape()});
    }
    for (const Tensor& sequence : sequences_) {
      const Shape& shape = sequence.shape();
      inputs.push_back({sequence.dtype(),
                        shape.has_rank()
                            ? Shape(absl::MakeSpan(shape.dims()).subspan(1))
                            : shape});
    }
    const Function turn = TraceFlat("scan_body", body_, inputs, {});
    return {turn.outputs().begin() + carried_.size(), turn.outputs().end()};
  }

  Tensor NoItems(const Spec& item) const {
    if (!item.shape.is_full()) {
      Fail(Cat(" has no turns, and the shape ", item.shape,
               " of its results is not known without one"));
    }
    Dims dims = item.shape.dims();
    dims.insert(dims.begin(), 0);
    return Tensor(OrThrow(Array::Allocate(item.dtype, Shape(dims))));
  }

  // The gradient of x[i] costs each turn as much as all of x, and that of a pop
  // only a row. So a sequence that a tape follows becomes a list, last row
  // first.
  Stacks TapedSequences() const {
    Stacks stacks;
    for (size_t i = 0; i < sequences_.size(); ++i) {
      if (!CurrentContext().Tracks(*sequences_[i].handle())) continue;
      stacks.emplace_back(
          i, TensorList::Unstack(Reverse({sequences_[i], location_}, {0})));
    }
    return stacks;
  }

  // Gives the carried values, and then the `lists`.
  Tensors Loop(const Tensors& lists, const Stacks& stacks,
               Gatherer gather) const {
    const size_t first_stack = carried_.size() + lists.size();
    const auto count = static_cast<ptrdiff_t>(carried_.size());
    const auto holds = [&](const Tensors& state) {
      return Tensors{state.back() < length_};
    };
    const auto turn = [&](const Tensors& state) {
      const Tensor& position = state.back();
      Tensors arguments(state.begin(), state.begin() + count);
      Tensors rests;
      for (size_t i = 0; i < sequences_.size(); ++i) {
        const size_t k = rests.size();
        if (k == stacks.size() || stacks[k].first != i) {
          arguments.push_back(sequences_[i][Index(position, location_)]);
          continue;
        }
        const auto [rest, row] =
            TensorList::FromHandle(state[first_stack + k],
                                   stacks[k].second.element())
                .Pop(location_);
        rests.push_back(rest.handle());
        arguments.push_back(row);
      }
      Tensors next = body_(arguments);
      Tensors filled(state.begin() + count,
                     state.begin() + count + std::ssize(lists));
      gather(position, Tensors(next.begin() + count, next.end()), filled);
      next.resize(count);
      next.insert(next.end(), filled.begin(), filled.end());
      next.insert(next.end(), rests.begin(), rests.end());
      next.push_back(position + 1);
      return next;
    };
    Tensors state = carried_;
    state.insert(state.end(), lists.begin(), lists.end());
    for (const auto& [sequence, list] : stacks) state.push_back(list.handle());
    state.push_back(Constant(0));
    state = WhileFlat(holds, turn, std::move(state), location_);
    state.resize(first_stack);
    return state;
  }

  FlatBody body_;
  Tensors carried_;
  const Tensors& sequences_;
  SourceLocation location_;
  int64_t static_length_ = kAny;
  Tensor length_;
};

}  // namespace

Tensors ScanFlat(FlatBody body, Tensors carried, const Tensors& sequences,
                 SourceLocation location) {
  const Scanner scanner(body, std::move(carried), sequences, location);
  return CurrentTrace() != nullptr || (IsTaping() && scanner.CanBeTraced())
             ? scanner.Record()
             : scanner.RunEagerly();
}

}  // namespace unified::internal
