#include "sections.h"

#include <algorithm>
#include <iostream>

#include "core/status.h"

namespace unified::tool {
namespace {

// A longer name does not push the other rows' second column to the right.
constexpr size_t kWidestAligned = 48;

}  // namespace

std::string Escaped(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

void PrintNote(std::string_view note) {
  std::cerr << "unified: note: " << note << '\n';
}

void PrintSection(std::string_view title, const Rows& rows) {
  if (rows.empty()) return;
  size_t width = 0;
  for (const auto& [name, text] : rows) {
    if (name.size() <= kWidestAligned) width = std::max(width, name.size());
  }
  std::cout << '\n' << title << '\n';
  for (auto [name, text] : rows) {
    if (!text.empty()) name.resize(std::max(width, name.size()) + 2, ' ');
    std::cout << Escaped(Cat("  ", name, text)) << '\n';
  }
}

}  // namespace unified::tool
