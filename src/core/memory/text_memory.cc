// CountText and AddText are in array.cc, with the buffer that they charge.

#include "core/memory/text_memory.h"

#include <cstddef>
#include <utility>

#include "core/memory/memory_charge.h"
#include "unified_api/error.h"

namespace unified {
namespace {

constinit thread_local TextTally* newest_text_tally = nullptr;

}  // namespace

TextTally::TextTally() : older_(std::exchange(newest_text_tally, this)) {}

TextTally::~TextTally() { newest_text_tally = older_; }

void TextTally::CountLong(size_t length) {
  if (newest_text_tally == nullptr) return;
  newest_text_tally->bytes_ += TextBytes(length);
  OrThrow(CheckRoomFor(newest_text_tally->bytes_, 1, "the text of strings"));
}

}  // namespace unified
