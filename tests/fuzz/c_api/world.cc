#include "tests/fuzz/c_api/world.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "tests/fuzz/fuzzer.h"
#include "unified/proto/config.pb.h"

namespace unified::fuzz {
namespace {

constexpr std::string_view kUnset = "the call left its status unset";
constexpr unsigned kNumKinds = 12;

// Where reads go that the compiler must not drop.
volatile size_t sink = 0;

template <typename T, typename Delete>
bool DeleteFrom(Pool<T>& pool, uint8_t choice, Delete destroy) {
  if (pool.items().empty()) return false;
  destroy(pool.Take(choice));
  return true;
}

}  // namespace

OwnedBuffer NewBuffer() { return {TF_NewBuffer(), TF_DeleteBuffer}; }

void Touch(const char* text) {
  if (text != nullptr) sink = std::strlen(text);
}

World::~World() { TF_DeleteStatus(status()); }

TF_Status* World::status() {
  const TF_Code code = TF_GetCode(status_);
  const std::string_view message = TF_Message(status_);
  if (code == TF_INTERNAL || code == TF_UNKNOWN || message == kUnset)
    Fail(message);
  if (code != TF_OK && message.empty()) Fail("a failure has no message");
  TF_SetStatus(status_, TF_ABORTED, kUnset.data());
  return status_;
}

void World::CheckMade(bool is_made) const {
  if (is_made != ok()) Fail("a result and its status disagree");
}

TFE_Context* World::EagerContext(uint8_t choice) const {
  return TF_ExecutionContextGetTFEContext(contexts[choice], nullptr);
}

TFE_TensorHandle* World::EagerHandle(uint8_t choice) const {
  return TF_AbstractTensorGetEagerTensor(tensors[choice], nullptr);
}

void World::AddHandle(TFE_TensorHandle* handle) {
  tensors.Add(TF_CreateAbstractTensorFromEagerTensor(handle, nullptr));
}

void World::AddValue(TF_Tensor* value) {
  const auto* const bytes = static_cast<const char*>(TF_TensorData(value));
  if (const size_t size = TF_TensorByteSize(value); size > 0) {
    sink = bytes[0] + bytes[size - 1];
  }
  values.Add(value);
}

void World::AddMessage(const OwnedBuffer& buffer) {
  if (buffer == nullptr || buffer->data == nullptr) return;
  messages.Add({static_cast<const char*>(buffer->data), buffer->length});
}

void World::DeleteTensor(TF_AbstractTensor* tensor) {
  for (TF_OutputList* list : lists.items()) {
    for (int i = 0; tensor != nullptr && i < TF_OutputListNumOutputs(list);
         ++i) {
      if (TF_OutputListGet(list, i) == tensor)
        TF_OutputListSetNumOutputs(list, 1, nullptr);
    }
  }
  TF_DeleteAbstractTensor(tensor);
}

std::string World::Message(uint8_t choice) const {
  std::string bytes = messages[choice];
  for (const char* word :
       {"Save", "Restore", "File", "Checkpoint", "Print", "Collective"}) {
    if (bytes.find(word) != std::string::npos) return "";
  }
  return bytes;
}

std::shared_ptr<TF_WhileParams> World::TakeLoop(uint8_t choice) {
  std::shared_ptr<TF_WhileParams> loop = loops.Take(choice);
  if (loop != nullptr) {
    std::erase(graphs.items(), loop->cond_graph);
    std::erase(graphs.items(), loop->body_graph);
  }
  return loop;
}

bool World::BelongsToLoop(const TF_Graph* graph) {
  return std::ranges::any_of(loops.items(), [&](const auto& loop) {
    return loop->cond_graph == graph || loop->body_graph == graph;
  });
}

bool World::DeleteOne(unsigned kind, uint8_t choice) {
  switch (kind) {
    case 0:
      return DeleteFrom(contexts, choice, TF_DeleteExecutionContext);
    case 1:
      return DeleteFrom(tensors, choice, TF_DeleteAbstractTensor);
    case 2:
      return DeleteFrom(ops, choice,
                        [](auto op) { TF_DeleteAbstractOp(op.op); });
    case 3:
      return DeleteFrom(lists, choice, TF_DeleteOutputList);
    case 4:
      return DeleteFrom(functions, choice, TF_DeleteAbstractFunction);
    case 5:
      return DeleteFrom(values, choice, TF_DeleteTensor);
    case 6:
      return DeleteFrom(eager_ops, choice,
                        [](auto op) { TFE_DeleteOp(op.op); });
    case 7:
      return DeleteFrom(executors, choice, TFE_DeleteExecutor);
    case 8:
      return DeleteFrom(graphs, choice, [&](TF_Graph* graph) {
        if (!BelongsToLoop(graph)) TF_DeleteGraph(graph);
      });
    case 9:
      return DeleteFrom(descriptions, choice, [&](auto one) {
        TF_FinishOperation(one.object, status());
      });
    case 10:
      return DeleteFrom(sessions, choice, [&](auto one) {
        TF_DeleteSession(one.object, status());
      });
    default:
      if (loops.items().empty()) return false;
      TF_AbortWhile(TakeLoop(choice).get());
      return true;
  }
}

void World::DeleteAll(uint32_t seed) {
  std::minstd_rand random(seed);
  for (unsigned left = (1 << kNumKinds) - 1; left != 0;) {
    const unsigned kind = random() % kNumKinds;
    if (!DeleteOne(kind, random() % kNull)) left &= ~(1U << kind);
  }
}

std::string SmallConfig(std::string start) {
  proto::ConfigProto config;
  // A malformed start could swallow what follows, and is passed on alone.
  if (!config.ParseFromString(start)) return start;
  if (config.intra_op_parallelism_threads() >= 0)
    config.set_intra_op_parallelism_threads(1);
  config.set_log_device_placement(false);
  for (auto& count : *config.mutable_device_count())
    count.set_value(std::min(count.value(), 4));
  auto& cpus = *config.add_device_count();
  cpus.set_key("CPU");
  cpus.set_value(2);
  config.add_device_count()->set_key("GPU");
  return config.SerializeAsString();
}

TF_Output PickOutput(World& w, TF_Graph* graph, uint8_t choice) {
  if (choice == kNull) return {nullptr, 0};
  if (choice >= 248) graph = w.graphs[choice];
  std::vector<TF_Operation*> operations;
  for (size_t at = 0; TF_Operation* next = TF_GraphNextOperation(graph, &at);) {
    operations.push_back(next);
  }
  if (operations.empty()) return {nullptr, 0};
  constexpr int kIndexes[] = {0, 0, 0, 0, 0,  0,         0,         0,
                              1, 1, 1, 2, -1, INT32_MAX, INT32_MIN, 0};
  return {operations.rbegin()[choice % 16 % operations.size()],
          kIndexes[choice / 16]};
}

}  // namespace unified::fuzz
