// For tests whose fixtures are messages in the text format.

#ifndef UNIFIED_API_TESTS_GRAPH_MESSAGE_TEXT_H_
#define UNIFIED_API_TESTS_GRAPH_MESSAGE_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "graph/proto/message.h"
#include "unified/proto/graph.pb.h"
#include "unified_api/error.h"

namespace unified {

template <typename M>
M FromText(std::string_view text) {
  M message;
  OrThrow(ParseTextMessage(text, message));
  return message;
}

// The same message, from either encoding, as the library would print it.
template <typename M = proto::GraphDef>
std::string Reprinted(std::string_view bytes,
                      Encoding encoding = Encoding::kText) {
  M message;
  OrThrow(ParseMessage(bytes, message));
  return OrThrow(SerializeMessage(message, encoding));
}

inline std::vector<std::string> NodeNames(const Graph& graph) {
  std::vector<std::string> names;
  for (const auto& node : graph.nodes()) names.push_back(node->name());
  return names;
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_GRAPH_MESSAGE_TEXT_H_
