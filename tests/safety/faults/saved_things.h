// Every kind of thing that can be saved, in versions that tell themselves
// apart.

#ifndef UNIFIED_API_TESTS_SAFETY_FAULTS_SAVED_THINGS_H_
#define UNIFIED_API_TESTS_SAFETY_FAULTS_SAVED_THINGS_H_

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "unified_api/tensor.h"

namespace unified {

// All of these need a Runtime, and throw Error.
struct SavedThing {
  using Saver = std::function<void(const std::string& path)>;
  // Gives a value from each of the thing's files.
  using Reader = std::function<std::vector<Tensor>()>;

  std::string label;
  // In a folder.
  std::string name;
  // May keep files of its own in the empty folder `workshop`.
  std::function<Saver(int version, const std::string& workshop)> make;
  std::function<Reader(const std::string& path)> load;

  // All that `path` holds, as text.
  std::string Show(const std::string& path) const;

  friend void PrintTo(const SavedThing& thing, std::ostream* out) {
    *out << thing.label;
  }
};

// With a variable and an asset.
SavedThing SavedModelThing();
std::vector<SavedThing> SavedThings();

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SAFETY_FAULTS_SAVED_THINGS_H_
