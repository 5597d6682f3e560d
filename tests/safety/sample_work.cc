#include "tests/safety/sample_work.h"

#include <limits>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "tests/formats/scratch.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

constexpr double kSampleNan = std::numeric_limits<double>::quiet_NaN();

class SampleWork {
 public:
  std::vector<std::string> Run() && {
    Literals();
    Text();
    Model();
    Files();
    Metrics();
    return std::move(results_);
  }

 private:
  // Through a stream with the global locale.
  template <typename T>
  void Note(const T& value) {
    std::ostringstream out;
    out << value;
    results_.push_back(out.str());
  }

  void Literals() {
    for (const DType dtype : {kHalf, kBFloat16, kFloat, kDouble, kComplex64}) {
      Note(Constant({0.1, -0.7, 1234.567, 3e-6, kSampleNan}, dtype));
    }
    Note(Constant(1e-40));
    Note(Constant(1234567));
    Note(Try([] { return Constant(1e300); }).status());
    Note(Try([] { return Constant(1234.5678, kInt32); }).status());
    Note(Try([] { return Constant(kSampleNan, kInt32); }).status());
    Note(Try([] { return Reshape(Ones({12345}), {7}); }).status());
    Note(Try([] { return Range(0.0, kSampleNan, 1.0); }).status());
    Note(Try([] { return Adam({}, {.beta1 = kSampleNan}); }).status());
    Note(AttrValue(0.1));
  }

  void Text() {
    const Tensor numbers =
        Constant({0.1, 2.5, 1234567.891, 1.25e300, -3.5e-300}, kDouble);
    Note(AsString(numbers, {.precision = 3, .scientific = true}));
    Note(AsString(numbers, {.shortest = true}));
    Note(AsString(Constant(1234.567), {.precision = 2}));
    Note(StringFormat("{}", {numbers}));
    Note(StringToNumber(Constant({"0.1", "1e39", "-1234.567", "1e-60"})));
    Note(Try([] { return StringToNumber(Constant("0,5")); }).status());
  }

  static Tensor Layers(const Tensor& x) {
    const Tensor scaled = x * (Constant(1.0) / 3) + Sum(Range(0.0, 0.9, 0.3));
    const Tensor image = Reshape(scaled, {1, 3, 1, 2});
    const Tensor normal = LRN(image, {.alpha = 0.3F, .beta = 0.7F});
    const Tensor resized =
        RawOp("ResizeBilinear").Input(normal).Input(Constant({7, 3})).Run();
    const Tensor leaky =
        RawOp("LeakyRelu").Input(resized - 1).Attr("alpha", 0.1).Run();
    return Mean(Softmax(leaky) * leaky) +
           Sum(MatrixInverse(MatMul(Transpose(x), x)));
  }

  void Model() {
    const Tensor x = Constant({{0.1, 0.2}, {0.3, -0.7}, {1.1, 1.3}});
    Note(Layers(x));
    Note(Log(x) / 0);
    Note(Sum(RandomNormal({50000}) / 3));
    const auto both = [](const Tensor& input) {
      const auto [value, gradient] = ValueAndGrad(Layers)(input);
      return gradient.Dense() + value;
    };
    Note(both(x));
    const Function f = Trace("f", both, {{kFloat, {3, 2}}});
    const std::string text = f.ToGraphDef({.encoding = Encoding::kText});
    Note(f);
    Note(f(x));
    Note(f.ToDot());
    Note(text);
    Note(Function::FromGraphDef(text).ToGraphDef());
  }

  void Files() {
    const NamedArrays arrays = {{"a", Fill({1234}, 0.1).array()}};
    OrThrow(SaveNpz(scratch_.Path("npz"), arrays));
    OrThrow(SaveSafetensors(scratch_.Path("safetensors"), arrays));
    OrThrow(SaveCheckpoint(scratch_.Path("checkpoint"), arrays));
    for (const char* name : {"npz", "safetensors", "checkpoint.index"}) {
      Note(scratch_.Read(name));
    }
    Note(OrThrow(LoadNpz(scratch_.Path("npz")))[0].second);
    Note(OrThrow(LoadSafetensors(scratch_.Path("safetensors")))[0].second);
    const std::string header = R"({"a":0.1,"b":1e999})";
    const std::string size =
        static_cast<char>(header.size()) + std::string(7, 0);
    Note(LoadSafetensors(scratch_.Write("bad", size + header)).status().code());
  }

  void Metrics() {
    monitoring::Metric<monitoring::Sampler> metric(
        "sample_work", "", monitoring::Buckets::Exponential(0.1, 1234.3, 3));
    for (const double sample : {0.1, 0.7, 1e200}) metric.at().Add(sample);
    std::istringstream lines(monitoring::ToPrometheusText());
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("sample_work")) Note(line);
    }
  }

  const Runtime runtime_{{.threads = 2}};
  const Scratch scratch_;
  std::vector<std::string> results_;
};

}  // namespace

std::vector<std::string> ResultsOfSampleWork() { return SampleWork().Run(); }

}  // namespace unified
