// The rule of <unified_api/file_access.h>, for ops and for those who load and
// run graphs.
//
// A node that touches files gets a note when it is parsed, which says where it
// came from. The note follows it through inlining and gradients, so the rule
// holds wherever the node ends up. A file can neither set nor remove it.

#ifndef UNIFIED_API_SRC_CORE_FILE_ACCESS_H_
#define UNIFIED_API_SRC_CORE_FILE_ACCESS_H_

#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/op_context.h"
#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/attr.h"

namespace unified {

// What one op may do. Paths are judged by where they lead, after `..` and
// symbolic links, and a refusal does not tell whether the file exists.
class FileAccess {
 public:
  explicit FileAccess(const AttrMap& attrs);

  // Whether the op came from a file. If not, all checks pass.
  bool is_loaded() const { return folder_ != nullptr; }

  absl::Status CheckRead(const std::string& path) const;
  absl::Status CheckWrite(const std::string& path) const;

  // For a file of the checkpoint `prefix`.
  absl::Status CheckReadCheckpoint(const std::string& prefix,
                                   const std::string& path) const;
  // For making and removing files whose names start with `prefix`. Those must
  // be replaced, not written through, as they may be links.
  absl::Status CheckWriteCheckpoint(const std::string& prefix) const;

 private:
  const std::string* folder_;
};

// The kernel of an op that touches files: `.Kernel(FileKernel{Append})`. It is
// by this type that such ops are known.
struct FileKernel {
  absl::Status operator()(KernelContext& c) const {
    return run(c, FileAccess(c.attrs()));
  }

  absl::Status (*run)(KernelContext&, const FileAccess&);
};

// The note: the node's own folder, or "" if it has none.
inline constexpr std::string_view kLoadedFromAttr = "_loaded_from";

// A trace passes strings to a loaded function only when it runs, by which time
// the call has been inlined. So the tracer puts an Assert that holds before the
// call, with those strings as its data and with this note.
inline constexpr std::string_view kFeedsPathsAttr = "_feeds_paths";

// Neither note belongs in a file.
void EraseFileNotes(AttrMap& attrs);

// Gives a parsed node the right notes, whatever the file said.
void NoteLoaded(std::string_view op, AttrMap& attrs);

// While it lives, nodes that this thread parses have `folder` as their own.
class LoadingFrom {
 public:
  // "" is the working directory.
  explicit LoadingFrom(const std::string& folder);
  LoadingFrom(const LoadingFrom&) = delete;
  LoadingFrom& operator=(const LoadingFrom&) = delete;
  ~LoadingFrom();

 private:
  std::string folder_;
  const std::string* outer_;
};

// While it lives, the strings among `arguments` are the paths that the caller
// feeds on this thread. Only the outermost one counts: what is passed to calls
// inside it is of the graph's own making.
class FedPaths {
 public:
  explicit FedPaths(absl::Span<const Handle> arguments);
  FedPaths(const FedPaths&) = delete;
  FedPaths& operator=(const FedPaths&) = delete;
  ~FedPaths();

  // Counts the strings of `arrays` as fed, until the outermost one ends.
  static void Add(absl::Span<const Array> arrays);
  // Whether `argument` is one that the caller feeds.
  static bool Include(const Handle& argument);
  // For a value that a file gives and a call is passed, as an input's default
  // is: it never counts as fed.
  static void Exclude(const Array& value);

 private:
  friend class FileAccess;

  // Whether a checkpoint with this resolved prefix is under a fed path.
  static bool Cover(std::string_view prefix);

  absl::Span<const Handle> arguments_;
  std::set<std::string> added_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_FILE_ACCESS_H_
