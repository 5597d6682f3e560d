// What commands print: two-column lists, and notes.

#ifndef UNIFIED_API_TOOLS_SECTIONS_H_
#define UNIFIED_API_TOOLS_SECTIONS_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace unified::tool {

// Pairs of a name and what there is to say about it.
using Rows = std::vector<std::pair<std::string, std::string>>;

// Names come from files, and must not steer the terminal.
std::string Escaped(std::string text);

// To standard error.
void PrintNote(std::string_view note);

// Prints a blank line, the title and the aligned rows, unless there are none.
void PrintSection(std::string_view title, const Rows& rows);

}  // namespace unified::tool

#endif  // UNIFIED_API_TOOLS_SECTIONS_H_
