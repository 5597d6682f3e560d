#include "formats/checkpoint/open.h"

#include <fnmatch.h>

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "core/quoted_list.h"
#include "core/status.h"
#include "formats/checkpoint/bundle.h"
#include "formats/checkpoint/slice_files.h"
#include "formats/file.h"
#include "formats/file_kind.h"
#include "formats/folder.h"
#include "graph/proto/message.h"

namespace unified {
namespace {

constexpr std::string_view kIndexEnding = ".index";
constexpr size_t kMostPrefixesListed = 8;

bool Matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

// The files whose names match the last part of `pattern`.
std::vector<std::string> Glob(const std::string& pattern) {
  if (Exists(pattern)) return {pattern};
  const std::string folder = FolderOf(pattern);
  std::vector<std::string> paths;
  for (const std::string& name :
       ListFolder(folder).value_or(std::vector<std::string>())) {
    if (Matches(pattern.substr(folder.size()), name)) {
      paths.push_back(folder + name);
    }
  }
  return paths;
}

absl::StatusOr<ByteSource> OpenFile(const std::string& prefix,
                                    const std::string& path,
                                    const FileAccess& access) {
  UNIFIED_RETURN_IF_ERROR(access.CheckReadCheckpoint(prefix, path));
  return WhileReading(path, ByteSource::Open(path));
}

absl::StatusOr<SortedTable> OpenSliceFile(ByteSource source) {
  UNIFIED_ASSIGN_OR_RETURN(SortedTable table,
                           SortedTable::Open(std::move(source)));
  UNIFIED_ASSIGN_OR_RETURN(const bool is_slice_file, IsSliceFile(table));
  if (is_slice_file) return table;
  return InvalidArgument(
      "it is the index of a V2 checkpoint, which must be named PREFIX.index "
      "and be given as PREFIX");
}

// `prefix`, or a pattern, if there is a checkpoint.
std::optional<std::string> AtPrefix(const std::string& prefix) {
  if (Exists(IndexPath(prefix)) || (Exists(prefix) && !IsFolder(prefix))) {
    return prefix;
  }
  std::string shards = prefix + R"(-?????-of-?????)";
  if (Glob(shards).empty()) return std::nullopt;
  return shards;
}

// A state file may come from a stranger, as a graph may, and has its rights.
bool MayName(const std::string& state_file, const std::string& prefix) {
  std::error_code error;
  const std::string home =
      std::filesystem::canonical(FolderOf(state_file) + ".", error);
  const AttrMap note = {{std::string(kLoadedFromAttr), home}};
  return FileAccess(note).CheckRead(FolderOf(prefix) + ".").ok();
}

absl::StatusOr<std::string> LatestIn(const std::string& state_file) {
  // ReadFile would wait for the writer of a pipe that came with the folder.
  UNIFIED_ASSIGN_OR_RETURN(
      const ByteSource source,
      WhileReading(state_file, ByteSource::Open(state_file)));
  UNIFIED_ASSIGN_OR_RETURN(
      const std::string text,
      WhileReading(state_file, source.Read(0, source.size())));
  proto::CheckpointState state;
  UNIFIED_RETURN_IF_ERROR(WhileReading(
      state_file, Explain(ParseTextMessage(text, state), "list of checkpoints",
                          FileKind::kCheckpointState, text)));
  const std::string& latest = state.model_checkpoint_path();
  const std::string folder = FolderOf(state_file);
  // The path is often one from the machine that saved, which may run Windows.
  const std::string beside =
      folder + latest.substr(latest.find_last_of("/\\") + 1);
  const bool is_absolute = latest.starts_with('/');
  const std::string stated = is_absolute ? latest : folder + latest;
  for (const std::string& prefix :
       {is_absolute ? beside : stated, beside, latest}) {
    if (!MayName(state_file, prefix)) continue;
    if (std::optional<std::string> found = AtPrefix(prefix)) return *found;
  }
  if (!MayName(state_file, stated)) {
    return absl::PermissionDeniedError(
        Cat(Quoted(state_file), " names the checkpoint ", Quoted(latest),
            ", which is not in its folder; if you trust it, give that path "
            "itself, or allow its folder with a FileAccessGrant, "
            "UNIFIED_ALLOW_READ or the tool's --allow-read"));
  }
  return NotFound(Quoted(state_file), " names the checkpoint ", Quoted(latest),
                  ", which does not exist");
}

// The prefixes of the bundles in a folder.
std::vector<std::string> BundlesIn(const std::string& folder) {
  std::vector<std::string> prefixes = Glob(Cat(folder, "*", kIndexEnding));
  for (std::string& path : prefixes) {
    path.resize(path.size() - kIndexEnding.size());
  }
  return prefixes;
}

absl::StatusOr<std::string> FindInFolder(const std::string& folder) {
  std::string of_model = folder + "variables/variables";
  if (Exists(IndexPath(of_model))) return of_model;
  const std::string state_file = folder + "checkpoint";
  const std::vector<std::string> prefixes = BundlesIn(folder);
  if (Exists(state_file) && !IsFolder(state_file)) {
    absl::StatusOr<std::string> latest = LatestIn(state_file);
    if (latest.ok() || prefixes.size() != 1) return latest;
  }
  if (prefixes.size() == 1) return prefixes.front();
  if (prefixes.empty()) {
    return NotFound("the folder ", Quoted(folder), " has no checkpoint");
  }
  return InvalidArgument("the folder ", Quoted(folder),
                         " has several checkpoints; name one of ",
                         QuotedList(prefixes, kMostPrefixesListed));
}

}  // namespace

absl::StatusOr<CheckpointReaderPtr> OpenCheckpoint(const std::string& prefix,
                                                   const FileAccess& access) {
  const std::string index_path = IndexPath(prefix);
  UNIFIED_RETURN_IF_ERROR(WhileReading(prefix, CheckPath(prefix)));
  UNIFIED_RETURN_IF_ERROR(access.CheckReadCheckpoint(prefix, index_path));
  if (Exists(index_path)) {
    UNIFIED_ASSIGN_OR_RETURN(BundleIndex index, BundleIndex::Read(index_path));
    return NewBundleReader(
        prefix, std::move(index), [prefix, access](int shard, int num_shards) {
          return OpenFile(prefix, ShardPath(prefix, shard, num_shards), access);
        });
  }
  std::vector<SortedTable> tables;
  for (const std::string& path : Glob(prefix)) {
    if (IsFolder(path)) continue;
    UNIFIED_ASSIGN_OR_RETURN(ByteSource source, OpenFile(prefix, path, access));
    UNIFIED_ASSIGN_OR_RETURN(
        SortedTable table,
        WhileReading(path, OpenSliceFile(std::move(source))));
    tables.push_back(std::move(table));
  }
  if (!tables.empty()) return NewSliceFileReader(prefix, std::move(tables));
  const std::vector<std::string> others = BundlesIn(FolderOf(prefix));
  return NotFound("there is no checkpoint ", Quoted(prefix), ", as ",
                  Quoted(index_path), " does not exist",
                  others.empty() ? ""
                                 : "; its folder has " +
                                       QuotedList(others, kMostPrefixesListed));
}

absl::StatusOr<std::string> FindCheckpoint(const std::string& path) {
  if (Exists(IndexPath(path))) return path;
  if (IsFolder(path)) {
    return FindInFolder(path.ends_with('/') ? path : path + "/");
  }
  const std::string ending = EndingOf(path);
  std::string stem = path.substr(0, path.size() - ending.size());
  if (ending == kIndexEnding || Matches(".data-[0-9]*-of-[0-9]*", ending)) {
    return stem;
  }
  if (ending == ".meta") return AtPrefix(stem).value_or(stem);
  if (KindOfFile(path).value_or(FileKind::kUnknown) ==
      FileKind::kCheckpointState) {
    return LatestIn(path);
  }
  return AtPrefix(path).value_or(path);
}

absl::StatusOr<CheckpointReaderPtr> OpenCheckpointInMemory(
    std::string_view index, std::vector<std::string_view> shards) {
  UNIFIED_ASSIGN_OR_RETURN(SortedTable first,
                           SortedTable::Open(ByteSource(index)));
  UNIFIED_ASSIGN_OR_RETURN(const bool is_slice_file, IsSliceFile(first));
  if (is_slice_file) {
    std::vector<SortedTable> tables = {std::move(first)};
    for (const std::string_view shard : shards) {
      UNIFIED_ASSIGN_OR_RETURN(SortedTable table,
                               OpenSliceFile(ByteSource(shard)));
      tables.push_back(std::move(table));
    }
    return NewSliceFileReader("", std::move(tables));
  }
  UNIFIED_ASSIGN_OR_RETURN(BundleIndex parsed, BundleIndex::Parse(first));
  return NewBundleReader(
      "", std::move(parsed),
      [shards = std::move(shards)](
          int shard, int num_shards) -> absl::StatusOr<ByteSource> {
        if (shard < std::ssize(shards)) return ByteSource(shards[shard]);
        return NotFound("it has ", Count(num_shards, "shard"), ", but only ",
                        shards.size(), " came with the index");
      });
}

}  // namespace unified
