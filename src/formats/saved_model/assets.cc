#include "formats/saved_model/assets.h"

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <system_error>

#include "formats/saved_model/model_files.h"

namespace unified {
namespace {

struct NotedAssets {
  static NotedAssets& Global() {
    static auto* const noted = new NotedAssets;
    return *noted;
  }

  std::mutex mutex;
  std::map<std::string, std::string> filename_by_path;
  // Each load from memory has a new folder, so these must not pile up.
  std::map<std::string, std::weak_ptr<const ModelFiles>> temporary_by_path;

  void ForgetEnded() {
    const std::lock_guard lock(mutex);
    std::erase_if(temporary_by_path, [this](const auto& entry) {
      return entry.second.expired() && filename_by_path.erase(entry.first) > 0;
    });
  }
};

bool LiesIn(const std::string& path, const std::string& folder) {
  std::error_code error;
  const auto way = std::filesystem::relative(path, folder, error);
  return !way.empty() && *way.begin() != "..";
}

}  // namespace

void NoteAssets(const MetaGraph& meta) {
  NotedAssets& noted = NotedAssets::Global();
  if (!meta.assets.empty()) noted.ForgetEnded();
  for (const AssetInfo& asset : meta.assets) {
    const std::string path = meta.files->AssetPath(asset.filename);
    if (!LiesIn(path, meta.files->folder())) continue;
    const std::lock_guard lock(noted.mutex);
    noted.filename_by_path[path] = asset.filename;
    if (meta.files->is_temporary()) noted.temporary_by_path[path] = meta.files;
  }
}

std::optional<Asset> AssetNamedBy(const Array& value) {
  if (value.dtype() != kString || value.shape().rank() != 0) {
    return std::nullopt;
  }
  NotedAssets& noted = NotedAssets::Global();
  const std::lock_guard lock(noted.mutex);
  const auto found =
      noted.filename_by_path.find(value.values<std::string>()[0]);
  if (found == noted.filename_by_path.end()) return std::nullopt;
  return Asset{found->first, found->second};
}

}  // namespace unified
