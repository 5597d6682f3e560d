// The ops that read and write whole files.

#include <string>
#include <utility>

#include "core/file_access.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "formats/file.h"
#include "formats/folder.h"
#include "ops/int_inputs.h"

namespace unified {
namespace {

absl::Status ReadShapes(ShapeContext& c) {
  c.set_output(0, {});
  return CheckScalar(c, 0, "filename");
}

absl::Status Read(KernelContext& c, const FileAccess& access) {
  const std::string& path = c.input(0).values<std::string>()[0];
  UNIFIED_RETURN_IF_ERROR(access.CheckRead(path));
  UNIFIED_ASSIGN_OR_RETURN(Array contents, Array::Allocate(kString, {}));
  UNIFIED_ASSIGN_OR_RETURN(contents.mutable_values<std::string>()[0],
                           ReadRegularFile(path));
  c.set_output(0, std::move(contents));
  return absl::OkStatus();
}

absl::Status WriteShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 0, "filename"));
  return CheckScalar(c, 1, "contents");
}

absl::Status Write(KernelContext& c, const FileAccess& access) {
  const std::string& path = c.input(0).values<std::string>()[0];
  UNIFIED_RETURN_IF_ERROR(access.CheckWrite(path));
  UNIFIED_RETURN_IF_ERROR(MakeFolders(FolderOf(path)));
  return WriteFile(path, c.input(1).values<std::string>()[0]);
}

const OpFamily kFileOps([](OpRegistry& ops) {
  // An effect, unlike TensorFlow's: folded, it would miss what is written
  // later.
  ops.Add("ReadFile", "The bytes of a file.")
      .Inputs({"filename: string"})
      .Outputs({"contents: string"})
      .Stateful()
      .Shapes(ReadShapes)
      .Kernel(FileKernel{Read});
  ops.Add("WriteFile", "Replaces a file in one step, and makes its folder.")
      .Inputs({"filename: string", "contents: string"})
      .Stateful()
      .Shapes(WriteShapes)
      .Kernel(FileKernel{Write});
});

}  // namespace
}  // namespace unified
