// What the library takes from a ConfigProto.

#ifndef UNIFIED_API_SRC_C_API_CONFIG_H_
#define UNIFIED_API_SRC_C_API_CONFIG_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "unified_api/eager_context.h"

namespace unified::c_api {

struct Config {
  // The options for a context. Without a thread count in the message, that is
  // the environment's TF_NUM_INTRAOP_THREADS, or else one thread for each core.
  // The environment's UNIFIED_DEVICE names the default device.
  RuntimeOptions runtime_options() const;

  // How many threads work on one op, if the message says. Ops run on their
  // caller's thread, so no bound on the threads between ops can be exceeded.
  int threads = 0;
  bool allow_soft_placement = false;
  int cpu_devices = 1;
  bool allows_gpus = true;
  bool log_device_placement = false;
  // For each run of a session; there is none unless it is positive.
  int64_t timeout_ms = 0;
};

absl::StatusOr<Config> ParseConfig(const void* proto, size_t length);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_CONFIG_H_
