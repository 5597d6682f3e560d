// The time and the memory that the tool takes to deal with greedy files, under
// the default limits.
//
//   build/bin/refusals_benchmark build/bin/unified

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "tests/safety/greedy_graphs.h"
#include "tests/safety/zip_bomb.h"

namespace {

namespace fs = std::filesystem;
namespace greedy = unified::greedy;

void Write(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

// Prints a row, with the start of what the tool complained of.
void Measure(std::string tool, std::vector<std::string> arguments) {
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
    _exit(127);
  }
  int status = 0;
  rusage usage = {};
  wait4(child, &status, 0, &usage);
  const auto milliseconds = [](const timeval& time) {
    return time.tv_sec * 1000 + time.tv_usec / 1000;
  };
  std::string complaint;
  std::getline(std::ifstream("err"), complaint);
  std::printf("%-48s %6ld %6ld %5d  %.60s\n", command.c_str(),
              milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime),
              usage.ru_maxrss * 1024 / 1'000'000,
              WIFEXITED(status) ? WEXITSTATUS(status) : -1, complaint.c_str());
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

  std::printf("%-48s %6s %6s %5s\n", "", "CPU ms", "MB", "exit");
  Measure(tool, {"--version"});
  for (const char* file :
       {"1tb.pbtxt", "1.9gb.pbtxt", "1000x1gb.pbtxt", "recursion.pbtxt",
        "doubling.pbtxt", "bomb.npz", "asset"}) {
    Measure(tool, {"inspect", file});
  }
  for (const char* file : {"1tb.pbtxt", "1000x1gb.pbtxt", "asset"}) {
    Measure(tool, {"run", file});
  }
  for (const char* file : {"recursion.pbtxt", "recursion_in_if.pbtxt",
                           "doubling.pbtxt", "doubling_in_if.pbtxt"}) {
    Measure(tool, {"run", file, "-i", "x=-1"});
    Measure(tool, {"check", file, "-i", "x=-1"});
  }
  for (const char* file : {"1000x1gb.pbtxt", "recursion.pbtxt",
                           "doubling.pbtxt", "doubling_in_if.pbtxt"}) {
    Measure(tool, {"export", file, "-o", "m/"});
    Measure(tool, {"export", file, "--inline", "-o", "m.pb"});
    Measure(tool, {"export", file, "-o", "m.dot"});
  }
  fs::remove_all(folder);
  return 0;
}
