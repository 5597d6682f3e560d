#include "graph/proto/function_proto.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/limits.h"
#include "core/status.h"
#include "graph/argument_names.h"
#include "graph/loose_ends.h"
#include "graph/node_linker.h"
#include "graph/proto/constants_size.h"
#include "graph/proto/message.h"
#include "graph/proto/node_proto.h"
#include "graph/proto/signature_proto.h"

namespace unified {
namespace {

// Attributes of a parameter, which TensorFlow reads and writes too.
constexpr std::string_view kShapesAttr = "_output_shapes";
constexpr std::string_view kUserNameAttr = "_user_specified_name";
// An attribute of the function, present if a result's name was not legal.
constexpr std::string_view kResultNamesAttr = "_user_specified_output_names";

using ResultEntries =
    google::protobuf::RepeatedPtrField<proto::FunctionDef::ResultEntry>;
using NameMap = absl::flat_hash_map<std::string, std::string>;

NameMap ToMap(const ResultEntries& entries) {
  NameMap map;
  for (const auto& entry : entries) map[entry.key()] = entry.value();
  return map;
}

void AddEntry(const std::string& key, const std::string& value,
              ResultEntries& entries) {
  proto::FunctionDef::ResultEntry& entry = *entries.Add();
  entry.set_key(key);
  entry.set_value(value);
}

class FunctionReader {
 public:
  FunctionReader(proto::FunctionDef& message, OpSignature signature)
      : message_(message),
        body_{.name = signature.name,
              .attrs = AttrsFromProto(message.attr()),
              .declared_signature = std::move(signature)},
        linker_(body_.graph, !message.signature().attr().empty()) {}

  absl::StatusOr<GraphFunctionPtr> Read(const FunctionLookup& lookup) && {
    std::vector<NodeDraft> drafts = TakeNodeDrafts(
        *message_.mutable_node_def(), InputSyntax::kFunctionDef, lookup);
    UNIFIED_RETURN_IF_ERROR(ReadParameters(drafts));
    UNIFIED_RETURN_IF_ERROR(linker_.AddNodes(std::move(drafts)).status());
    UNIFIED_RETURN_IF_ERROR(ReadResults());
    UNIFIED_RETURN_IF_ERROR(ReadControlResults());
    linker_.Finish();
    message_.clear_attr();
    message_.clear_arg_attr();
    message_.clear_ret();
    message_.clear_control_ret();
    message_.mutable_signature()->clear_control_output();
    body_.other_fields = message_.SerializeAsString();
    return std::make_shared<const GraphFunction>(std::move(body_));
  }

 private:
  const OpSignature& signature() const { return *body_.declared_signature; }

  absl::Status ReadParameters(const std::vector<NodeDraft>& drafts) {
    const std::vector<ArgSpec>& args = signature().inputs;
    std::vector<AttrMap> attrs(args.size());
    for (const auto& entry : message_.arg_attr()) {
      if (entry.key() >= attrs.size()) continue;
      attrs[entry.key()] = AttrsFromProto(entry.value().attr());
    }
    absl::flat_hash_set<std::string> taken;
    for (const NodeDraft& draft : drafts) taken.insert(draft.name);
    for (const ArgSpec& arg : args) {
      if (taken.insert(arg.name).second) continue;
      return InvalidArgument("the name of parameter ", Quoted(arg.name),
                             " is used more than once");
    }
    for (size_t i = 0; i < args.size(); ++i) {
      const Spec spec = ParameterSpec(args[i], attrs[i], taken);
      UNIFIED_ASSIGN_OR_RETURN(Node* const parameter,
                               linker_.AddParameter(spec, std::move(attrs[i])));
      if (spec.name != args[i].name)
        linker_.NameList(args[i].name, {parameter});
      body_.parameters.push_back(parameter);
    }
    return absl::OkStatus();
  }

  // The user's name counts if the argument's name was made from it: TensorFlow
  // also notes serial numbers there, and one word for all variables.
  static Spec ParameterSpec(const ArgSpec& arg, const AttrMap& attrs,
                            absl::flat_hash_set<std::string>& taken) {
    Spec spec{.name = arg.name};
    if (arg.is_list()) return spec;
    spec.dtype = arg.dtype;
    const auto* shapes = attrs.FindAs<std::vector<Shape>>(kShapesAttr);
    if (shapes != nullptr && shapes->size() == 1) spec.shape = shapes->front();
    const auto* name = attrs.FindAs<std::string>(kUserNameAttr);
    if (name != nullptr && arg.name.starts_with(LegalArgumentName(*name)) &&
        CheckNodeName(*name).ok() && taken.insert(*name).second) {
      spec.name = *name;
    }
    return spec;
  }

