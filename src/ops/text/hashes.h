// The hashes whose values TensorFlow's models depend on.

#ifndef UNIFIED_API_SRC_OPS_TEXT_HASHES_H_
#define UNIFIED_API_SRC_OPS_TEXT_HASHES_H_

#include <cstdint>
#include <string_view>

namespace unified {

// FarmHash's Fingerprint64.
uint64_t Fingerprint(std::string_view bytes);

// A fingerprint of two fingerprints, in this order.
uint64_t CombineFingerprints(uint64_t first, uint64_t second);

// MurmurHash64A, with TensorFlow's seed.
uint64_t MurmurHash(std::string_view bytes);

// SipHash-2-4.
uint64_t SipHash(uint64_t key0, uint64_t key1, std::string_view bytes);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_TEXT_HASHES_H_
