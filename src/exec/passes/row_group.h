// Gathers the parts of a FusedStep of Fusion::kRows.

#ifndef UNIFIED_API_SRC_EXEC_PASSES_ROW_GROUP_H_
#define UNIFIED_API_SRC_EXEC_PASSES_ROW_GROUP_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/program/primitives.h"
#include "core/program/program.h"

namespace unified {

class RowGroup {
 public:
  // A group of `step` alone, if that reduces rows which are too many to stay
  // in the cache.
  static std::optional<RowGroup> Around(const Step& step,
                                        const Program& program);

  // These take a copy of the step just after or before the group, if it shares
  // a storage with it and keeps the rows independent.
  bool TryToAppend(const Step& step);
  bool TryToPrepend(const Step& step);

  size_t size() const { return parts_.size(); }
  int64_t rows() const { return rows_; }
  std::vector<Step> Parts() &&;

 private:
  RowGroup(const Program& program, int64_t rows)
      : program_(program), rows_(rows) {}

  // The step with a first axis that is a multiple of the rows.
  std::optional<Step> CutIntoRows(const Step& step) const;
  // Whether each row of the view lies in the same row of its storage.
  bool KeepsToItsRows(const View& view) const;
  void Note(const Step& part);

  const Program& program_;
  int64_t rows_;
  std::deque<Step> parts_;
  absl::flat_hash_set<int> written_;
  absl::flat_hash_set<int> read_by_rows_;
  absl::flat_hash_set<int> read_across_rows_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PASSES_ROW_GROUP_H_
