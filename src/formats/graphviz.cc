#include "formats/graphviz.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/status.h"
#include "formats/file.h"

namespace unified {
namespace {

// The child's streams are files in memory. Unlike pipes they cannot fill up, or
// raise SIGPIPE here.
struct Streams {
  Descriptor input{memfd_create("dot-input", MFD_CLOEXEC)};
  Descriptor output{memfd_create("dot-output", MFD_CLOEXEC)};
  Descriptor errors{memfd_create("dot-errors", MFD_CLOEXEC)};
};

const Descriptor& Rewound(const Descriptor& file) {
  lseek(file.number(), 0, SEEK_SET);
  return file;
}

absl::Status RunDot(const Streams& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, Rewound(streams.input).number(),
                                   STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.output.number(),
                                   STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.errors.number(),
                                   STDERR_FILENO);
  char program[] = "dot";
  char format[] = "-Tsvg";
  char* const arguments[] = {program, format, nullptr};
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, program, &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) {
    return FailedPrecondition(
        "drawing needs Graphviz's program 'dot', which is not on the PATH; "
        "install the package graphviz, or write a .dot file");
  }
  if (error != 0) return Annotate(SystemError(error), "cannot start 'dot'");
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> RenderSvg(std::string_view drawing) {
  const Streams streams;
  if (!streams.input.is_open() || !streams.output.is_open() ||
      !streams.errors.is_open()) {
    return SystemError(errno);
  }
  UNIFIED_RETURN_IF_ERROR(WriteAll(streams.input.number(), {drawing}));
  UNIFIED_RETURN_IF_ERROR(RunDot(streams));
  // The picture decides, not the exit status: a host that ignores SIGCHLD gets
  // none, and dot also fails when it has merely routed an edge badly.
  UNIFIED_ASSIGN_OR_RETURN(std::string svg, Rewound(streams.output).ReadAll());
  if (svg.ends_with("</svg>\n")) return svg;
  UNIFIED_ASSIGN_OR_RETURN(std::string errors,
                           Rewound(streams.errors).ReadAll());
  errors.erase(std::ranges::find(errors, '\n'), errors.end());
  return FailedPrecondition("Graphviz's 'dot' drew nothing",
                            errors.empty() ? "" : ": ", errors);
}

}  // namespace unified
