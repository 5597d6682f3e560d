// The diagonals of matrices, which are the last two axes of a tensor.
// Everything here throws Error.
//
// Diagonal k holds the elements (i, i + k). One diagonal is a vector. A band of
// them is a matrix with a row for each, the uppermost first, in which the
// shorter ones are padded.

#ifndef UNIFIED_API_OPS_DIAGONALS_H_
#define UNIFIED_API_OPS_DIAGONALS_H_

#include <cstdint>

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// The side of its row that a shorter diagonal keeps to: first for those above
// the main one, then for those below.
enum class DiagonalAlignment : uint8_t {
  kRightLeft,
  kLeftRight,
  kLeftLeft,
  kRightRight,
};

struct DiagonalOptions {
  // One diagonal, or the lowest and the highest of a band.
  Ints k = {0};
  DiagonalAlignment align = DiagonalAlignment::kRightLeft;
  // What fills the rest of MatrixDiag's matrices, and of MatrixDiagPart's rows.
  Operand padding = 0;
  // The size of MatrixDiag's matrices. -1 stands for the least that will do,
  // and for a square if both are -1.
  Operand rows = -1;
  Operand columns = -1;
};

// Matrices with the given diagonals.
Tensor MatrixDiag(const Operand& diagonals,
                  const DiagonalOptions& options = {});

// The diagonals of `x`.
Tensor MatrixDiagPart(const Operand& x, const DiagonalOptions& options = {});

// `x` with its diagonals replaced.
Tensor MatrixSetDiag(const Operand& x, const Operand& diagonals,
                     const DiagonalOptions& options = {});

// Keeps the main diagonal, `below` diagonals under it and `above` over it, and
// zeroes the rest. A negative number keeps all: (x, -1, 0) is NumPy's tril(x).
Tensor MatrixBandPart(const Operand& x, const Operand& below,
                      const Operand& above);

}  // namespace unified

#endif  // UNIFIED_API_OPS_DIAGONALS_H_
