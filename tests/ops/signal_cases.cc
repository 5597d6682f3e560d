// Quantisation, audio and sequences.

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/ops/named_op.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/audio.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/quantization.h"
#include "unified_api/ops/searching.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

using In = const Tensor&;
using Tensors = std::vector<Tensor>;
using namespace std::string_literals;

// With 16 bits, the steps of a finite difference span hundreds of levels.
constexpr GradientCheckOptions kFirstOrder = {.order = 1};

OP_CASE(FakeQuant, ShiftsTheLevelsOntoZero) {
  const Tensor x = Floats({-5, -0.6, 0.4, 0.5, 7});
  const Tensor rounded = Floats({-1, -1, 0, 1, 2});
  Given({x}, NamedOp{"FakeQuantWithMinMaxArgs",
                     {{"min", -1.25}, {"max", 1.75}, {"num_bits", 2}}})
      .Gives(rounded);
  Given({x}, [](In v) {
    return FakeQuant(v, -1.25, 1.75, {.bits = 2});
  }).Gives(rounded);
  Given({x}, [](In v) {
    return FakeQuant(v, -1, 1, {2, /*narrow_range=*/true});
  }).Gives(Floats({-1, -1, 0, 1, 1}));
  Given({Floats({{1.2, 1.2}, {9, 9}}), Floats({0, 0}), Floats({3, 0})},
        [](In v, In min, In max) {
          return FakeQuantPerChannel(v, min, max, {.bits = 2});
        })
      .Gives(Floats({{1, 0}, {3, 0}}));
}

OP_CASE(FakeQuant, RefusesWhatHasNoLevels) {
  const Tensor x = Floats({1, 2});
  Given({x}, [](In v) {
    return FakeQuant(v, 0, 1, {.bits = 17});
  }).Fails({"num_bits", "17"});
  Given({x}, NamedOp{"FakeQuantWithMinMaxArgs", {{"min", 6.0}}})
      .Fails({"min must be less than max"});
  Given({x, Floats({0, 0, 0}), x}, NamedOp{"FakeQuantWithMinMaxVarsPerChannel"})
      .Fails({"must have shape"});
}

OP_CASE(FakeQuant, GivesTheGradientToTheBoundThatClips) {
  const Tensor dy = Floats({{1, 2}, {4, 8}});
  const Tensor x = Floats({{-7, 0}, {7, 7}});
  const Tensor inside = Floats({{0, 2}, {0, 0}});
  Given({dy, x}, NamedOp{"FakeQuantWithMinMaxArgsGradient"}).Gives(inside);
  Given({dy, x, Floats(-1), Floats(1)},
        NamedOp{"FakeQuantWithMinMaxVarsGradient"})
      .GivesAll({inside, Floats(1), Floats(12)});
  Given({dy, x, Floats({-1, 0}), Floats({1, 0})},
        NamedOp{"FakeQuantWithMinMaxVarsPerChannelGradient"})
      .GivesAll({Floats({{0, 2}, {0, 8}}), Floats({1, 0}), Floats({4, 0})});

  const Tensor some = Floats({{-2, 0.3}, {-0.4, 2}});
  Given({some}, NamedOp{"FakeQuantWithMinMaxArgs",
                        {{"min", -1.0}, {"max", 1.0}, {"num_bits", 16}}})
      .HasGradients(kFirstOrder);
  Given({some, Floats(-0.6), Floats(0.7)},
        NamedOp{"FakeQuantWithMinMaxVars", {{"num_bits", 16}}})
      .HasGradients(kFirstOrder);
  Given({some, Floats({-0.6, -0.5}), Floats({0.5, 0.7})},
        NamedOp{"FakeQuantWithMinMaxVarsPerChannel", {{"num_bits", 16}}})
      .HasGradients(kFirstOrder);
}

OP_CASE(QuantizeAndDequantize, FitsTheScaleToTheRange) {
  const Tensor x = Floats({-4, 0.5, 1.5, 2.5});
  const Tensor unused = Floats(0);
  const Tensor to_even = Floats({-4, 0, 2, 2});
  Given({x}, NamedOp{"QuantizeAndDequantize", {{"num_bits", 3}}})
      .Gives(to_even);
  Given({x, unused, unused},
        NamedOp{"QuantizeAndDequantizeV2",
                {{"num_bits", 3}, {"round_mode", "HALF_UP"}}})
      .Gives(Floats({-4, 1, 2, 3}));
  Given({x, Floats(-2), Floats(1), Constant(2)},
        NamedOp{"QuantizeAndDequantizeV3"})
      .Gives(Floats({-2, 0, 1, 1}));
  Given({Floats({{3, 1.2}, {6, 1.2}}), unused, unused},
        NamedOp{"QuantizeAndDequantizeV4", {{"num_bits", 3}, {"axis", 0}}})
      .Gives(Floats({{3, 1}, {6, 2}}));
  Given({x, Floats(2), Floats(1), Constant(8)},
        NamedOp{"QuantizeAndDequantizeV3"})
      .Fails({"input_min must not exceed input_max", "2 and 1"});
  Given({x, unused, unused}, NamedOp{"QuantizeAndDequantizeV2", {{"axis", 1}}})
      .Fails({"axis must be -1 or an axis"});
}

