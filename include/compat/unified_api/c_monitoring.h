// Printing metrics. This function is this library's own.

#ifndef UNIFIED_API_INCLUDE_COMPAT_UNIFIED_API_C_MONITORING_H_
#define UNIFIED_API_INCLUDE_COMPAT_UNIFIED_API_C_MONITORING_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// Fills the empty `buffer` with the library's own metrics and all that live of
// TFE_MonitoringNew*, in Prometheus's text format.
TF_CAPI_EXPORT void TFU_MonitoringToPrometheusText(TF_Buffer* buffer,
                                                   TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // UNIFIED_API_INCLUDE_COMPAT_UNIFIED_API_C_MONITORING_H_