  absl::Status ReadResults() {
    const NameMap sources = ToMap(message_.ret());
    for (const ArgSpec& arg : signature().outputs) {
      const auto source = sources.find(arg.name);
      if (source == sources.end()) {
        return InvalidArgument("result ", Quoted(arg.name), " has no value");
      }
      UNIFIED_RETURN_IF_ERROR(ReadResult(arg, source->second));
    }
    const auto* names =
        body_.attrs.FindAs<std::vector<std::string>>(kResultNamesAttr);
    if (names != nullptr && names->size() == body_.results.size()) {
      for (size_t i = 0; i < names->size(); ++i) {
        body_.results[i].name = (*names)[i];
      }
      body_.attrs.Erase(kResultNamesAttr);
    }
    return absl::OkStatus();
  }

  absl::Status ReadResult(const ArgSpec& arg, std::string_view source) {
    Ports ports;
    absl::Status status = linker_.Resolve(ParseFunctionInput(source), ports);
    if (status.ok() && ports.size() != 1) {
      status = InvalidArgument("it is one tensor, but ", Quoted(source),
                               " has ", ports.size());
    }
    if (!status.ok()) return Annotate(status, "result " + Quoted(arg.name));
    body_.results.push_back({arg.name, ports[0]});
    return DeclareResult(arg.name, ports[0], arg.dtype);
  }

  // In the signature's order, and then those that it leaves out.
  absl::Status ReadControlResults() {
    NameMap sources = ToMap(message_.control_ret());
    const auto& declared = message_.signature().control_output();
    std::vector<std::string> names(declared.begin(), declared.end());
    for (const auto& entry : message_.control_ret()) {
      names.push_back(entry.key());
    }
    for (const std::string& name : names) {
      const auto source = sources.extract(name);
      if (source.empty()) continue;
      Node* node = body_.graph.Find(source.mapped());
      if (node == nullptr) {
        return InvalidArgument("control result ", Quoted(name),
                               ": there is no node named ",
                               Quoted(source.mapped()));
      }
      body_.control_results.push_back({name, node});
    }
    return absl::OkStatus();
  }

  proto::FunctionDef& message_;
  FunctionBody body_;
  NodeLinker linker_;
};

class FunctionWriter {
 public:
  FunctionWriter(const FunctionBody& body, proto::FunctionDef& message,
                 const FunctionNamer& namer)
      : body_(body),
        signature_(WrittenSignature(body)),
        message_(message),
        namer_(namer),
        argument_of_(body.graph.size()),
        labels_(body.graph.size()) {}

  absl::Status Write() {
    if (signature_.inputs.size() != body_.parameters.size() ||
        signature_.outputs.size() != body_.results.size()) {
      return Internal("the declared signature does not fit the body");
    }
    ConstantsSize constants;
    constants.Add(body_.graph);
    UNIFIED_RETURN_IF_ERROR(constants.Check("FunctionDef"));
    UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(body_.other_fields, message_));
    SignatureToProto(signature_, *message_.mutable_signature());
    for (size_t i = 0; i < body_.parameters.size(); ++i) WriteParameter(i);
    for (const auto& node : body_.graph.nodes()) {
      if (argument_of_[node->id()] != nullptr) continue;
      UNIFIED_RETURN_IF_ERROR(WriteNode(*node));
    }
    WriteControlResults();
    return WriteResults();
  }

 private:
  const std::string& NameOf(const Node& node) const {
    const ArgSpec* argument = argument_of_[node.id()];
    return argument != nullptr ? argument->name : node.name();
  }

  absl::StatusOr<std::string> Spell(const Port& port) {
    const Node& node = *port.node;
    std::vector<std::string>& labels = labels_[node.id()];
    if (labels.empty()) labels = node.extras().output_labels;
    if (labels.empty() && argument_of_[node.id()] != nullptr)
      return NameOf(node);
    if (labels.empty()) {
      for (const auto& [name, size] : OutputArguments(node)) {
        for (int i = 0; i < size && std::ssize(labels) < node.num_outputs();
             ++i) {
          labels.push_back(name + ':' + std::to_string(i));
        }
      }
    }
    if (port.index >= std::ssize(labels)) {
      return Unimplemented("a FunctionDef needs the name of output ",
                           port.index, " of node ", Quoted(node.name()),
                           ", which is not", " known for its op ",
                           Quoted(node.op()));
    }
    const std::string& label = labels[port.index];
    return label.empty() ? NameOf(node) : NameOf(node) + ':' + label;
  }

