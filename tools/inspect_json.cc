#include <cstdint>
#include <iostream>
#include <nlohmann/json.hpp>
#include <vector>

#include "commands.h"
#include "core/status.h"
#include "formats/model_summary.h"

namespace unified::tool {
namespace {

using Json = nlohmann::ordered_json;

// What is unknown is null.
Json OfSpec(const Spec& spec) {
  Json shape = spec.shape.has_rank() ? Json::array() : Json();
  for (const int64_t size : spec.shape.dims()) {
    shape.push_back(size == kAny ? Json() : Json(size));
  }
  return {
      {"name", spec.name},
      {"dtype", spec.dtype == DType::kInvalid ? Json() : Json(Cat(spec.dtype))},
      {"shape", shape}};
}

Json OfTensor(const ModelTensor& tensor) {
  Json json = OfSpec(tensor.spec);
  json["tensor"] = tensor.tensor;
  json["optional"] = tensor.is_optional;
  return json;
}

template <typename Item>
Json OfEach(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

Json OfInterface(const Interface& interface) {
  return {{"name", interface.name},
          {"inputs", OfEach(interface.inputs, OfTensor)},
          {"outputs", OfEach(interface.outputs, OfTensor)}};
}

Json OfSignature(const Interface& signature) {
  Json json = OfInterface(signature);
  json["unsupported_ops"] = signature.unsupported_ops;
  return json;
}

Json OfGraph(const GraphSummary& graph) {
  Json json = OfInterface(graph.interface);
  json["tags"] = graph.tags;
  json["tensorflow_version"] = graph.writer_version;
  json["signatures"] = OfEach(graph.signatures, OfSignature);
  json["variables"] = OfEach(graph.variables, OfSpec);
  json["assets"] = graph.assets;
  json["functions"] = OfEach(graph.functions, OfInterface);
  json["ops"] = graph.ops;
  json["unsupported_ops"] = graph.unsupported_ops;
  Json& refused = json["refused_nodes"] = Json::array();
  for (const auto& [name, reason] : graph.refused) {
    refused.push_back({{"name", name}, {"reason", reason}});
  }
  return json;
}

}  // namespace

void InspectAsJson(const ModelSource& source) {
  const FileSummary file = Summarize(source);
  const Json json = {{"path", source.path},
                     {"format", file.format},
                     {"graphs", OfEach(file.graphs, OfGraph)},
                     {"tensors", OfEach(file.tensors, OfSpec)}};
  // A name in a file need not be UTF-8.
  std::cout << json.dump(2, ' ', /*ensure_ascii=*/true,
                         Json::error_handler_t::replace)
            << '\n';
}

}  // namespace unified::tool
