// A .npz file that unpacks to a thousand times its size.

#ifndef UNIFIED_API_TESTS_SAFETY_ZIP_BOMB_H_
#define UNIFIED_API_TESTS_SAFETY_ZIP_BOMB_H_

#include <zlib.h>

#include <cstdint>
#include <optional>
#include <string>

namespace unified::greedy {

// Blocks of deflate that depend on nothing before them, and are not the last.
inline std::string Deflated(std::string bytes) {
  z_stream stream = {};
  deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, -MAX_WBITS,
               MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string packed(bytes.size() + 64, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FULL_FLUSH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

inline std::string LittleEndian(uint64_t number, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

// It has the array "x" of fewer than 4,096 `mebibytes` of zeros. With
// `stated_size`, the archive lies about its member's size.
inline std::string NpzOfZeros(uint32_t mebibytes,
                              std::optional<uint32_t> stated_size = {}) {
  const std::string zeros(1 << 20, '\0');
  const std::string fields =
      "{'descr': '|u1', 'fortran_order': False, 'shape': (" +
      std::to_string(mebibytes << 20) + ",), }\n";
  const std::string header = "\x93NUMPY" + LittleEndian(1, 2) +
                             LittleEndian(fields.size(), 2) + fields;
  const auto crc_of = [](const std::string& bytes) {
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()),
                   bytes.size());
  };
  const std::string packed_zeros = Deflated(zeros);
  const uLong crc_of_zeros = crc_of(zeros);
  std::string data = Deflated(header);
  uLong crc = crc_of(header);
  for (uint32_t i = 0; i < mebibytes; ++i) {
    data += packed_zeros;
    crc = crc32_combine(crc, crc_of_zeros, 1 << 20);
  }
  data += LittleEndian(3, 2);  // An empty last block.

  const std::string name = "x.npy";
  const std::string entry =
      LittleEndian(20, 4) + LittleEndian(Z_DEFLATED, 6) + LittleEndian(crc, 4) +
      LittleEndian(data.size(), 4) +
      LittleEndian(stated_size.value_or(header.size() + (mebibytes << 20)), 4) +
      LittleEndian(name.size(), 4);
  const std::string member = "PK\3\4" + entry + name + data;
  const std::string index =
      "PK\1\2" + LittleEndian(20, 2) + entry + std::string(14, '\0') + name;
  return member + index + "PK\5\6" + LittleEndian(0, 4) + LittleEndian(1, 2) +
         LittleEndian(1, 2) + LittleEndian(index.size(), 4) +
         LittleEndian(member.size(), 6);
}

}  // namespace unified::greedy

#endif  // UNIFIED_API_TESTS_SAFETY_ZIP_BOMB_H_
