// One thread's share of a matrix product, cut into blocks that fit the caches.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_GEMM_BLOCKING_H_
#define UNIFIED_API_SRC_DEVICES_CPU_GEMM_BLOCKING_H_

#include <cstddef>
#include <cstdint>

#include "devices/cpu/fused/epilogue.h"
#include "devices/cpu/gemm/routines.h"
#include "unified_api/array.h"

namespace unified::gemm {

// Sums over k are made in blocks of this length, which are added in order. It
// is the only one of the block sizes that has an effect on the result's bits.
inline constexpr int64_t kDepthBlock = 256;

// c[m, n] = a[m, k] * b[k, n], where c is dense and no size is 0.
struct Product {
  int64_t m;
  int64_t n;
  int64_t k;
  Matrix a;
  Matrix b;
  std::byte* c;
};

// A part of c. Its first column is a multiple of the panel width.
struct Region {
  int64_t row;
  int64_t rows;
  int64_t column;
  int64_t columns;
};

// What a thread brings to a product.
struct Workspace {
  std::byte* scratch;
  Epilogue& epilogue;
  // The epilogue's number for the product's first row.
  int64_t first_row = 0;
};

// The most columns of b that a block should have.
int64_t BlockColumns(const Routines& routines, int64_t k, bool is_packed);

// Packs one block into `data`, which has PackedSize(depth, columns) bytes.
Panels Pack(const Routines& routines, Matrix source, int64_t depth,
            int64_t columns, std::byte* data);

// The size of b[k, n] when it is packed as a whole, and the packing itself.
int64_t PackedSize(const Routines& routines, int64_t k, int64_t n);
void PackWhole(const Routines& routines, Matrix b, int64_t k, int64_t n,
               std::byte* packed);
// Whether padding leaves it worth doing so once for a b of `n` columns.
bool IsWorthPacking(const Routines& routines, int64_t n);
// The same for a b that lies in `constant`, which may be null.
bool IsWorthPacking(const Routines& routines, const Array* constant, int64_t n);
// The block that starts at this element, in what PackWhole made of product.b.
Panels BlockOfWhole(const Routines& routines, const std::byte* packed,
                    const Product& product, int64_t row, int64_t column);

// To fetch the block that will follow that of `row` and the region's columns,
// while the region is multiplied by that.
Lookahead BlockAfter(const Routines& routines, const std::byte* packed,
                     const Product& product, int64_t row, const Region& region);

// How to go through products of one set of sizes and strides.
class Blocking {
 public:
  // Only the sizes and strides of `product` count. `packed_b` is null, or is
  // what PackWhole made of b, and then stands in for it.
  Blocking(const Routines& routines, const Product& product,
           const std::byte* packed_b);

  // The bytes that a call of Multiply needs: a whole number of cache lines.
  int64_t scratch_size() const { return a_scratch_size_ + b_scratch_size_; }

  void Multiply(const Product& product, const Region& region,
                const Workspace& workspace) const;

 private:
  // How the micro-kernel gets at b. Columns that the ways in the middle leave
  // over at the right edge are packed.
  enum class Access : uint8_t {
    kPrepacked,
    kRowsInPlace,
    // The same, a few long rows at a time, for a b too large for the caches.
    kRowsInSweeps,
    kColumnsInPlace,
    kPackedPerBlock,
  };

  static Access ChooseAccess(const Routines& routines, const Product& product);

  void FinishColumns(const Product& product, const Region& region,
                     const Workspace& workspace) const;
  // Returns how many columns it did.
  int64_t MultiplyInPlace(BlockProduct block, Matrix b,
                          std::byte* scratch) const;
  void Sweep(const BlockProduct& block, std::byte* scratch) const;
  // Calls `finish` with each run of rows that it has done.
  template <typename Finish>
  void MultiplyByPanels(const BlockProduct& block, int64_t strip_rows,
                        std::byte* scratch, Finish finish) const;

  const Routines& routines_;
  const std::byte* packed_b_;
  Access access_;
  int64_t block_columns_;
  int64_t a_scratch_size_ = 0;
  int64_t b_scratch_size_ = 0;
};

}  // namespace unified::gemm

#endif  // UNIFIED_API_SRC_DEVICES_CPU_GEMM_BLOCKING_H_
