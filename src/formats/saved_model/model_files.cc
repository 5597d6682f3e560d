#include "formats/saved_model/model_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "core/quoted_list.h"
#include "core/status.h"
#include "formats/byte_source.h"
#include "formats/file.h"
#include "formats/file_kind.h"
#include "formats/folder.h"
#include "formats/saved_model/meta_graph.h"
#include "formats/saved_model/model_messages.h"
#include "unified/proto/saved_model.pb.h"

namespace unified {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMetaEnding = ".meta";

bool IsRegularFile(const std::string& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

// Changes when the file is replaced or written. "" if it cannot be found.
std::string VersionOfFile(const std::string& path) {
  struct stat info;
  if (stat(path.c_str(), &info) != 0) return "";
  return Cat(info.st_ino, ' ', info.st_mtim.tv_sec, ' ', info.st_mtim.tv_nsec);
}

bool HasSavedModelName(const std::string& path) {
  const std::string name = fs::path(path).filename();
  return name == kBinaryModelFile || name == kTextModelFile;
}

bool StartsLikeMetaGraph(const std::string& path) {
  const absl::StatusOr<ByteSource> source = ByteSource::Open(path);
  if (!source.ok()) return false;
  const uint64_t size = std::min<uint64_t>(source->size(), kMetaGraphHeadSize);
  return LooksLikeMetaGraph(source->Read(0, size).value_or(""));
}

bool HoldsSavedModel(const std::string& file) {
  return KindOfFile(file).value_or(FileKind::kUnknown) == FileKind::kSavedModel;
}

absl::StatusOr<std::string> GraphsInFolder(const std::string& folder) {
  UNIFIED_ASSIGN_OR_RETURN(std::vector<std::string> names, ListFolder(folder));
  const auto within = [&](std::string_view name) {
    return (fs::path(folder) / name).string();
  };
  for (const std::string_view name : {kBinaryModelFile, kTextModelFile}) {
    if (std::ranges::count(names, name) > 0) return within(name);
  }
  std::vector<std::string> choices;
  for (const std::string& name : names) {
    if (name.ends_with(kMetaEnding)) choices.push_back(name);
  }
  if (choices.size() == 1) return within(choices[0]);
  // A server's folder has a SavedModel for each version.
  for (const std::string& name : names) {
    if (Exists(Cat(within(name), '/', kBinaryModelFile))) {
      choices.push_back(name);
    }
  }
  for (std::string& choice : choices) choice = Quoted(within(choice));
  return WhileReading(
      folder,
      NotFound("the folder has no ", kBinaryModelFile, " or ", kTextModelFile,
               choices.empty() ? "" : "; name one of ", Join(choices)));
}

absl::StatusOr<std::string> FindGraphs(const std::string& path) {
  if (IsFolder(path)) return GraphsInFolder(path);
  return MetaGraphBeside(path).value_or(path);
}

// What Checkpoint::Open takes for the values that go with a MetaGraph, or "".
std::string CheckpointBeside(const std::string& meta,
                             const std::string& folder) {
  fs::path prefix = fs::path(folder) / fs::path(meta).filename();
  prefix.replace_extension();
  if (Exists(prefix.string() + ".index")) return prefix;
  if (fs::path(meta).has_extension() && IsRegularFile(prefix)) return prefix;
  const std::string first_shard = prefix.filename().string() + "-00000-of-";
  for (const std::string& name :
       ListFolder(folder).value_or(std::vector<std::string>())) {
    if (name.starts_with(first_shard)) {
      return prefix.string() + "-?????" + "-of-?????";
    }
    // Opening it says that its index is missing.
    if (name.starts_with(prefix.filename().string() + ".data-")) return prefix;
  }
  return Exists(folder + "/checkpoint") ? folder : "";
}

}  // namespace

std::optional<std::string> MetaGraphBeside(const std::string& path) {
  // Other programs put .meta files of their own beside models.
  if (IsRegularFile(path) && !path.ends_with(".index") &&
      KindOfFile(path).value_or(FileKind::kUnknown) != FileKind::kCheckpoint) {
    return std::nullopt;
  }
  const std::string meta = Cat(absl::StripSuffix(path, ".index"), kMetaEnding);
  return Exists(meta) ? std::optional(meta) : std::nullopt;
}

bool HoldsMetaGraph(const std::string& path) {
  if (IsFolder(path)) return GraphsInFolder(path).ok();
  if (!IsRegularFile(path)) return false;
  return HasSavedModelName(path) || path.ends_with(kMetaEnding) ||
         HoldsSavedModel(path) || StartsLikeMetaGraph(path);
}

absl::Status CheckAssetName(std::string_view filename) {
  const fs::path path(filename);
  if (!path.empty() && path.is_relative() &&
      std::ranges::count(path, fs::path("..")) == 0 &&
      filename.find('\0') == std::string_view::npos) {
    return absl::OkStatus();
  }
  return InvalidArgument("the asset ", Quoted(filename),
                         " is not a path below the model's folder ",
                         Quoted(kAssetsFolder));
}

absl::StatusOr<std::shared_ptr<const ModelFiles>> ModelFiles::Open(
    const std::string& path, const std::string& checkpoint) {
  auto files = std::make_shared<ModelFiles>();
  UNIFIED_ASSIGN_OR_RETURN(files->path_, FindGraphs(path));
  files->is_saved_model_ =
      HasSavedModelName(files->path_) || HoldsSavedModel(files->path_);
  std::error_code error;
  files->folder_ = fs::absolute(files->path_, error).parent_path();
  if (error) return WhileReading(path, SystemError(error.value()));

  files->checkpoint_ = checkpoint;
  if (!checkpoint.empty()) {
    // A model without variables would never look at it.
    UNIFIED_RETURN_IF_ERROR(Checkpoint::Open(checkpoint).status());
    return files;
  }
  if (!files->is_saved_model_) {
    files->checkpoint_ = CheckpointBeside(files->path_, files->folder_);
    // The folder's latest checkpoint cannot stand in for one that was named.
    if (files->checkpoint_ == files->folder_ && !IsFolder(path) &&
        path != files->path_) {
      files->checkpoint_ = path;
    }
  } else if (std::string prefix = Cat(files->folder_, '/', kVariablesPrefix);
             Exists(prefix + ".index")) {
    files->checkpoint_ = std::move(prefix);
    files->version_ = VersionOfFile(files->path_);
  }
  return files;
}

absl::StatusOr<std::shared_ptr<const ModelFiles>> ModelFiles::InMemory(
    const FilesInMemory& given, const std::string& checkpoint) {
  auto files = std::make_shared<ModelFiles>();
  files->path_ =
      given.contains(kBinaryModelFile) ? kBinaryModelFile : kTextModelFile;
  if (!given.contains(files->path_)) {
    std::vector<std::string_view> names;
    for (const auto& [name, bytes] : given) names.push_back(name);
    return NotFound("there is no ", Quoted(kBinaryModelFile), " or ",
                    Quoted(kTextModelFile),
                    " among the files given: ", QuotedList(names));
  }
  files->checkpoint_ = checkpoint;
  files->memory_ = given;
  UNIFIED_RETURN_IF_ERROR(files->WriteAssets());
  return files;
}

absl::Status ModelFiles::WriteAssets() {
  const std::string start = Cat(kAssetsFolder, '/');
  for (const auto& [name, bytes] : memory_) {
    if (!name.starts_with(start) || name.ends_with('/')) continue;
    const std::string filename = name.substr(start.size());
    UNIFIED_RETURN_IF_ERROR(CheckAssetName(filename));
    if (folder_.empty()) {
      std::error_code error;
      std::string pattern = fs::absolute(
          fs::temp_directory_path(error) / "unified-XXXXXX", error);
      if (mkdtemp(pattern.data()) == nullptr) {
        return WhileWriting(pattern, SystemError(errno));
      }
      folder_ = std::move(pattern);
    }
    const fs::path path = AssetPath(filename);
    UNIFIED_RETURN_IF_ERROR(MakeFolders(path.parent_path()));
    UNIFIED_RETURN_IF_ERROR(WriteFile(path, bytes));
  }
  return absl::OkStatus();
}

ModelFiles::~ModelFiles() {
  if (!memory_.empty() && !folder_.empty()) RemoveFolder(folder_);
}

std::string ModelFiles::AssetPath(std::string_view filename) const {
  return fs::path(folder_) / kAssetsFolder / filename;
}

absl::Status ModelFiles::ReadGraphs(proto::SavedModel& graphs) const {
  std::string file;
  if (memory_.empty()) {
    UNIFIED_ASSIGN_OR_RETURN(
        file, is_saved_model_ ? ReadRegularFile(path_) : ReadFile(path_));
  }
  const std::string_view bytes = memory_.empty() ? file : memory_.at(path_);
  return WhileReading(path_,
                      is_saved_model_
                          ? ParseSavedModel(bytes, graphs)
                          : ParseMetaGraph(bytes, path_.ends_with(kMetaEnding),
                                           *graphs.add_meta_graphs()));
}

absl::StatusOr<std::optional<Checkpoint>> ModelFiles::OpenCheckpoint() const {
  if (checkpoint_.empty()) return CheckpointInMemory();
  UNIFIED_ASSIGN_OR_RETURN(Checkpoint checkpoint,
                           Checkpoint::Open(checkpoint_));
  // One save's graph must not get another's variables.
  if (!version_.empty() && VersionOfFile(path_) != version_) {
    return WhileReading(
        path_, absl::AbortedError("it was replaced while it was being loaded"));
  }
  return checkpoint;
}

absl::StatusOr<std::optional<Checkpoint>> ModelFiles::CheckpointInMemory()
    const {
  const auto index = memory_.find(Cat(kVariablesPrefix, ".index"));
  if (index == memory_.end()) return std::nullopt;
  const std::string start = Cat(kVariablesPrefix, ".data-");
  std::vector<std::string_view> shards;
  for (const auto& [name, bytes] : memory_) {
    if (name.starts_with(start)) shards.push_back(bytes);
  }
  return WhileReading(index->first,
                      Checkpoint::FromBytes(index->second, std::move(shards)));
}

}  // namespace unified
