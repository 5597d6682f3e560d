// Discrete Fourier transforms over the last one, two or three axes. As in
// NumPy, only the inverse ones divide by the length. Any length up to 2^27
// takes O(n log n) time. They run on the host, on one thread, in double
// precision. Everything here throws Error.

#ifndef UNIFIED_API_OPS_FOURIER_H_
#define UNIFIED_API_OPS_FOURIER_H_

#include "unified_api/operand.h"
#include "unified_api/tensor.h"

namespace unified {

// From complex numbers to complex numbers.
Tensor FFT(const Operand& signal);
Tensor FFT2D(const Operand& signal);
Tensor FFT3D(const Operand& signal);
Tensor IFFT(const Operand& spectrum);
Tensor IFFT2D(const Operand& spectrum);
Tensor IFFT3D(const Operand& spectrum);

// From floats or doubles, which are cut to `lengths`, one for each axis of the
// transform, and may not be shorter. Along the last axis, only the first
// length / 2 + 1 bins are given, since the others are their conjugates.
Tensor RFFT(const Operand& signal, const Ints& lengths);
Tensor RFFT2D(const Operand& signal, const Ints& lengths);
Tensor RFFT3D(const Operand& signal, const Ints& lengths);

// From such bins to a real signal of `lengths`. Further bins are ignored.
Tensor IRFFT(const Operand& spectrum, const Ints& lengths);
Tensor IRFFT2D(const Operand& spectrum, const Ints& lengths);
Tensor IRFFT3D(const Operand& spectrum, const Ints& lengths);

}  // namespace unified

#endif  // UNIFIED_API_OPS_FOURIER_H_
