// The labels of a drawing, in Graphviz's HTML-like notation.

#ifndef UNIFIED_API_SRC_FORMATS_DOT_LABEL_H_
#define UNIFIED_API_SRC_FORMATS_DOT_LABEL_H_

#include <string>
#include <string_view>

#include "formats/dot_outline.h"
#include "graph/graph.h"

namespace unified {

// `text` as it may stand in a label: shortened, in ASCII, and never markup.
std::string DotText(std::string_view text);

bool IsConstant(const Node& node);
// Whether `node` is a constant small enough to be shown inside its users.
bool IsSmallConstant(const Node& node);
// A parameter that is a resource, and an op that reads such a variable.
bool IsVariable(const Node& node);
bool IsRead(const Node& node);

// The op; then the node's name, its attributes and its hidden inputs, as far as
// they tell the reader something.
std::string OpLabel(const Node& node, const Outline& outline);

// A closed scope's name, its ops, and the shape of its largest weights.
std::string ScopeLabel(const Outline::Box& scope, const Outline& outline);

// For an input or an output of a function.
std::string TerminalLabel(std::string_view name, const TensorInfo& info);

// "float32[?,784]", or "" if the dtype is unknown.
std::string TypeLabel(const TensorInfo& info);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_DOT_LABEL_H_
