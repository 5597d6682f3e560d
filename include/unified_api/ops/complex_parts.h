// Making complex numbers and taking them apart. The parts of complex64 are
// float32, and those of complex128 float64.

#ifndef UNIFIED_API_OPS_COMPLEX_PARTS_H_
#define UNIFIED_API_OPS_COMPLEX_PARTS_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// real + imaginary * i; the operands broadcast. This is TensorFlow's Complex.
Tensor MakeComplex(const Operand& real, const Operand& imaginary);

// The real and the imaginary part.
Tensor Real(const Operand& z);
Tensor Imag(const Operand& z);
// The magnitude.
Tensor ComplexAbs(const Operand& z);
// The argument, from -pi to pi.
Tensor Angle(const Operand& z);
// The conjugate.
Tensor Conj(const Operand& z);

}  // namespace unified

#endif  // UNIFIED_API_OPS_COMPLEX_PARTS_H_
