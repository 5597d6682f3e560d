// DecodeCSV: one record in each string, with fields quoted as in RFC 4180.

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/text/read_element.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

constexpr size_t kNoPosition = std::string_view::npos;
constexpr std::string_view kLineBreaks = "\r\n";

absl::Status CsvShapes(ShapeContext& c) {
  const auto& delimiter = c.attr<std::string>("field_delim");
  if (delimiter.size() != 1) {
    return InvalidArgument("field_delim must be one byte, but is ",
                           Quoted(delimiter));
  }
  const auto& columns = c.attr<std::vector<int64_t>>("select_cols");
  if (!columns.empty() &&
      (std::ssize(columns) != c.num_outputs() || columns[0] < 0 ||
       std::ranges::adjacent_find(columns, std::greater_equal()) !=
           columns.end())) {
    return InvalidArgument("select_cols must be ", c.num_outputs(),
                           " ascending column numbers, but is [", Join(columns),
                           "]");
  }
  for (int i = 0; i < c.num_outputs(); ++i) {
    const Shape& fallback = c.shape(i + 1);
    if (fallback.rank() > 1 || fallback.num_elements() > 1) {
      return InvalidArgument("the default of field ", i,
                             " must be a scalar or a vector of at most one "
                             "element, but has shape ",
                             fallback);
    }
    c.set_output(i, c.shape(0));
  }
  return absl::OkStatus();
}

// Both of these take a field from `rest`, and stop at the delimiter.
absl::Status TakeQuoted(std::string_view& rest, char delimiter,
                        std::string& field) {
  rest.remove_prefix(1);
  while (true) {
    const size_t quote = rest.find('"');
    if (quote == kNoPosition) return InvalidArgument("a quote is not closed");
    field += rest.substr(0, quote);
    rest.remove_prefix(quote + 1);
    if (rest.empty() || rest[0] == delimiter) return absl::OkStatus();
    if (rest[0] != '"') {
      return InvalidArgument("a quote inside a field must be doubled");
    }
    field += '"';
    rest.remove_prefix(1);
  }
}

absl::Status TakePlain(std::string_view& rest, char delimiter, bool has_quotes,
                       std::string& field) {
  field = rest.substr(0, rest.find(delimiter));
  rest.remove_prefix(field.size());
  if (field.find_first_of(kLineBreaks) == kNoPosition &&
      (!has_quotes || field.find('"') == kNoPosition)) {
    return absl::OkStatus();
  }
  return InvalidArgument("a field with quotes or line breaks must be quoted");
}

// Stops after `most` fields.
absl::Status SplitRecord(std::string_view record, char delimiter,
                         bool has_quotes, size_t most,
                         std::vector<std::string>& fields) {
  fields.clear();
  std::string_view rest = record;
  while (fields.size() < most) {
    rest.remove_prefix(
        std::min(rest.find_first_not_of(kLineBreaks), rest.size()));
    if (rest.empty()) {
      if (record.ends_with(delimiter)) fields.emplace_back();
      break;
    }
    std::string& field = fields.emplace_back();
    UNIFIED_RETURN_IF_ERROR(
        has_quotes && rest[0] == '"'
            ? TakeQuoted(rest, delimiter, field)
            : TakePlain(rest, delimiter, has_quotes, field));
    if (!rest.empty()) rest.remove_prefix(1);
  }
  return absl::OkStatus();
}

absl::Status ReadRecord(const KernelContext& c, int64_t number,
                        std::vector<std::string>& fields,
                        absl::Span<Array> outputs) {
  const auto& columns = c.attr<std::vector<int64_t>>("select_cols");
  const size_t wanted = columns.empty()
                            ? outputs.size()
                            : static_cast<size_t>(columns.back()) + 1;
  UNIFIED_RETURN_IF_ERROR(SplitRecord(
      BytesOfElement(c.input(0), number), c.attr<std::string>("field_delim")[0],
      c.attr<bool>("use_quote_delim"), columns.empty() ? kNoPosition : wanted,
      fields));
  if (fields.size() != wanted) {
    return InvalidArgument("it has ", Count(fields.size(), "field"),
                           ", but needs ", wanted);
  }
  const auto& missing = c.attr<std::string>("na_value");
  for (size_t i = 0; i < outputs.size(); ++i) {
    const size_t column = columns.empty() ? i : columns[i];
    const std::string& field = fields[column];
    const Array& fallback = c.inputs()[i + 1];
    if (!field.empty() && field != missing) {
      UNIFIED_RETURN_IF_ERROR(ReadElement(field, outputs[i], number));
    } else if (fallback.num_elements() == 1) {
      CopyElements(fallback, 0, 1, outputs[i], number);
    } else {
      return InvalidArgument("field ", column,
                             " is missing, and has no default");
    }
  }
  return absl::OkStatus();
}

absl::Status DecodeCsv(KernelContext& c) {
  std::vector<Array> outputs;
  for (const Array& fallback : c.inputs().subspan(1)) {
    UNIFIED_ASSIGN_OR_RETURN(
        outputs.emplace_back(),
        Array::Allocate(fallback.dtype(), c.input(0).shape()));
  }
  std::vector<std::string> fields;
  TextMeter meter;
  for (int64_t i = 0; i < c.input(0).num_elements(); ++i) {
    const absl::Status status =
        ReadRecord(c, i, fields, absl::MakeSpan(outputs));
    if (!status.ok()) return Annotate(status, Cat("record ", i));
    // A long default may be copied for each record.
    for (const Array& output : outputs) {
      if (output.dtype() != kString) continue;
      UNIFIED_RETURN_IF_ERROR(meter.Add(1, BytesOfElement(output, i).size()));
    }
  }
  for (int i = 0; i < c.num_outputs(); ++i)
    c.set_output(i, std::move(outputs[i]));
  return absl::OkStatus();
}

const OpFamily kCsvOp([](OpRegistry& ops) {
  ops.Add("DecodeCSV", "A tensor for each column of comma-separated records.")
      .Attrs({"OUT_TYPE: list({float, double, int32, int64, string}) >= 1",
              "field_delim: string = ','", "use_quote_delim: bool = true",
              "na_value: string = ''", "select_cols: list(int) = []"})
      .Inputs({"records: string", "record_defaults: OUT_TYPE"})
      .Outputs({"output: OUT_TYPE"})
      .Shapes(CsvShapes)
      .Kernel(DecodeCsv);
});

}  // namespace
}  // namespace unified
