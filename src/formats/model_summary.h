// What there is to say about a model or a file of arrays, without running it.

#ifndef UNIFIED_API_SRC_FORMATS_MODEL_SUMMARY_H_
#define UNIFIED_API_SRC_FORMATS_MODEL_SUMMARY_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/model.h"
#include "formats/model_part.h"

namespace unified {

// Of a signature, a function or a whole graph.
struct Interface {
  std::string name = {};
  ModelTensors inputs = {};
  ModelTensors outputs = {};
  // Of a signature: the ops that this library lacks to load and call it.
  std::vector<std::string> unsupported_ops = {};
};

struct GraphSummary {
  // Such as "The function 'mlp' of 'libmodels.so'".
  std::string title;
  // These two are empty unless it is a MetaGraph.
  Tags tags = {};
  std::string writer_version = {};
  // It has the name of a function, and is empty if there are signatures.
  Interface interface = {};
  std::vector<Interface> signatures = {};
  std::vector<Spec> variables = {};
  std::vector<std::string> assets = {};
  std::vector<Interface> functions = {};
  // How many nodes have each op, those of the functions included.
  std::map<std::string, int> ops = {};
  std::map<std::string, int> unsupported_ops = {};
  // Nodes that their op refuses, with the reason.
  std::vector<std::pair<std::string, std::string>> refused = {};
};

struct FileSummary {
  // "SavedModel", "MetaGraph", "GraphDef", "function", "checkpoint" or
  // "arrays".
  std::string format;
  std::vector<GraphSummary> graphs = {};
  // Of the last two formats.
  std::vector<Spec> tensors = {};
};

// Throws Error.
FileSummary Summarize(const ModelSource& source);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_MODEL_SUMMARY_H_
