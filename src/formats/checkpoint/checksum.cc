#include "formats/checkpoint/checksum.h"

#include <array>
#include <cstring>

#ifdef __ARM_FEATURE_CRC32
#include <arm_acle.h>
#endif

namespace unified {
namespace {

uint64_t ConsumeWord(std::string_view& bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), sizeof(word));
  bytes.remove_prefix(sizeof(word));
  return word;
}

// Row k has the effect of a byte that k more follow.
using Tables = std::array<std::array<uint32_t, 256>, 8>;

constexpr Tables MakeTables() {
  constexpr uint32_t kPolynomial = 0x82f63b78;
  Tables tables = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit)
        crc = crc >> 1 ^ (crc & 1) * kPolynomial;
      table[byte] = crc;
    }
  }
  return tables;
}

constexpr Tables kTables = MakeTables();

#ifdef __x86_64__
[[gnu::target("sse4.2")]] uint32_t ByInstruction(std::string_view bytes,
                                                 uint32_t crc) {
  uint64_t state = ~crc;
  while (bytes.size() >= 8) {
    state = __builtin_ia32_crc32di(state, ConsumeWord(bytes));
  }
  return Crc32cByTable(bytes, ~static_cast<uint32_t>(state));
}
#endif

}  // namespace

uint32_t Crc32cByTable(std::string_view bytes, uint32_t crc) {
  crc = ~crc;
  while (bytes.size() >= 8) {
    const uint64_t word = ConsumeWord(bytes) ^ crc;
    crc = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) crc ^= kTables[7 - i][word >> (8 * i) & 0xff];
  }
  for (const char byte : bytes) {
    crc = crc >> 8 ^ kTables[0][(crc ^ static_cast<uint8_t>(byte)) & 0xff];
  }
  return ~crc;
}

uint32_t Crc32c(std::string_view bytes, uint32_t crc) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) return ByInstruction(bytes, crc);
#elif defined(__ARM_FEATURE_CRC32)
  while (bytes.size() >= 8) crc = ~__crc32cd(~crc, ConsumeWord(bytes));
#endif
  return Crc32cByTable(bytes, crc);
}

}  // namespace unified
