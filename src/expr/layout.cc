#include "expr/layout.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "core/status.h"
#include "unified_api/error.h"

namespace unified::internal {
namespace {

using Kind = Layout::Kind;

// "(tensor, {'b': absent, 'w': tensor})".
std::string Describe(const Layout& layout) {
  if (layout.kind == Kind::kTensor) return "tensor";
  if (layout.kind == Kind::kAbsent) return "absent";
  const bool is_map = layout.kind == Kind::kMap;
  std::vector<std::string> items;
  for (size_t i = 0; i < layout.items.size(); ++i) {
    items.push_back((is_map ? Quoted(layout.keys[i]) + ": " : "") +
                    Describe(layout.items[i]));
  }
  return is_map ? Cat('{', Join(items), '}') : Cat('(', Join(items), ')');
}

// A path starts anew at its first key, which says more than positions do.
void AppendPaths(const Layout& layout, const std::string& path, bool has_key,
                 std::vector<std::string>& paths) {
  if (layout.kind == Kind::kTensor) paths.push_back(path);
  for (size_t i = 0; i < layout.items.size(); ++i) {
    if (layout.kind == Kind::kMap) {
      AppendPaths(layout.items[i], (has_key ? path + "_" : "") + layout.keys[i],
                  true, paths);
    } else {
      AppendPaths(layout.items[i], Cat(path, '_', i), has_key, paths);
    }
  }
}

}  // namespace

void CheckLayout(std::string_view subject, const Layout& actual,
                 const Layout& wanted) {
  if (actual == wanted) return;
  Throw(InvalidArgument(subject, " ", Describe(actual),
                        ", but the structure must be ", Describe(wanted)));
}

void CheckReadableAs(const Layout& layout, Kind kind,
                     std::optional<size_t> count) {
  if (layout.kind == kind && (!count || count == layout.items.size())) return;
  Throw(InvalidArgument(Describe(layout), " cannot be read as ",
                        kind == Kind::kTensor ? "a Tensor"
                        : kind == Kind::kMap  ? "a map"
                        : count ? "a tuple of " + Count(*count, "item")
                                : "a vector"));
}

bool HasMap(const Layout& layout) {
  return layout.kind == Kind::kMap || std::ranges::any_of(layout.items, HasMap);
}

std::vector<std::string> NamesFromKeys(const Layout& layout,
                                       std::string_view stem) {
  std::vector<std::string> names;
  if (!HasMap(layout)) return names;
  AppendPaths(layout, std::string(stem), false, names);
  std::set<std::string> taken;
  for (std::string& name : names) {
    std::ranges::replace_if(
        name, [](char c) { return !absl::ascii_isalnum(c) && c != '/'; }, '_');
    if (!absl::ascii_isalnum(name[0])) name.insert(0, stem);
    const std::string wanted = name;
    for (int n = 1; !taken.insert(name).second; ++n) name = Cat(wanted, '_', n);
  }
  return names;
}

}  // namespace unified::internal