  void WriteParameter(size_t position) {
    const Node& parameter = *body_.parameters[position];
    argument_of_[parameter.id()] = &signature_.inputs[position];
    AttrMap attrs = parameter.attrs();
    attrs.Erase("dtype");
    attrs.Erase("shape");
    if (const Shape& shape = parameter.outputs()[0].shape; shape.has_rank()) {
      attrs.Set(kShapesAttr, std::vector<Shape>{shape});
    }
    if (parameter.name() != NameOf(parameter)) {
      attrs.Set(kUserNameAttr, parameter.name());
    }
    if (attrs.empty()) return;
    proto::FunctionDef::ArgAttrEntry& entry = *message_.add_arg_attr();
    entry.set_key(static_cast<uint32_t>(position));
    AttrsToProto(attrs, *entry.mutable_value()->mutable_attr(), namer_);
  }

  absl::Status WriteNode(const Node& node) {
    proto::NodeDef& def = *message_.add_node_def();
    NodeToProtoWithoutInputs(node, def, namer_);
    for (const Port& input : node.inputs()) {
      UNIFIED_ASSIGN_OR_RETURN(*def.add_input(), Spell(input));
    }
    for (const Node* input : node.control_inputs()) {
      def.add_input("^" + NameOf(*input));
    }
    return absl::OkStatus();
  }

  void WriteControlResults() {
    std::vector<FunctionBody::ControlResult> results = body_.control_results;
    if (!body_.declared_signature) {
      for (Node* node : LooseEffects(body_)) {
        results.push_back({node->name(), node});
      }
    }
    absl::flat_hash_set<std::string> taken;
    for (auto& [name, node] : results) {
      while (!taken.insert(name).second)
        name += '_' + std::to_string(taken.size());
      message_.mutable_signature()->add_control_output(name);
      AddEntry(name, NameOf(*node), *message_.mutable_control_ret());
    }
  }

  absl::Status WriteResults() {
    std::vector<std::string> names;
    for (const auto& [name, port] : body_.results) {
      UNIFIED_ASSIGN_OR_RETURN(const std::string source, Spell(port));
      AddEntry(signature_.outputs[names.size()].name, source,
               *message_.mutable_ret());
      names.push_back(name);
    }
    AttrMap attrs = body_.attrs;
    if (!std::ranges::equal(names, signature_.outputs, {}, {},
                            &ArgSpec::name)) {
      attrs.Set(kResultNamesAttr, std::move(names));
    }
    AttrsToProto(attrs, *message_.mutable_attr(), namer_);
    return absl::OkStatus();
  }

  const FunctionBody& body_;
  const OpSignature signature_;
  proto::FunctionDef& message_;
  const FunctionNamer& namer_;
  // These go by a node's id. Only a parameter has an argument.
  std::vector<const ArgSpec*> argument_of_;
  std::vector<std::vector<std::string>> labels_;
};

absl::StatusOr<GraphFunctionPtr> ReadFunction(proto::FunctionDef& message,
                                              const FunctionLookup& lookup) {
  UNIFIED_RETURN_IF_ERROR(CheckNodeCount(
      int64_t{message.node_def_size()} + message.signature().input_arg_size(),
      "it"));
  UNIFIED_ASSIGN_OR_RETURN(OpSignature signature,
                           SignatureFromProto(message.signature()));
  return FunctionReader(message, std::move(signature)).Read(lookup);
}

}  // namespace

absl::StatusOr<GraphFunctionPtr> FunctionFromProto(
    proto::FunctionDef message, const FunctionLookup& lookup) {
  const std::string& name = message.signature().name();
  if (name.empty()) return InvalidArgument("the FunctionDef has no name");
  absl::StatusOr<GraphFunctionPtr> function = ReadFunction(message, lookup);
  if (function.ok()) return function;
  return Annotate(function.status(), "function " + Quoted(name));
}

absl::Status FunctionToProto(const FunctionBody& function,
                             proto::FunctionDef& message,
                             const FunctionNamer& namer) {
  return Annotate(FunctionWriter(function, message, namer).Write(),
                  "function " + Quoted(function.name));
}

}  // namespace unified
