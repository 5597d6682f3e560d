#include "formats/saved_model/object_graph.h"

#include <vector>

#include "graph/proto/tensor_proto.h"

namespace unified {
namespace {

// The identifiers under which Python finds its classes.
constexpr std::string_view kPlainObject = "_generic_user_object";
constexpr std::string_view kList = "trackable_list_wrapper";
constexpr std::string_view kSignatureMap = "signature_map";

void Describe(const Spec& spec, proto::StructuredValue& value) {
  proto::StructuredValue::TensorSpec& tensor =
      *value.mutable_tensor_spec_value();
  tensor.set_name(spec.name);
  tensor.set_dtype(DTypeToProto(spec.dtype));
  ShapeToProto(spec.shape, *tensor.mutable_shape());
}

void DescribeByName(const std::vector<Spec>& specs,
                    proto::StructuredValue& value) {
  proto::StructuredValue::Dict& dict = *value.mutable_dict_value();
  for (const Spec& spec : specs) {
    proto::StructuredValue::Dict::Entry& entry = *dict.add_fields();
    entry.set_key(spec.name);
    Describe(spec, *entry.mutable_value());
  }
}

class ObjectWriter {
 public:
  explicit ObjectWriter(proto::SavedObjectGraph& objects) : objects_(objects) {}

  std::string Write(const SavedParts& parts) && {
    const int root = AddUserObject(kPlainObject);
    variables_ = Link(root, "variables", AddUserObject(kList));
    trainable_ = Link(root, "trainable_variables", AddUserObject(kList));
    const int others = Link(root, "_resources", AddUserObject(kList));
    const int signatures =
        Link(root, "signatures", AddUserObject(kSignatureMap));
    std::vector<int> ids;
    for (const SavedState& state : parts.states) {
      ids.push_back(std::visit([&](const auto& s) { return Add(s); }, state));
      if (!std::holds_alternative<SavedVariable>(state)) {
        Append(others, ids.back());
      }
    }
    for (const SavedSignature& signature : parts.signatures) {
      Link(signatures, signature.name, AddSignature(signature, ids));
    }
    return twins_.SerializeAsString();
  }

 private:
  int NewObject() {
    objects_.add_nodes();
    twins_.add_nodes();
    return objects_.nodes_size() - 1;
  }

  proto::SavedObject& object(int id) { return *objects_.mutable_nodes(id); }

  // Returns `child`.
  int Link(int parent, const std::string& name, int child) {
    proto::ObjectReference& edge = *object(parent).add_children();
    edge.set_node_id(child);
    edge.set_local_name(name);
    *twins_.mutable_nodes(parent)->add_children() = edge;
    return child;
  }

  void Append(int list, int item) {
    Link(list, std::to_string(object(list).children_size()), item);
  }

  int AddUserObject(std::string_view identifier) {
    const int id = NewObject();
    proto::SavedObject::UserObject& user = *object(id).mutable_user_object();
    user.set_identifier(std::string(identifier));
    user.mutable_version()->set_producer(1);
    user.mutable_version()->set_min_consumer(1);
    return id;
  }

  // The function takes `inputs` by name, and then the objects in `bound`.
  int AddFunction(const GraphFunction& function,
                  const std::vector<Spec>& inputs,
                  const std::vector<int>& bound) {
    const int id = NewObject();
    proto::SavedObject::Function& bare =
        *object(id).mutable_bare_concrete_function();
    bare.set_concrete_function_name(function.name());
    for (const Spec& input : inputs) bare.add_argument_keywords(input.name);
    // As in TensorFlow's own signatures, a lone input needs no name.
    bare.set_allowed_positional_arguments(inputs.size() == 1 ? 1 : 0);

    auto& entry = *objects_.add_concrete_functions();
    entry.set_key(function.name());
    proto::SavedConcreteFunction& concrete = *entry.mutable_value();
    concrete.mutable_bound_inputs()->Add(bound.begin(), bound.end());
    proto::StructuredValue::Tuple& arguments =
        *concrete.mutable_canonicalized_input_signature()
             ->mutable_tuple_value();
    arguments.add_values()->mutable_tuple_value();
    DescribeByName(inputs, *arguments.add_values());
    return id;
  }

  // Of the function that was added last.
  proto::StructuredValue& results() {
    return *objects_.mutable_concrete_functions()
                ->rbegin()
                ->mutable_value()
                ->mutable_output_signature();
  }

  int AddSignature(const SavedSignature& signature,
                   const std::vector<int>& ids) {
    std::vector<int> bound;
    bound.reserve(signature.states.size());
    for (const int state : signature.states) bound.push_back(ids[state]);
    const int id = AddFunction(*signature.function, signature.inputs, bound);
    DescribeByName(signature.outputs, results());
    return id;
  }

  int Add(const SavedVariable& saved) {
    const int id = NewObject();
    proto::SavedObject::Variable& variable = *object(id).mutable_variable();
    variable.set_name(saved.spec.name);
    variable.set_dtype(DTypeToProto(saved.spec.dtype));
    ShapeToProto(saved.spec.shape, *variable.mutable_shape());
    variable.set_trainable(saved.trainable);
    auto& value = *twins_.mutable_nodes(id)->add_attributes();
    value.set_name("VARIABLE_VALUE");
    value.set_full_name(saved.spec.name);
    value.set_checkpoint_key(saved.key);
    Append(variables_, id);
    if (saved.trainable) Append(trainable_, id);
    return id;
  }

  int Add(const SavedTable& table) {
    const int id = NewObject();
    object(id).mutable_resource();
    Link(id, "_create_resource", AddFunction(*table.creator, {}, {}));
    Describe({kResource, {}}, results());
    Link(id, "_initialize", AddFunction(*table.filler, {}, {id}));
    results().mutable_tuple_value();
    return id;
  }

  int Add(const Asset& /*asset*/) {
    const int id = NewObject();
    object(id).mutable_asset()->set_asset_file_def_index(num_assets_++);
    return id;
  }

  proto::SavedObjectGraph& objects_;
  proto::TrackableObjectGraph twins_;
  int variables_ = 0;
  int trainable_ = 0;
  int num_assets_ = 0;
};

}  // namespace

std::string WriteObjects(const SavedParts& parts,
                         proto::SavedObjectGraph& objects) {
  return ObjectWriter(objects).Write(parts);
}

}  // namespace unified
