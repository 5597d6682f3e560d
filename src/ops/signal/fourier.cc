// Eigen's transform takes time in proportion to the length's prime factors. If
// one is large, Bluestein's algorithm turns the transform into a convolution
// with a chirp, which is done at a power of two.

#include "ops/signal/fourier.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numbers>

#include "core/memory/memory_charge.h"

namespace unified {
namespace {

bool SuitsEigen(int64_t length) {
  // It cannot do a length of 1.
  if (length == 1) return false;
  for (const int prime : {2, 3, 5, 7, 11, 13, 17, 19, 23}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

}  // namespace

absl::Status Fourier::CheckRoom(int64_t length) {
  // Eigen's twiddles each way and its buffers; with a chirp, our vectors too.
  const size_t count = SuitsEigen(length)
                           ? 4 * length
                           : 6 * std::bit_ceil(static_cast<size_t>(2 * length));
  const size_t bytes = count * sizeof(Complex);
  return FitsInMemory(bytes) ? absl::OkStatus()
                             : NoMemoryFor("the tables of a transform", bytes);
}

Fourier::Fourier(int64_t length) : length_(length) {
  eigen_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  if (SuitsEigen(length)) return;
  const size_t size = std::bit_ceil(static_cast<size_t>(2 * length));
  chirp_.resize(length);
  filter_.resize(size);
  padded_.resize(size);
  product_.resize(size);
  for (int64_t k = 0; k < length; ++k) {
    // Whole turns are taken out exactly, or the angle would lose its last bits.
    const auto half_turns =
        static_cast<double>(k * k % (2 * length)) / static_cast<double>(length);
    chirp_[k] = std::polar(1.0, -std::numbers::pi * half_turns);
    padded_[k] = padded_[(size - k) % size] = std::conj(chirp_[k]);
  }
  eigen_.fwd(filter_.data(), padded_.data(), std::ssize(padded_));
}

void Fourier::Forward(const Complex* signal, Complex* spectrum) {
  if (chirp_.empty()) return eigen_.fwd(spectrum, signal, length_);
  std::copy_n(signal, length_, padded_.begin());
  ForwardByChirp();
  std::copy_n(padded_.begin(), length_, spectrum);
}

void Fourier::Forward(const double* signal, Complex* spectrum) {
  if (chirp_.empty()) return eigen_.fwd(spectrum, signal, length_);
  std::copy_n(signal, length_, padded_.begin());
  ForwardByChirp();
  std::copy_n(padded_.begin(), length_ / 2 + 1, spectrum);
  // These bins are real but for rounding, which would show in their phase.
  spectrum[0].imag(0);
  if (length_ % 2 == 0) spectrum[length_ / 2].imag(0);
}

void Fourier::Inverse(const Complex* spectrum, Complex* signal) {
  if (chirp_.empty()) return eigen_.inv(signal, spectrum, length_);
  std::copy_n(spectrum, length_, padded_.begin());
  InverseByChirp();
  std::copy_n(padded_.begin(), length_, signal);
}

void Fourier::Inverse(const Complex* spectrum, double* signal) {
  if (chirp_.empty()) return eigen_.inv(signal, spectrum, length_);
  for (int64_t k = 0; k < length_; ++k) {
    padded_[k] =
        2 * k <= length_ ? spectrum[k] : std::conj(spectrum[length_ - k]);
  }
  InverseByChirp();
  for (int64_t k = 0; k < length_; ++k) signal[k] = padded_[k].real();
}

void Fourier::ForwardByChirp() {
  if (length_ == 1) return;
  const int64_t size = std::ssize(padded_);
  for (int64_t k = 0; k < length_; ++k) padded_[k] *= chirp_[k];
  std::fill(padded_.begin() + length_, padded_.end(), Complex());
  eigen_.fwd(product_.data(), padded_.data(), size);
  for (int64_t k = 0; k < size; ++k) product_[k] *= filter_[k];
  eigen_.inv(padded_.data(), product_.data(), size);
  for (int64_t k = 0; k < length_; ++k) padded_[k] *= chirp_[k];
}

// The inverse transform is the forward one, read backwards.
void Fourier::InverseByChirp() {
  ForwardByChirp();
  std::reverse(padded_.begin() + 1, padded_.begin() + length_);
  for (int64_t k = 0; k < length_; ++k) {
    padded_[k] /= static_cast<double>(length_);
  }
}

}  // namespace unified
