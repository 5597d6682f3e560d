// Prints the size of a world that no launcher has started.

#include <iostream>

#include "unified_api/mpi_world.h"
#include "unified_api/runtime.h"

int main() {
  const unified::Runtime runtime;
  std::cout << "ranks: " << unified::MpiWorld().size() << '\n';
}
