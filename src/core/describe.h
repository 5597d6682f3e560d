// How error messages name ops and places.

#ifndef UNIFIED_API_SRC_CORE_DESCRIBE_H_
#define UNIFIED_API_SRC_CORE_DESCRIBE_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/source_location.h"

namespace unified {

struct TensorInfo;

// " at model.cc:12", or nothing if the place is unknown.
std::string DescribeLocation(SourceLocation location);

// Says which op an error belongs to, for Annotate:
// "MatMul(float32[2,3], float32[4,5]) in node 'y' at model.cc:12".
// The node's name and the location are left out if they are empty.
std::string DescribeOp(std::string_view type,
                       absl::Span<const TensorInfo* const> inputs,
                       std::string_view node_name, SourceLocation location);
std::string DescribeOp(std::string_view type, absl::Span<const Handle> inputs,
                       SourceLocation location);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_DESCRIBE_H_
