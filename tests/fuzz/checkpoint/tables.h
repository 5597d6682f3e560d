// The tables of checkpoints from the pieces of an input, with right checksums.

#ifndef UNIFIED_API_TESTS_FUZZ_CHECKPOINT_TABLES_H_
#define UNIFIED_API_TESTS_FUZZ_CHECKPOINT_TABLES_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"

namespace unified::fuzz {

// What the first byte of a block's piece asks for.
enum BlockFlags : char {
  kCompress = 1,
  // The bytes are to pass for compressed ones as they are.
  kClaimCompression = 2,
  // It stands in for the block that lists the others.
  kIsIndex = 4,
};

std::string TableOfBlocks(absl::Span<const std::string> pieces);

// The pieces are keys and values in turn. The entries of a bundle get the
// checksums of their bytes in `shard`. With `complete`, they also get the sizes
// that their shapes need, and slices that are only listed get entries.
std::string TableOfEntries(absl::Span<const std::string> pieces,
                           std::string_view shard, bool complete);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_CHECKPOINT_TABLES_H_