OP_CASE(QuantizeAndDequantize, PassesGradientsStraightThrough) {
  const Tensor x = Noise({5}, kDouble);
  const Tensor min = Constant(-2.0, kDouble);
  const Tensor max = Constant(2.0, kDouble);
  const AttrMap fine = {{"num_bits", 50}};
  Given({x}, NamedOp{"QuantizeAndDequantize", fine}).HasGradients(kFirstOrder);
  for (const char* op :
       {"QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4"}) {
    Given({x, min, max}, NamedOp{op, fine}).HasGradients(kFirstOrder);
  }
  Given({x, min, max, Constant(50)}, NamedOp{"QuantizeAndDequantizeV3"})
      .HasGradients(kFirstOrder);
  Given({Floats({5, 6}), Floats({0, 3}), Floats(-1), Floats(1)},
        NamedOp{"QuantizeAndDequantizeV4Grad"})
      .GivesAll({Floats({5, 0}), Floats(0), Floats(0)});
}

// One channel at 8,000 Hz, with the samples 0.5 and -1.
std::string Wav(const std::string& before_data = "") {
  return "RIFF(\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0@\x1f\0\0\x80>\0\0\2\0\x10\0"s +
         before_data + "data\4\0\0\0\0@\0\x80"s;
}

OP_CASE(Wav, IsWrittenAndRead) {
  Given({Floats({{0.5}, {-3}})}, [](In x) {
    return EncodeWav(x, 8000);
  }).Gives(Wav());
  Given({Floats({{0.5}})}, [](In x) {
    return EncodeWav(x, 0);
  }).Fails({"sample_rate must be positive"});
  Given({Constant(Wav("LIST\1\0\0\0x\0"s))}, NamedOp{"DecodeWav"})
      .GivesAll({Floats({{0.5}, {-1}}), Constant(8000)});
  Given({Constant(Wav())}, [](In file) {
    return DecodeWav(file, {.samples = 3, .channels = 2}).audio;
  }).Gives(Floats({{0.5, 0.5}, {-1, -1}, {0, 0}}));
}

OP_CASE(Wav, IsRefusedIfDamaged) {
  const NamedOp decode = {"DecodeWav"};
  for (size_t size = 12; size < Wav().size(); ++size) {
    Given({Constant(Wav().substr(0, size))}, decode).Fails({"the WAV file"});
  }
  Given({Constant("OggS")}, decode).Fails({"no WAV file", "OggS"});
  Given({Constant(Wav().replace(34, 1, "\x18"))}, decode).Fails({"24 bits"});
  Given({Constant(Wav().replace(22, 1, "\0"s))}, decode).Fails({"0 channels"});
}

OP_CASE(AudioSpectrogram, TapersEachWindow) {
  // The taper is 0, 0.5, 1, 0.5.
  const Tensor audio = Floats({{1}, {1}, {1}, {1}, {3}, {0}, {9}});
  Given({audio}, [](In x) { return AudioSpectrogram(x, 4, 2); })
      .Within(1e-6, 1e-6)
      .Gives(Floats({{{2, 1, 0}, {3.5, std::sqrt(9.25), 2.5}}}));
  Given({audio},
        [](In x) { return AudioSpectrogram(x, 4, 9, {.squared = true}); })
      .Within(1e-6, 1e-6)
      .Gives(Floats({{{4, 1, 0}}}));
  Given({audio}, [](In x) {
    return AudioSpectrogram(x, 9, 1);
  }).Gives(Counting({1, 0, 9}, kFloat));
  Given({audio}, [](In x) {
    return AudioSpectrogram(x, 4, 0);
  }).Fails({"stride must be positive"});
}

