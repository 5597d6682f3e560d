// Where the parts of a model lie: its graphs, its checkpoint and its assets.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_MODEL_FILES_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_MODEL_FILES_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/checkpoint.h"
#include "unified_api/saved_model.h"

namespace unified {
namespace proto {
class SavedModel;
}  // namespace proto

// Paths within a SavedModel's folder.
inline constexpr std::string_view kBinaryModelFile = "saved_model.pb";
inline constexpr std::string_view kTextModelFile = "saved_model.pbtxt";
inline constexpr std::string_view kVariablesPrefix = "variables/variables";
inline constexpr std::string_view kAssetsFolder = "assets";

class ModelFiles {
 public:
  // `path` is as for Load. A `checkpoint` other than "" replaces the model's.
  static absl::StatusOr<std::shared_ptr<const ModelFiles>> Open(
      const std::string& path, const std::string& checkpoint);
  // Only folder() and AssetPath may be used once the bytes are gone.
  static absl::StatusOr<std::shared_ptr<const ModelFiles>> InMemory(
      const FilesInMemory& given, const std::string& checkpoint);

  ModelFiles() = default;
  ModelFiles(const ModelFiles&) = delete;
  ModelFiles& operator=(const ModelFiles&) = delete;
  ~ModelFiles();

  // The file that holds the graphs.
  const std::string& path() const { return path_; }
  // False for a MetaGraph that stands alone.
  bool is_saved_model() const { return is_saved_model_; }
  // Whether a checkpoint on the disk was found or given.
  bool has_checkpoint() const { return !checkpoint_.empty(); }
  // An absolute path; "" for a model in memory without assets.
  const std::string& folder() const { return folder_; }
  // Whether that folder ends with this object.
  bool is_temporary() const { return !memory_.empty(); }
  std::string AssetPath(std::string_view filename) const;

  // A MetaGraph that stands alone becomes the only one of `graphs`.
  absl::Status ReadGraphs(proto::SavedModel& graphs) const;
  // Nothing if the model has none.
  absl::StatusOr<std::optional<Checkpoint>> OpenCheckpoint() const;

 private:
  absl::Status WriteAssets();
  absl::StatusOr<std::optional<Checkpoint>> CheckpointInMemory() const;

  std::string path_;
  bool is_saved_model_ = true;
  std::string folder_;
  std::string checkpoint_;
  // Of the graphs' file, if the checkpoint was saved together with it.
  std::string version_;
  // With any of these, the folder is a temporary one.
  FilesInMemory memory_;
};

// The .meta file of the checkpoint whose prefix or index `path` is, if it has
// one.
std::optional<std::string> MetaGraphBeside(const std::string& path);

// Fails unless `filename` stays below the folder that it is appended to.
absl::Status CheckAssetName(std::string_view filename);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_MODEL_FILES_H_
