// The live objects of one sequence of calls, and the calls that act on them.

#ifndef UNIFIED_API_TESTS_FUZZ_C_API_WORLD_H_
#define UNIFIED_API_TESTS_FUZZ_C_API_WORLD_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"
#include "unified_api/c_tracing.h"

namespace unified::fuzz {

// The argument that picks no object.
inline constexpr uint8_t kNull = 255;

// Objects that the caller owns. An argument counts from the newest.
template <typename T>
class Pool {
 public:
  // An empty T if there is none.
  T operator[](uint8_t choice) const {
    return Has(choice) ? items_[IndexOf(choice)] : T{};
  }
  // Null if there is none.
  T* Find(uint8_t choice) {
    return Has(choice) ? &items_[IndexOf(choice)] : nullptr;
  }
  T Take(uint8_t choice) {
    if (!Has(choice)) return {};
    T item = std::move(items_[IndexOf(choice)]);
    items_.erase(items_.begin() + IndexOf(choice));
    return item;
  }
  void Add(T item) {
    if (item != T{}) items_.push_back(std::move(item));
  }
  std::vector<T>& items() { return items_; }

 private:
  bool Has(uint8_t choice) const { return choice != kNull && !items_.empty(); }
  size_t IndexOf(uint8_t choice) const {
    return items_.size() - 1 - choice % items_.size();
  }

  std::vector<T> items_;
};

// An op, with the type that tells which attributes it has.
template <typename T>
struct Typed {
  T* op = nullptr;
  const char* type = nullptr;
  friend bool operator==(const Typed&, const Typed&) = default;
};

// A session or a description, with the graph that it keeps alive.
template <typename T>
struct OfGraph {
  T* object = nullptr;
  TF_Graph* graph = nullptr;
  const char* type = nullptr;
  friend bool operator==(const OfGraph&, const OfGraph&) = default;
};

using OwnedBuffer = std::unique_ptr<TF_Buffer, void (*)(TF_Buffer*)>;
OwnedBuffer NewBuffer();

class World {
 public:
  World() = default;
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  // For the next call. It is a finding if the last one left its status unset,
  // or blamed the library.
  TF_Status* status();
  // Whether the last call succeeded.
  bool ok() const { return TF_GetCode(status_) == TF_OK; }
  const char* message() const { return TF_Message(status_); }
  // What the last call made, which must be null if and only if it failed.
  template <typename T>
  T* Made(T* object) const {
    CheckMade(object != nullptr);
    return object;
  }

  // Null for the other kinds of context and tensor.
  TFE_Context* EagerContext(uint8_t choice) const;
  TFE_TensorHandle* EagerHandle(uint8_t choice) const;

  // The first two take over their arguments.
  void AddHandle(TFE_TensorHandle* handle);
  void AddValue(TF_Tensor* value);
  void AddMessage(const OwnedBuffer& buffer);
  // No list is left with it.
  void DeleteTensor(TF_AbstractTensor* tensor);

  // Empty if it could make a graph touch a file or wait for a peer.
  std::string Message(uint8_t choice) const;

  // Takes the loop, and the graphs that belong to it.
  std::shared_ptr<TF_WhileParams> TakeLoop(uint8_t choice);
  bool BelongsToLoop(const TF_Graph* graph);

  // Deletes every object, in an order that follows from `seed`.
  void DeleteAll(uint32_t seed);

  Pool<TF_ExecutionContext*> contexts;
  // Those of them that finalizing deletes.
  std::set<const TF_ExecutionContext*> traces;
  Pool<TF_AbstractTensor*> tensors;
  Pool<Typed<TF_AbstractOp>> ops;
  Pool<TF_OutputList*> lists;
  Pool<TF_AbstractFunction*> functions;
  Pool<TF_Tensor*> values;
  Pool<Typed<TFE_Op>> eager_ops;
  Pool<TFE_Executor*> executors;
  Pool<TF_Graph*> graphs;
  Pool<OfGraph<TF_OperationDescription>> descriptions;
  Pool<OfGraph<TF_Session>> sessions;
  Pool<std::shared_ptr<TF_WhileParams>> loops;
  // Serialized messages.
  Pool<std::string> messages;

 private:
  void CheckMade(bool is_made) const;
  // False if there is nothing of that kind.
  bool DeleteOne(unsigned kind, uint8_t choice);

  TF_Status* status_ = TF_NewStatus();
};

// A call is eight bytes: its number, and these.
using Arguments = std::array<uint8_t, 7>;

struct Call {
  std::string_view name;
  void (*run)(World& w, const Arguments& a);
};

std::vector<Call> ValueCalls();
std::vector<Call> UnifiedCalls();
std::vector<Call> EagerCalls();
std::vector<Call> GraphCalls();
std::vector<Call> SessionCalls();

// A ConfigProto with one thread and no GPU, after the fields of `start`.
std::string SmallConfig(std::string start);

// The output that a byte picks: mostly the first of a recent operation.
TF_Output PickOutput(World& w, TF_Graph* graph, uint8_t choice);

// Reads all of a text that the library gave, so that the sanitizer checks it.
void Touch(const char* text);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_C_API_WORLD_H_