OP_CASE(Mfcc, OfSilenceIsFlat) {
  const auto two = [](In x, In rate) {
    return Mfcc(x, rate, {.bands = 8, .coefficients = 2});
  };
  const Tensor silence =
      Tabulate({1, 1, 33}, kFloat, [](int64_t) { return 0; });
  Given({silence, Constant(8000)}, two)
      .Within(1e-6, 1e-6)
      .Gives(Floats({{{4 * std::log(1e-12), 0}}}));
  Given({silence, Constant(4000)}, two).Fails({"sample rate of 4000"});
}

OP_CASE(GRUBlockCell, MixesTheStateWithACandidate) {
  const Tensor zeros = Floats({{0, 0}, {0, 0}});
  const double c = std::tanh(1 + (0.5 * 2));
  Given({Floats({{1}}), Floats({{2}}), zeros, Floats({{1}, {1}}),
         Floats({0, 0}), Floats({0})},
        NamedOp{"GRUBlockCell"})
      .Within(1e-6)
      .GivesAll({Floats({{0.5}}), Floats({{0.5}}), Floats({{c}}),
                 Floats({{1 + (c / 2)}})});
  Tensors inputs;
  for (const Shape& shape :
       std::vector<Shape>{{2, 4}, {2, 3}, {7, 6}, {7, 3}, {6}, {3}}) {
    inputs.push_back(Noise(shape, kFloat, inputs.size()));
  }
  Given(inputs, NamedOp{"GRUBlockCell", {}, {3}}).HasGradients(kFirstOrder);
  inputs[3] = inputs[2];
  Given(inputs, NamedOp{"GRUBlockCell"}).Fails({"w_c must have shape"});
}

OP_CASE(GRUBlockCellGrad, SplitsTheGradientAtTheUpdateGate) {
  const Tensor half = Floats({{0.5}});
  const Tensor zero = Floats({{0}});
  Given({half, zero, Floats({{0, 0}, {0, 0}}), Floats({{3}, {0}}),
         Floats({0, 0}), Floats({0}), half, half, zero, Floats({{2}})},
        NamedOp{"GRUBlockCellGrad"})
      .GivesAll(
          {Floats({{3}}), Floats({{1}}), Floats({{1}}), Floats({{0, 0}})});
}

// Of one cell and one input, whose gates depend on the `bias` alone.
Tensors PlainLstm(const Tensor& x, const Tensor& bias) {
  const Tensor peephole = Floats({0});
  return {x,
          Floats({{4}}),
          Floats({{0}}),
          Floats({{0, 0, 0, 0}, {0, 0, 0, 0}}),
          peephole,
          peephole,
          peephole,
          bias};
}

Tensors ForSteps(int64_t steps, Tensors inputs) {
  inputs.insert(inputs.begin(), Constant(steps, kInt64));
  return inputs;
}

OP_CASE(LSTM, OrdersItsGatesByVersion) {
  // A bias of 99 opens the forget gate, or makes the candidate 1.
  const Tensor bias = Floats({0, 99, 0, 0});
  const AttrMap plain = {{"forget_bias", 0.0}, {"cell_clip", -1.0}};
  Given(PlainLstm(Floats({{7}}), bias), NamedOp{"LSTMBlockCell", plain, {1, 6}})
      .Within(1e-6)
      .GivesAll({Floats({{2.5}}), Floats({{std::tanh(2.5) / 2}})});
  const Tensors sequence = PlainLstm(Counting({3, 1, 1}, kFloat), bias);
  Given(ForSteps(2, sequence), NamedOp{"BlockLSTM", plain, {1}})
      .Within(1e-6)
      .Gives(Floats({{{2.5}}, {{1.75}}, {{0}}}));
  Given(ForSteps(3, sequence),
        NamedOp{"BlockLSTMV2", {{"cell_clip", 3.5}}, {1}})
      .Within(1e-6)
      .Gives(Floats({{{3.5}}, {{3.5}}, {{3.5}}}));
  Given(ForSteps(0, sequence), NamedOp{"BlockLSTMV2", {}, {6}})
      .Gives(Floats({{{0}}, {{0}}, {{0}}}));
  Given(ForSteps(4, sequence), NamedOp{"BlockLSTM"})
      .Fails({"seq_len_max must be at most 3"});
}

Tensors RandomLstm(const Shape& x) {
  Tensors inputs = {Noise(x)};
  for (const Shape& shape :
       std::vector<Shape>{{2, 3}, {2, 3}, {7, 12}, {3}, {3}, {3}, {12}}) {
    inputs.push_back(Noise(shape, kFloat, inputs.size()));
  }
  return inputs;
}

