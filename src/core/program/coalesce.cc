#include "core/program/coalesce.h"

#include <algorithm>
#include <vector>

namespace unified {

std::vector<View> Coalesce(std::vector<View> views) {
  const Dims dims = views.front().dims;
  int rank = 0;
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    if (dims[axis] == 1) continue;
    const bool joins =
        rank > 0 && std::ranges::all_of(views, [&](const View& view) {
          return view.strides[rank - 1] == view.strides[axis] * dims[axis];
        });
    if (!joins) ++rank;
    for (View& view : views) {
      view.dims[rank - 1] =
          joins ? view.dims[rank - 1] * dims[axis] : dims[axis];
      view.strides[rank - 1] = view.strides[axis];
    }
  }
  for (View& view : views) {
    view.dims.resize(rank);
    view.strides.resize(rank);
    if (rank == 0) view.dims = view.strides = {1};
  }
  return views;
}

}  // namespace unified
