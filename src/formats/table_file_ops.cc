// The ops that fill a table from a text file, such as a vocabulary.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/file_access.h"
#include "core/op_record.h"
#include "core/status.h"
#include "formats/file.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"
#include "ops/tables/table_handles.h"
#include "ops/text/read_element.h"

namespace unified {
namespace {

// What key_index and value_index may be besides the number of a column.
constexpr int64_t kLineNumber = -1;
constexpr int64_t kWholeLine = -2;

absl::Status TextFileShapes(ShapeContext& c) {
  const auto& delimiter = c.attr<std::string>("delimiter");
  if (delimiter.size() != 1) {
    return InvalidArgument("delimiter must be one byte, but is ",
                           Quoted(delimiter));
  }
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "filename"));
  return CheckTableHandle(c);
}

// The first `wanted` lines, or all for -1.
absl::StatusOr<std::vector<std::string_view>> LinesOf(std::string_view text,
                                                      int64_t wanted) {
  std::vector<std::string_view> lines;
  while (!text.empty() && std::ssize(lines) != wanted) {
    lines.push_back(text.substr(0, text.find('\n')));
    if (lines.back().empty())
      return InvalidArgument("line ", lines.size(), " is empty");
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  if (std::ssize(lines) >= wanted) return lines;
  return InvalidArgument("vocab_size is ", wanted, ", but it has ",
                         Count(lines.size(), "line"));
}

absl::StatusOr<std::string_view> FieldOf(std::string_view line, char delimiter,
                                         int64_t column) {
  if (column == kWholeLine) return line;
  for (int64_t skipped = 0; skipped < column; ++skipped) {
    const size_t end = line.find(delimiter);
    if (end == std::string_view::npos) {
      return InvalidArgument("it has ", Count(skipped + 1, "column"),
                             ", but needs ", column + 1);
    }
    line.remove_prefix(end + 1);
  }
  return line.substr(0, line.find(delimiter));
}

absl::StatusOr<Array> ReadColumn(const OpContext& c,
                                 absl::Span<const std::string_view> lines,
                                 std::string_view index_attr, DType dtype) {
  const int64_t column = c.attr<int64_t>(index_attr);
  const auto offset = static_cast<uint64_t>(c.attr<int64_t>("offset"));
  UNIFIED_ASSIGN_OR_RETURN(Array result,
                           Array::Allocate(dtype, {std::ssize(lines)}));
  if (column == kLineNumber) {
    if (dtype != kInt64) {
      return InvalidArgument(
          index_attr, " asks for line numbers, which are int64, not ", dtype);
    }
    uint64_t number = offset;
    for (int64_t& x : result.mutable_values<int64_t>())
      x = static_cast<int64_t>(number++);
    return result;
  }
  const char delimiter = c.attr<std::string>("delimiter")[0];
  for (int64_t i = 0; i < std::ssize(lines); ++i) {
    const absl::StatusOr<std::string_view> field =
        FieldOf(lines[i], delimiter, column);
    const absl::Status status =
        field.ok() ? ReadElement(*field, result, i) : field.status();
    if (!status.ok()) return Annotate(status, Cat("line ", i + 1));
  }
  // TensorFlow adds the offset to a column of this dtype alone.
  for (int32_t& x : result.mutable_values<int32_t>())
    x = static_cast<int32_t>(x + offset);
  return result;
}

absl::Status Fill(const OpContext& c, std::string text, Table& table) {
  std::erase(text, '\r');
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<std::string_view> lines,
                           LinesOf(text, c.attr<int64_t>("vocab_size")));
  UNIFIED_ASSIGN_OR_RETURN(
      const Array keys,
      ReadColumn(c, lines, "key_index", table.spec().key_dtype));
  UNIFIED_ASSIGN_OR_RETURN(
      const Array values,
      ReadColumn(c, lines, "value_index", table.spec().value_dtype));
  return table.Import(keys, values);
}

absl::Status InitializeFromFile(KernelContext& c, const FileAccess& access) {
  UNIFIED_ASSIGN_OR_RETURN(Table * table, ImmutableTableOf(c));
  // Models share a table by initialising it again under its name.
  if (table->is_initialised()) return absl::OkStatus();
  const std::string& path = StringIn(c.input(1));
  UNIFIED_RETURN_IF_ERROR(access.CheckRead(path));
  UNIFIED_ASSIGN_OR_RETURN(std::string text, ReadRegularFile(path));
  return WhileReading(path, Fill(c, std::move(text), *table));
}

const OpFamily kTableFileOps([](OpRegistry& ops) {
  AddTableOp(ops, "InitializeTableFromTextFile",
             "Fills an immutable table with an entry for each line of a file.",
             {"key_index: int >= -2", "value_index: int >= -2",
              "vocab_size: int >= -1 = -1", "delimiter: string = '\t'",
              "offset: int = 0"},
             [](OpBuilder& op) {
               op.Inputs({"filename: string"})
                   .Shapes(TextFileShapes)
                   .Kernel(FileKernel{InitializeFromFile});
             });
});

}  // namespace
}  // namespace unified
