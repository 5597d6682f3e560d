#include <array>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops/fourier.h"

namespace unified {
namespace {

using In = const Tensor&;
using Complex = std::complex<double>;

constexpr Complex kI(0, 1);
constexpr std::array kForward = {FFT, FFT2D, FFT3D};
constexpr std::array kInverse = {IFFT, IFFT2D, IFFT3D};
constexpr std::array kRealForward = {RFFT, RFFT2D, RFFT3D};
constexpr std::array kRealInverse = {IRFFT, IRFFT2D, IRFFT3D};

// Lengths that are tiny, odd, twice and four times an odd number, of a small
// prime, and of one large enough for the chirp; then several axes.
std::vector<Dims> Lengths() {
  return {{1},  {2},  {15},   {6},     {20},     {7},
          {37}, {58}, {3, 8}, {29, 1}, {4, 2, 5}};
}

Shape TwoOf(Dims lengths) {
  lengths.insert(lengths.begin(), 2);
  return Shape(lengths);
}

// Bin `k` of the batch `signals`, by the definition.
Complex Bin(const std::vector<Complex>& signals, const Dims& lengths,
            int64_t k) {
  const int64_t count = Shape(lengths).num_elements();
  Complex sum;
  for (int64_t i = 0; i < count; ++i) {
    double turns = 0;
    int64_t stride = count;
    for (const int64_t n : lengths) {
      stride /= n;
      turns += static_cast<double>((i / stride) * (k / stride) % n) /
               static_cast<double>(n);
    }
    sum += signals[k / count * count + i] *
           std::polar(1.0, -2 * std::numbers::pi * turns);
  }
  return sum;
}

OP_CASE(FFT, MatchesTheDefinition) {
  for (const Dims& lengths : Lengths()) {
    const Shape shape = TwoOf(lengths);
    const Tensor real = Noise(shape, kDouble, 1);
    const Tensor imag = Noise(shape, kDouble, 2);
    const Tensor signals = Tabulate(shape, kComplex128, [&](int64_t i) {
      return Complex(real.values<double>()[i], imag.values<double>()[i]);
    });
    const Tensor spectra = Tabulate(shape, kComplex128, [&](int64_t k) {
      return Bin(signals.ToVector<Complex>(), lengths, k);
    });
    Given({signals}, [&](In x) { return kForward[lengths.size() - 1](x); })
        .Within(0, 1e-13)
        .Gives(spectra);
    Given({spectra}, [&](In x) { return kInverse[lengths.size() - 1](x); })
        .Within(0, 1e-13)
        .Gives(signals);
  }
}

OP_CASE(RFFT, MatchesTheDefinition) {
  for (const Dims& lengths : Lengths()) {
    const Tensor signals = Noise(TwoOf(lengths), kDouble);
    const std::vector<Complex> values(signals.values<double>().begin(),
                                      signals.values<double>().end());
    Dims bins = lengths;
    bins.back() = lengths.back() / 2 + 1;
    const Tensor spectra = Tabulate(TwoOf(bins), kComplex128, [&](int64_t k) {
      return Bin(values, lengths,
                 k / bins.back() * lengths.back() + k % bins.back());
    });
    Given({signals},
          [&](In x) {
            return kRealForward[lengths.size() - 1](x, Shape(lengths));
          })
        .Within(0, 1e-13)
        .Gives(spectra);
    Given({spectra},
          [&](In x) {
            return kRealInverse[lengths.size() - 1](x, Shape(lengths));
          })
        .Within(0, 1e-13)
        .Gives(signals);
  }
}

OP_CASE(FFT, StaysAccurateAtALongPrimeLength) {
  constexpr int64_t kLength = 10'007;
  const Tensor impulse = Tabulate({kLength}, kComplex128,
                                  [](int64_t i) { return i == 1 ? 1 : 0; });
  Given({impulse}, [](In x) { return FFT(x); })
      .Within(0, 2e-14)
      .Gives(Tabulate({kLength}, kComplex128, [](int64_t k) {
        return std::polar(
            1.0, -2 * std::numbers::pi * static_cast<double>(k) / kLength);
      }));
}

auto Real(int length) {
  return [length](In x) { return RFFT(x, {length}); };
}
auto RealInverse(int length) {
  return [length](In x) { return IRFFT(x, {length}); };
}

OP_CASE(RFFT, CutsItsInputToTheLength) {
  Given({Constant({1, 2, 3, 4, 99.0})}, Real(4))
      .Within(0, 1e-7)
      .Gives({10, Complex(-2, 2), -2});
  Given({Constant({{1, 2, 99}, {3, 4, 99}, {99, 99, 99.0}})},
        [](In x) { return RFFT2D(x, {2, 2}); })
      .Within(0)
      .Gives({{10, -2}, {-4, 0}}, kComplex64);
  // The first and the last bin of a real signal have no imaginary part.
  Given({Constant({10.0 + kI, Complex(-2, 2), -2.0 + kI, 99})}, RealInverse(4))
      .Within(1e-7)
      .Gives({1, 2, 3, 4}, kFloat);
}

OP_CASE(FFT, TakesEmptyTensors) {
  const Tensor empty = Counting({3, 0}, kComplex64);
  Given({empty}, [](In x) { return FFT2D(x); }).Gives(empty);
  Given({empty}, RealInverse(1)).Gives({{0}, {0}, {0}}, kFloat);
  Given({Counting({3, 2}, kFloat)}, Real(0)).Gives(empty);
  Given({Counting({2}, kComplex64)}, RealInverse(0))
      .Gives(Counting({0}, kFloat));
}

OP_CASE(FFT, ChecksItsInputs) {
  const Tensor x = Counting({4}, kFloat);
  const Tensor z = Counting({4}, kComplex64);
  Given({z}, [](In y) { return IFFT2D(y); }).Fails({"a rank of at least 2"});
  Given({x}, Real(5)).Fails({"needs 5", "[4]"});
  Given({z}, RealInverse(8)).Fails({"needs 5", "[4]"});
  Given({x}, Real(-1)).Fails({"-1"});
  Given({x}, Real(2'000'000'000)).Fails({"2000000000"});
  Given({x}, [](In y) { return RFFT(y, {2, 2}); }).Fails({"fft_length", "[2]"});
  Given({Counting({4}, kDouble)}, [](In y) {
    return RawOp("RFFT").Input(y).IntsInput({4}).Run();
  }).Fails({"float64", "complex64"});
}

}  // namespace
}  // namespace unified
