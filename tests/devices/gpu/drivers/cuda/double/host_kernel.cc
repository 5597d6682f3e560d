#include "tests/devices/gpu/drivers/cuda/double/host_kernel.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <map>
#include <string>

namespace cuda_double {
namespace {

struct Place {
  Extent thread, group, grid;
  void (*yield)();
};

// The threads of a group take turns, from one barrier to the next.
struct Fiber {
  ucontext_t context;
  bool is_done;
  std::array<char, 64 << 10> stack;
};

std::array<Fiber, 256> fibers;
ucontext_t scheduler;
Fiber* running;
void (*entry)(const uint64_t*);
const uint64_t* entry_arguments;

void Yield() { swapcontext(&running->context, &scheduler); }

void RunFiber() {
  entry(entry_arguments);
  running->is_done = true;
}

void RunGroup(Place& place, unsigned threads) {
  for (unsigned i = 0; i < threads; ++i) {
    Fiber& fiber = fibers.at(i);
    fiber.is_done = false;
    getcontext(&fiber.context);
    fiber.context.uc_stack.ss_sp = fiber.stack.data();
    fiber.context.uc_stack.ss_size = fiber.stack.size();
    fiber.context.uc_link = &scheduler;
    makecontext(&fiber.context, RunFiber, 0);
  }
  for (bool is_busy = true; is_busy;) {
    is_busy = false;
    for (unsigned i = 0; i < threads; ++i) {
      running = &fibers[i];
      if (running->is_done) continue;
      place.thread = {i, 0, 0};
      swapcontext(&scheduler, &running->context);
      is_busy = true;
    }
  }
}

void* Compile(const std::string& program) {
  // It stays open, since the loader tells libraries apart by their paths.
  const int file = memfd_create("kernel", 0);
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  const std::string command = "'" HOST_COMPILER
                              "' -std=c++20 -w -shared -fPIC -ffp-contract=off "
                              "-fno-strict-aliasing -include '" HOST_PRELUDE
                              "' -x c++ - -o " +
                              path;
  FILE* const input = popen(command.c_str(), "w");
  if (input == nullptr) return nullptr;
  std::fputs(program.c_str(), input);
  return pclose(input) == 0 ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
}

}  // namespace

const HostKernel* HostKernel::Of(const std::string& text,
                                 const std::string& name) {
  static std::map<std::string, HostKernel> kernels;
  const std::string program = text + "EXPORT(" + name + ")\n";
  HostKernel& kernel = kernels[program];
  if (kernel.library_ == nullptr) kernel.library_ = Compile(program);
  return kernel.library_ == nullptr ? nullptr : &kernel;
}

std::string HostKernel::kinds() const {
  return reinterpret_cast<const char* (*)()>(dlsym(library_, "Kinds"))();
}

void HostKernel::Run(Extent grid, unsigned threads,
                     const uint64_t* arguments) const {
  entry = reinterpret_cast<decltype(entry)>(dlsym(library_, "Enter"));
  entry_arguments = arguments;
  Place& place = *static_cast<Place*>(dlsym(library_, "place"));
  place.grid = grid;
  place.yield = Yield;
  for (unsigned z = 0; z < grid.z; ++z) {
    for (unsigned y = 0; y < grid.y; ++y) {
      for (unsigned x = 0; x < grid.x; ++x) {
        place.group = {x, y, z};
        RunGroup(place, threads);
      }
    }
  }
}

}  // namespace cuda_double
