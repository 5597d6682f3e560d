#include "ops/text/hashes.h"

#include <farmhash.h>
#include <highwayhash/sip_hash.h>

#include <cstring>

namespace unified {
namespace {

constexpr uint64_t kMultiplier = 0xC6A4A7935BD1E995U;

uint64_t Fold(uint64_t x) { return x ^ (x >> 47U); }
uint64_t Absorb(uint64_t hash, uint64_t word) {
  return (hash ^ (Fold(word * kMultiplier) * kMultiplier)) * kMultiplier;
}
uint64_t Finish(uint64_t hash) { return Fold(Fold(hash) * kMultiplier); }

}  // namespace

uint64_t Fingerprint(std::string_view bytes) {
  return util::Fingerprint64(bytes.data(), bytes.size());
}

uint64_t CombineFingerprints(uint64_t first, uint64_t second) {
  return Finish(Absorb(first ^ kMultiplier, second));
}

uint64_t MurmurHash(std::string_view bytes) {
  uint64_t hash = 0xDECAFCAFFEU ^ (bytes.size() * kMultiplier);
  for (; bytes.size() >= sizeof(hash); bytes.remove_prefix(sizeof(hash))) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof(word));
    hash = Absorb(hash, word);
  }
  if (bytes.empty()) return Finish(hash);
  uint64_t tail = 0;
  std::memcpy(&tail, bytes.data(), bytes.size());
  return Finish((hash ^ tail) * kMultiplier);
}

uint64_t SipHash(uint64_t key0, uint64_t key1, std::string_view bytes) {
  return highwayhash::SipHash({key0, key1}, bytes.data(), bytes.size());
}

}  // namespace unified
