#include "tests/safety/faults/saved_things.h"

#include <string>
#include <vector>

#include "core/status.h"
#include "formats/array_files.h"
#include "formats/file.h"
#include "formats/folder.h"
#include "formats/model_export.h"
#include "tests/formats/saved_model/model_text.h"
#include "unified_api/saved_model.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

// It gives w * x and the text of its asset.
void WriteSourceModel(int version, const std::string& folder) {
  namespace text = model_text;
  const std::string nodes = text::ScalingNodes() +
                            text::Const("file", "DT_STRING", "") +
                            text::Op("note", "ReadFile", {"file"});
  const std::string rest = Cat(
      text::kSaver,
      text::SignatureDef("serve", text::Port("inputs", "x", "x") +
                                      text::Port("outputs", "y", "y") +
                                      text::Port("outputs", "note", "note")),
      "asset_file_def { tensor_info { name: 'file' } filename: 'note' }");
  OrThrow(MakeFolders(folder + "/assets"));
  OrThrow(WriteFile(folder + "/assets/note", Cat("note ", version)));
  OrThrow(SaveCheckpoint(folder + "/variables/variables",
                         {{"w", Constant(1.5 * version).array()}}));
  OrThrow(WriteFile(folder + "/saved_model.pbtxt",
                    text::SavedModelOf({text::MetaGraphDef(nodes, rest)})));
}

SavedThing::Saver MakeSavedModel(int version, const std::string& workshop) {
  WriteSourceModel(version, workshop);
  const Function inner = Load(workshop).signature();
  const Function outer = Trace("outer", [&] {
    const Outputs outputs = inner(2.0);
    return std::tuple(outputs[0], outputs[1], Constant(version));
  });
  return [outer](const std::string& path) { Save(path, {{"outer", outer}}); };
}

SavedThing::Reader CallerOf(const Function& function) {
  return [function]() -> std::vector<Tensor> { return function(); };
}

Function Scaled(int version) {
  const Variable scale("scale", Constant({1.0 * version, 2.0}));
  return Trace("scaled", [&] { return scale * (version + 0.5); });
}

SavedThing::Saver MakeGraph(int version, const std::string& /*workshop*/) {
  return
      [graph = Scaled(version)](const std::string& path) { graph.Save(path); };
}

SavedThing::Saver MakeExport(int version, const std::string& workshop) {
  const std::string source = workshop + "/source.pb";
  Scaled(version).Save(source);
  return [source](const std::string& path) {
    ExportModel({source}, {.destination = path});
  };
}

SavedThing::Reader LoadGraph(const std::string& path) {
  return CallerOf(Function::Load(path));
}

SavedThing ArraysThing(const std::string& label, const std::string& name,
                       bool with_second, bool with_text) {
  const auto make = [=](int version, const std::string& /*workshop*/) {
    NamedArrays arrays = {{"a", Constant({version, 7}).array()}};
    if (with_second) arrays.emplace_back("b", Constant(0.5 * version).array());
    if (with_text) arrays.emplace_back("c", Constant(Cat(version)).array());
    return [arrays](const std::string& path) {
      OrThrow(SaveArrays(path, arrays));
    };
  };
  const auto load = [](const std::string& path) {
    return [arrays = OrThrow(LoadArrays(path))] {
      std::vector<Tensor> tensors;
      for (const auto& [key, array] : arrays) tensors.emplace_back(array);
      return tensors;
    };
  };
  return {label, name, make, load};
}

}  // namespace

std::string SavedThing::Show(const std::string& path) const {
  return Join(load(path)());
}

SavedThing SavedModelThing() {
  return {"SavedModel", "model", MakeSavedModel, [](const std::string& path) {
            return CallerOf(Load(path).signature());
          }};
}

std::vector<SavedThing> SavedThings() {
  return {SavedModelThing(),
          {"GraphDef", "graph.pb", MakeGraph, LoadGraph},
          {"Export", "graph.pbtxt", MakeExport, LoadGraph},
          ArraysThing("Checkpoint", "arrays.ckpt", true, true),
          ArraysThing("Npy", "array.npy", false, false),
          ArraysThing("Npz", "arrays.npz", true, false),
          ArraysThing("Safetensors", "arrays.safetensors", true, false)};
}

}  // namespace unified
