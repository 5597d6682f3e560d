// TF_DeviceList.

#ifndef UNIFIED_API_SRC_C_API_DEVICES_H_
#define UNIFIED_API_SRC_C_API_DEVICES_H_

#include <cstdint>
#include <vector>

#include "tensorflow/c/c_api.h"
#include "unified_api/eager_context.h"

struct TF_DeviceList {
  std::vector<unified::DeviceInfo> devices;
  // That of the first. They tell the devices of all contexts and sessions
  // apart.
  uint64_t incarnation;
};

namespace unified::c_api {

// A number for TF_DeviceList::incarnation that has not been given out yet.
uint64_t NewIncarnation();

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_DEVICES_H_
