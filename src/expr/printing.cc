#include "unified_api/ops/printing.h"

#include "unified_api/raw_op.h"

namespace unified {

Tensor StringFormat(std::string_view pattern, absl::Span<const Tensor> values,
                    int64_t summarize, SourceLocation location) {
  return RawOp("StringFormat")
      .At(location)
      .InputList(values)
      .Attr("template", pattern)
      .Attr("placeholder", "{}")
      .Attr("summarize", summarize)
      .Run();
}

void Print(std::string_view pattern, absl::Span<const Tensor> values,
           const PrintOptions& options, SourceLocation location) {
  RawOp("PrintV2")
      .Input({StringFormat(pattern, values, options.summarize, location),
              location})
      .Attr("output_stream", options.stream)
      .Attr("end", options.end)
      .RunAll();
}

}  // namespace unified
