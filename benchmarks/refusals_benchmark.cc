// The time and the memory that the tool takes to deal with greedy files, under
// the default limits. It fails if a case crashes, or takes over a second of CPU
// time or 100 MB.
//
//   build/bin/refusals_benchmark build/bin/unified

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "tests/safety/greedy_graphs.h"
#include "tests/safety/zip_bomb.h"

namespace {

namespace fs = std::filesystem;
namespace greedy = unified::greedy;

constexpr int kCannotStart = 127;

void Write(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

// Prints a row, with the start of what the tool complained of. Returns whether
// the tool kept within the bounds.
bool Measure(std::string tool, std::vector<std::string> arguments) {
  std::string command;
  std::vector<char*> argv = {tool.data()};
  for (std::string& argument : arguments) {
    command += argument + " ";
    argv.push_back(argument.data());
  }
  argv.push_back(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    dup2(creat("out", S_IRWXU), STDOUT_FILENO);
    dup2(creat("err", S_IRWXU), STDERR_FILENO);
    execv(argv[0], argv.data());
    _exit(kCannotStart);
  }
  int status = 0;
  rusage usage = {};
  wait4(child, &status, 0, &usage);
  const auto milliseconds = [](const timeval& time) {
    return time.tv_sec * 1000 + time.tv_usec / 1000;
  };
  std::string complaint;
  std::getline(std::ifstream("err"), complaint);
  const int64_t cpu_ms =
      milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime);
  const int64_t megabytes = usage.ru_maxrss * 1024 / 1'000'000;
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  std::printf("%-48s %6ld %6ld %5d  %.60s\n", command.c_str(), cpu_ms,
              megabytes, code, complaint.c_str());
  return code != -1 && code != kCannotStart && cpu_ms <= 1000 &&
         megabytes <= 100;
}

void WriteFiles() {
  Write("1tb.pbtxt", greedy::TerabyteConstant());
  Write("1.9gb.pbtxt", greedy::RepeatedConstants(475'000'000));
  Write("1000x1gb.pbtxt", greedy::RepeatedConstants(250'000'000, 1000));
  Write("recursion.pbtxt", greedy::EndlessRecursion());
  Write("recursion_in_if.pbtxt", greedy::Triangle(false, false));
  Write("doubling.pbtxt", greedy::Doubling(40));
  Write("doubling_in_if.pbtxt", greedy::Doubling(40, true));
  Write("bomb.npz", greedy::NpzOfZeros(4000));
  fs::create_directory("asset");
  Write("asset/saved_model.pbtxt", greedy::ModelWithAsset("../../out"));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: refusals_benchmark TOOL\n", stderr);
    return 2;
  }
  const std::string tool = fs::absolute(argv[1]);
  std::string folder = fs::temp_directory_path() / "unified-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return 1;
  fs::current_path(folder);
  WriteFiles();

  int misses = 0;
  const auto measure = [&](std::vector<std::string> arguments) {
    if (!Measure(tool, std::move(arguments))) ++misses;
  };
  std::printf("%-48s %6s %6s %5s\n", "", "CPU ms", "MB", "exit");
  measure({"--version"});
  for (const char* file :
       {"1tb.pbtxt", "1.9gb.pbtxt", "1000x1gb.pbtxt", "recursion.pbtxt",
        "doubling.pbtxt", "bomb.npz", "asset"}) {
    measure({"inspect", file});
  }
  for (const char* file : {"1tb.pbtxt", "1000x1gb.pbtxt", "asset"}) {
    measure({"run", file});
  }
  for (const char* file : {"recursion.pbtxt", "recursion_in_if.pbtxt",
                           "doubling.pbtxt", "doubling_in_if.pbtxt"}) {
    measure({"run", file, "-i", "x=-1"});
    measure({"check", file, "-i", "x=-1"});
  }
  for (const char* file : {"1000x1gb.pbtxt", "recursion.pbtxt",
                           "doubling.pbtxt", "doubling_in_if.pbtxt"}) {
    measure({"export", file, "-o", "m/"});
    measure({"export", file, "--inline", "-o", "m.pb"});
    measure({"export", file, "-o", "m.dot"});
  }
  fs::remove_all(folder);
  if (misses > 0) std::printf("%d cases are out of bounds\n", misses);
  return misses > 0 ? 1 : 0;
}
