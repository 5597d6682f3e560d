// The builders of linear algebra, Fourier transforms and strings.

#include <string_view>

#include "unified_api/ops/fourier.h"
#include "unified_api/ops/linalg.h"
#include "unified_api/ops/strings.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor ApplyOnHost(std::string_view type, const Operand& x) {
  return RawOp(type).Input(x).Run();
}

// The result has the precision of `x`.
Tensor RealTransform(std::string_view type, const Operand& x,
                     const Ints& lengths) {
  const bool is_double = x.dtype() == kDouble || x.dtype() == kComplex128;
  return RawOp(type)
      .Input(x)
      .IntsInput(lengths)
      .Attr("Treal", is_double ? kDouble : kFloat)
      .Attr("Tcomplex", is_double ? kComplex128 : kComplex64)
      .Run();
}

}  // namespace

Tensor Cholesky(const Operand& x) { return ApplyOnHost("Cholesky", x); }
Tensor MatrixDeterminant(const Operand& x) {
  return ApplyOnHost("MatrixDeterminant", x);
}

Tensor MatrixInverse(const Operand& x, const SolveOptions& options) {
  return RawOp("MatrixInverse").Input(x).Attr("adjoint", options.adjoint).Run();
}

Tensor MatrixSolve(const Operand& matrix, const Operand& rhs,
                   const SolveOptions& options) {
  return RawOp("MatrixSolve")
      .Inputs(matrix, rhs)
      .Attr("adjoint", options.adjoint)
      .Run();
}

Tensor MatrixTriangularSolve(const Operand& matrix, const Operand& rhs,
                             const TriangularSolveOptions& options) {
  return RawOp("MatrixTriangularSolve")
      .Inputs(matrix, rhs)
      .Attr("lower", options.lower)
      .Attr("adjoint", options.adjoint)
      .Run();
}

Tensor FFT(const Operand& signal) { return ApplyOnHost("FFT", signal); }
Tensor FFT2D(const Operand& signal) { return ApplyOnHost("FFT2D", signal); }
Tensor FFT3D(const Operand& signal) { return ApplyOnHost("FFT3D", signal); }
Tensor IFFT(const Operand& spectrum) { return ApplyOnHost("IFFT", spectrum); }
Tensor IFFT2D(const Operand& spectrum) {
  return ApplyOnHost("IFFT2D", spectrum);
}
Tensor IFFT3D(const Operand& spectrum) {
  return ApplyOnHost("IFFT3D", spectrum);
}

Tensor RFFT(const Operand& signal, const Ints& lengths) {
  return RealTransform("RFFT", signal, lengths);
}
Tensor RFFT2D(const Operand& signal, const Ints& lengths) {
  return RealTransform("RFFT2D", signal, lengths);
}
Tensor RFFT3D(const Operand& signal, const Ints& lengths) {
  return RealTransform("RFFT3D", signal, lengths);
}
Tensor IRFFT(const Operand& spectrum, const Ints& lengths) {
  return RealTransform("IRFFT", spectrum, lengths);
}
Tensor IRFFT2D(const Operand& spectrum, const Ints& lengths) {
  return RealTransform("IRFFT2D", spectrum, lengths);
}
Tensor IRFFT3D(const Operand& spectrum, const Ints& lengths) {
  return RealTransform("IRFFT3D", spectrum, lengths);
}

Tensor AsString(const Operand& x, const AsStringOptions& options) {
  return RawOp("AsString")
      .Input(x)
      .Attr("precision", options.precision)
      .Attr("scientific", options.scientific)
      .Attr("shortest", options.shortest)
      .Attr("width", options.width)
      .Attr("fill", options.fill)
      .Run();
}

Tensor StringToNumber(const Operand& strings, DType dtype) {
  return RawOp("StringToNumber").Input(strings).Attr("out_type", dtype).Run();
}

Tensor StringJoin(const std::vector<Tensor>& parts,
                  std::string_view separator) {
  return RawOp("StringJoin")
      .InputList(parts)
      .Attr("separator", separator)
      .Run();
}

Tensor StringToHashBucketFast(const Operand& strings, int64_t buckets) {
  return RawOp("StringToHashBucketFast")
      .Input(strings)
      .Attr("num_buckets", buckets)
      .Run();
}

}  // namespace unified