OP_CASE(LSTM, HasGradientsOfItsStates) {
  for (const bool peepholes : {false, true}) {
    const AttrMap attrs = {{"use_peephole", peepholes}};
    Given(RandomLstm({2, 4}), NamedOp{"LSTMBlockCell", attrs, {1, 6}})
        .HasGradients({.max_elements = 8});
    for (const char* op : {"BlockLSTM", "BlockLSTMV2"}) {
      Given(ForSteps(2, RandomLstm({3, 2, 4})), NamedOp{op, attrs, {1, 6}})
          .HasGradients({.max_elements = 8});
    }
  }
  Given(RandomLstm({2, 4}),
        [](const Tensors& inputs) {
          return Grad([&](In x) {
            Tensors with_x = inputs;
            with_x[0] = x;
            return Reshape(NamedOp{"LSTMBlockCell"}(with_x)[0], {-1})[0];
          })(inputs[0]);
        })
      .Fails({"only the states have a gradient"},
             absl::StatusCode::kUnimplemented);
}

OP_CASE(LSTMGrad, CarriesTheStateBackThroughTheForgetGate) {
  const AttrMap attrs = {{"use_peephole", false}};
  const Tensor bias = Floats({0, 0, 0, 0});
  Tensors cell = PlainLstm(Floats({{0}}), bias);
  cell.insert(cell.end(), 7, Floats({{0.5}}));
  cell.push_back(Floats({{0}}));
  Given(cell, NamedOp{"LSTMBlockCellGrad", attrs, {0, 1}})
      .GivesAll({Floats({{0.25}}), Floats({{0.0625, 0.1875, 0.5, 0}})});
  Tensors sequence = ForSteps(1, PlainLstm(Floats({{{0}}}), bias));
  sequence.insert(sequence.end(), 8, Floats({{{0.5}}}));
  sequence.push_back(Floats({{{0}}}));
  Given(sequence, NamedOp{"BlockLSTMGrad", attrs, {7}})
      .Gives(Floats({0.0625, 0.1875, 0.5, 0}));
  Given(sequence, NamedOp{"BlockLSTMGradV2", attrs, {7}})
      .Gives(Floats({0.0625, 0.5, 0.1875, 0}));
}

OP_CASE(CTCGreedyDecoder, DropsBlanksAndRepeats) {
  // The likeliest are 0, 0, the blank, and 0.
  const Tensor logits = Floats({{{1, 0}}, {{2, 0}}, {{0, 3}}, {{4, 0}}});
  Given({logits, Constant({4})},
        NamedOp{"CTCGreedyDecoder", {{"merge_repeated", true}}})
      .GivesAll({Constant({{0, 0}, {0, 1}}, kInt64), Constant({0, 0}, kInt64),
                 Constant({1, 2}, kInt64), Floats({{-10}})});
  Given({logits, Constant({3})},
        NamedOp{"CTCGreedyDecoder", {{"blank_index", 0}}, {1}})
      .Gives({1}, kInt64);
  Given({logits, Constant({5})}, NamedOp{"CTCGreedyDecoder"})
      .Fails({"holds 5", "4 steps"}, absl::StatusCode::kFailedPrecondition);
}

OP_CASE(LinSpace, EndsAtStop) {
  Given({}, [] { return LinSpace(0, 1, 3); }).Gives(Floats({0, 0.5, 1}));
  const auto op = [](const Tensor& start, const Tensor& stop,
                     const Tensor& count) {
    return LinSpace(start, stop, count);
  };
  Given({Floats(1), Floats(-1), Constant(5)}, op)
      .Gives(Floats({1, 0.5, 0, -0.5, -1}));
  Given({Floats(1), Floats(-1), Constant(1)}, op).Gives(Floats({1}));
  Given({Floats(1), Floats(-1), Constant(0)}, op)
      .Fails({"num must be positive"});
  Given({Constant(1.0, kDouble), Constant(3.0, kDouble), Constant(4)}, op)
      .HasGradients();
}

OP_CASE(ListDiff, KeepsOrderAndRepeats) {
  Given({Constant({5, 1, 5, 2, 3}), Constant({3, 1, 1})}, [](const Tensor& x,
                                                             const Tensor& y) {
    const ListDiffResult rest = ListDiff(x, y);
    return std::vector{rest.values, rest.indices};
  }).GivesAll({Constant({5, 5, 2}), Constant({0, 2, 3})});
  Given({Constant({"a", "b"}), Constant({"a"})}, NamedOp{"ListDiff", {}, {0}})
      .Gives({"b"});
  Given({Constant(1), Constant({1})}, NamedOp{"ListDiff"}).Fails({"x must be"});
}

}  // namespace
}  // namespace unified
