#include "c_api/config.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "c_api/message_buffers.h"
#include "c_api/status.h"
#include "core/device_name.h"
#include "tensorflow/c/c_api_experimental.h"
#include "unified/proto/config.pb.h"

namespace unified::c_api {

RuntimeOptions Config::runtime_options() const {
  const char* device = std::getenv("UNIFIED_DEVICE");
  RuntimeOptions options = {.threads = threads,
                            .device = device != nullptr ? device : "",
                            .gpu = allows_gpus ? "" : "off",
                            .cpu_devices = cpu_devices,
                            .soft_placement = allow_soft_placement};
  if (threads > 0) return options;
  const char* text = std::getenv("TF_NUM_INTRAOP_THREADS");
  int number = 0;
  const bool is_given = text != nullptr && absl::SimpleAtoi(text, &number);
  options.threads = is_given ? std::max(number, 0) : 0;
  return options;
}

absl::StatusOr<Config> ParseConfig(const void* proto, size_t length) {
  proto::ConfigProto message;
  UNIFIED_RETURN_IF_ERROR(ReadMessage(proto, length, message));
  Config config = {.threads = message.intra_op_parallelism_threads(),
                   .allow_soft_placement = message.allow_soft_placement(),
                   .log_device_placement = message.log_device_placement(),
                   .timeout_ms = message.operation_timeout_in_ms()};
  for (const auto& count : message.device_count()) {
    if (count.key() == kCpuType)
      config.cpu_devices = std::max(count.value(), 1);
    if (count.key() == kGpuType) config.allows_gpus = count.value() > 0;
  }
  return config;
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
    return NewMessage(message);
  });
}

}  // namespace unified::c_api
