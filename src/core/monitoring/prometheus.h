// Prometheus's text format, version 0.0.4.

#ifndef UNIFIED_API_SRC_CORE_MONITORING_PROMETHEUS_H_
#define UNIFIED_API_SRC_CORE_MONITORING_PROMETHEUS_H_

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/monitoring.h"

namespace unified::monitoring {

// A metric at one moment. Its texts may hold any bytes.
struct Reading {
  enum class Type : uint8_t { kCounter, kGauge, kText, kHistogram };

  struct Series {
    // One for each label.
    std::vector<std::string> labels;
    std::variant<int64_t, std::string, Histogram> value;
  };

  std::string name;
  std::string description;
  Type type;
  std::vector<std::string> labels = {};
  std::vector<Series> series = {};
};

// Where two names come out the same, the later one gets a number.
std::string FormatForPrometheus(absl::Span<const Reading> readings);

}  // namespace unified::monitoring

#endif  // UNIFIED_API_SRC_CORE_MONITORING_PROMETHEUS_H_
