// CRC-32C, which guards the blocks and the tensors of a checkpoint.

#ifndef UNIFIED_API_SRC_FORMATS_CHECKPOINT_CHECKSUM_H_
#define UNIFIED_API_SRC_FORMATS_CHECKPOINT_CHECKSUM_H_

#include <cstdint>
#include <string_view>

namespace unified {

// The CRC of some bytes followed by `bytes`, given that of the former.
uint32_t Crc32c(std::string_view bytes, uint32_t crc = 0);
// The same as computed where the processor has no instruction for it.
uint32_t Crc32cByTable(std::string_view bytes, uint32_t crc = 0);

// A CRC as files hold it. Bytes that contain their own CRC would all have the
// same one, so it is scrambled.
constexpr uint32_t MaskedCrc(uint32_t crc) {
  return (crc >> 15 | crc << 17) + 0xa282ead8;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CHECKPOINT_CHECKSUM_H_
