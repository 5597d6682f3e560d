// Cleaning, cutting, matching and decoding strings, whatever the locale is.
// Everything here throws Error.

#ifndef UNIFIED_API_OPS_TEXT_H_
#define UNIFIED_API_OPS_TEXT_H_

#include <cstdint>
#include <string_view>

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// What a string is taken to consist of.
enum class TextUnit : uint8_t { kByte, kUtf8Character };

// Of bytes, only the ASCII letters change. Characters follow Unicode's full
// mappings, so a string may change its length.
Tensor StringLower(const Operand& strings, TextUnit unit = TextUnit::kByte);
Tensor StringUpper(const Operand& strings, TextUnit unit = TextUnit::kByte);

// Removes ASCII white space from both ends.
Tensor StringStrip(const Operand& strings);

// As int32.
Tensor StringLength(const Operand& strings, TextUnit unit = TextUnit::kByte);

// At most `length` units from `position` on, which counts from the end if it is
// negative and must lie within the string. The two have one shape, which
// broadcasts with that of the strings.
Tensor Substr(const Operand& strings, const Operand& position,
              const Operand& length, TextUnit unit = TextUnit::kByte);

// Patterns have RE2's syntax, and take linear time.
Tensor RegexFullMatch(const Operand& strings, std::string_view pattern);
// Replaces every match. In `rewrite`, \1 to \9 stand for the pattern's groups,
// and \0 for the whole match.
Tensor RegexReplace(const Operand& strings, std::string_view pattern,
                    std::string_view rewrite);

// A matrix of strings with a row for each text, in the parts that SparseToDense
// takes.
struct Tokens {
  // As int64: the row and the column of each token.
  Tensor indices;
  Tensor values;
  // As int64: the number of texts, and the most tokens that one has.
  Tensor shape;
};

// Cuts each of a vector of texts at `separator` or, if that is empty, at runs
// of white space. A negative `max_splits` is no limit.
Tokens StringSplit(const Operand& texts, std::string_view separator = "",
                   int max_splits = -1);

// Joins the strings along `axes`, of which the first changes fastest.
Tensor ReduceJoin(const Operand& strings, const Ints& axes,
                  std::string_view separator = "");

// With '-' and '_' as the last two digits. Encoding leaves the padding out.
Tensor EncodeBase64(const Operand& strings);
Tensor DecodeBase64(const Operand& strings);

// The strings have one length, and give one more axis of little-endian numbers.
Tensor DecodeRaw(const Operand& strings, DType dtype);

}  // namespace unified

#endif  // UNIFIED_API_OPS_TEXT_H_
