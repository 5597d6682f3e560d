// CountText and AddText are in array.cc, with the buffer that they charge.

#include "core/text_memory.h"

#include <cstddef>
#include <utility>

#include "core/memory_charge.h"
#include "unified_api/error.h"

namespace unified {
namespace {

constinit thread_local TextMeter* newest_text_meter = nullptr;

}  // namespace

TextMeter::TextMeter() : older_(std::exchange(newest_text_meter, this)) {}

TextMeter::~TextMeter() { newest_text_meter = older_; }

void TextMeter::CountLong(size_t length) {
  if (newest_text_meter == nullptr) return;
  newest_text_meter->bytes_ += TextBytes(length);
  OrThrow(CheckRoomFor(newest_text_meter->bytes_, 1, "the text of strings"));
}

}  // namespace unified
