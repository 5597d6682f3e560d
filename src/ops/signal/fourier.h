// Discrete Fourier transforms of one length, in double precision. Every length
// takes O(n log n) time.

#ifndef UNIFIED_API_SRC_OPS_SIGNAL_FOURIER_H_
#define UNIFIED_API_SRC_OPS_SIGNAL_FOURIER_H_

#include <complex>
#include <cstdint>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "absl/status/status.h"

namespace unified {

// The input and the output of a transform must not overlap. The inverse ones
// divide by the length. A real signal's spectrum has length / 2 + 1 bins.
class Fourier {
 public:
  using Complex = std::complex<double>;

  // Beyond it, the int arithmetic of Eigen's tables would overflow.
  static constexpr int64_t kMaxLength = int64_t{1} << 27;

  // Fails unless the tables of such a transform fit in memory.
  static absl::Status CheckRoom(int64_t length);

  // The length is from 1 to kMaxLength.
  explicit Fourier(int64_t length);

  void Forward(const Complex* signal, Complex* spectrum);
  void Forward(const double* signal, Complex* spectrum);
  void Inverse(const Complex* spectrum, Complex* signal);
  // Ignores the imaginary parts that a real signal's bins cannot have.
  void Inverse(const Complex* spectrum, double* signal);

 private:
  // Transforms the first `length_` elements of `padded_` in place.
  void ForwardByChirp();
  void InverseByChirp();

  int64_t length_;
  Eigen::FFT<double> eigen_;
  // These are empty for the lengths that Eigen takes directly.
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
  std::vector<Complex> padded_;
  std::vector<Complex> product_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_SIGNAL_FOURIER_H_
