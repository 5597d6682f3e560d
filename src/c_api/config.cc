#include "c_api/config.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "absl/strings/numbers.h"
#include "c_api/buffer.h"
#include "c_api/status.h"
#include "graph/proto/message.h"
#include "tensorflow/c/c_api_experimental.h"
#include "unified/proto/config.pb.h"

namespace unified::c_api {

RuntimeOptions Config::runtime_options() const {
  if (threads > 0) return {.threads = threads};
  const char* text = std::getenv("TF_NUM_INTRAOP_THREADS");
  int number = 0;
  if (text == nullptr || !absl::SimpleAtoi(text, &number)) return {};
  return {.threads = std::max(number, 0)};
}

absl::StatusOr<Config> ParseConfig(const void* proto, size_t length) {
  UNIFIED_ASSIGN_OR_RETURN(const auto bytes, BytesOf(proto, length));
  proto::ConfigProto message;
  UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(bytes, message));
  return Config{.threads = message.intra_op_parallelism_threads(),
                .allow_soft_placement = message.allow_soft_placement()};
}

extern "C" TF_Buffer* TF_CreateConfig(unsigned char enable_xla_compilation,
                                      unsigned char gpu_memory_allow_growth,
                                      unsigned int num_cpu_devices) {
  return Guard(nullptr, [&]() -> absl::StatusOr<TF_Buffer*> {
    proto::ConfigProto message;
    proto::ConfigProto::DeviceCountEntry& cpus = *message.add_device_count();
    cpus.set_key("CPU");
    cpus.set_value(static_cast<int>(num_cpu_devices));
    message.set_inter_op_parallelism_threads(1);
    message.mutable_gpu_options()->set_allow_growth(gpu_memory_allow_growth !=
                                                    0);
    message.mutable_graph_options()
        ->mutable_optimizer_options()
        ->set_global_jit_level(enable_xla_compilation != 0
                                   ? proto::OptimizerOptions::ON_1
                                   : proto::OptimizerOptions::OFF);
    UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                             SerializeMessage(message));
    return NewBuffer(bytes);
  });
}

}  // namespace unified::c_api
